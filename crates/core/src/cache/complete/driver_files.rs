//! Adds the files of the driver's own cache to entries that lack them.

use std::slice;
use std::time::SystemTime;

use super::worker::leave_to_worker;
use crate::base::Result;
use crate::cache::load::load_entries;
use crate::cache::store::replace;
use crate::cache::{Request, pending};
use crate::compile::{Compiled, Compiler, Entries, compile_privately, named_files};
use crate::driver::Profile;
use crate::format::{Entry, Facts};
use crate::model::Launches;
use crate::settings::Settings;
use crate::storage::remote;

/// Whether nobody has yet looked for the files of the driver's cache that go with them.
pub fn lack_driver_files(profile: &Profile, entries: &Entries) -> bool {
    let is_executable = |entry: &Entry| !entry.kernels().is_empty();
    profile.own_cache.is_some()
        && entries.iter().any(|entry| entry.facts.driver_files.is_none() && is_executable(entry))
}

/// Has a worker add those files to entries that are in the cache's folder. They serve, whatever becomes of that.
pub fn ask_for_driver_files(request: &Request, entries: &Entries) {
    if request.plan.completes_in_background && lack_driver_files(request.profile(), entries) {
        leave_to_worker(request, |folder| {
            _ = pending::enqueue(folder, request, entries[0].facts.build_time, Launches::new())
        });
    }
}

/// The entries with their driver's files, which also replace those in the cache. It compiles, and so is for a worker.
/// Without `may_compile`, they are marked as having none. Also gives whether files may yet come.
pub fn add_driver_files(
    compiler: &Compiler,
    entries: &Entries,
    may_compile: bool,
) -> Result<(Entries, bool)> {
    let (mut completed, mut may_lack_files) = (Entries::new(), false);
    for (target, entry) in compiler.targets.iter().zip(entries) {
        let compile = || {
            let (started, flags) = (SystemTime::now(), Some(Some(&*entry.facts.flags)));
            let program = load_entries(compiler, slice::from_ref(target), &vec![entry.clone()], flags, None)?;
            let named = named_files(target, entry.binary(), started);
            named.map_or_else(
                || compile_privately(&program, target),
                |files| Ok(Compiled { files, may_lack_files: false }),
            )
        };
        let compiled = if may_compile { compile()? } else { Compiled::default() };
        may_lack_files |= compiled.may_lack_files;
        let facts = Facts { driver_files: Some(compiled.files), ..entry.facts.clone() };
        completed.push(entry.with_more(facts, &entry.kernels(), entry.binary())?.into());
    }
    let settings = Settings::current()?;
    // A batch's caller gets them even where the cache cannot be used.
    let _ = replace(&settings, &completed);
    remote::flush(&settings);
    Ok((completed, may_lack_files))
}
