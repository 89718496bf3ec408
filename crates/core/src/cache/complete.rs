//! Adds to an entry what the driver compiles only after the build: for a launch, or for a kernel that is created.

use std::ops::Deref;
use std::path::PathBuf;
use std::slice;
use std::sync::Arc;
use std::time::SystemTime;

use super::load::load_entries;
use super::upkeep::contains;
use super::{Request, pending, store};
use crate::base::Result;
use crate::compile::{
    Compiled, Compiler, Entries, compile_privately, describe_kernel, export_in_application, named_files,
};
use crate::driver::Profile;
use crate::format::{Entry, Facts};
use crate::model::{Launch, Launches, Origin, Outcome, add_launches};
use crate::opencl::{NativeKernel, NativeProgram, Target};
use crate::settings::{Mode, Settings};
use crate::storage::{Folder, Turn, memory, remote};

/// The entry's launches and those of `seen`, unless it has them all or has no room for more.
pub fn missing_launches(entry: &Entry, seen: impl Iterator<Item = Launch>) -> Option<Launches> {
    let mut new = seen.filter(|launch| !entry.facts.launches.contains(launch)).peekable();
    new.peek()?;
    let (kernels, mut all) = (entry.kernels(), entry.facts.launches.clone());
    let is_of_a_kernel =
        |launch: &Launch| kernels.iter().any(|kernel| kernel.name == launch.kernel.as_bytes());
    add_launches(&mut all, new.filter(is_of_a_kernel)).then_some(all)
}

/// What the driver's cache shows of earlier runs with an entry. Only the names of folders are read.
pub enum LaunchCheck {
    /// They had to compile some launches. These are all that the entry should have.
    Incomplete(Launches),
    /// There was none on this machine. This run's launches will show in these folders.
    FirstUse(Vec<PathBuf>),
}

impl LaunchCheck {
    /// `None` if there is nothing to do. Entries that were shipped are used as they are.
    pub fn before_load(request: &Request, origin: Origin, entries: &Entries) -> Option<LaunchCheck> {
        let archive = request.profile().archive?;
        (request.plan.completes_in_background && matches!(origin, Origin::Disk | Origin::Remote))
            .then_some(())?;
        let cache = archive.cache_dir()?;
        let folders = Vec::from_iter(
            entries.iter().filter_map(|entry| Some(cache.join(archive.folder_of(entry.binary())?))),
        );
        match folders.iter().map(|folder| archive.launches_in_folder(folder)).collect::<Option<Vec<_>>>() {
            Some(seen) => {
                missing_launches(&entries[0], seen.into_iter().flatten()).map(LaunchCheck::Incomplete)
            }
            // A container's driver cache never sees a later run. `oclshim run` looks at it after this one.
            None => request.plan.settings.tally_file.is_some().then_some(LaunchCheck::FirstUse(folders)),
        }
    }

    /// Leaves the work to a worker. The hit stands, whatever becomes of that.
    pub fn after_hit(&self, request: &Request, entries: &Entries) {
        leave_to_worker(request, |folder| match self {
            LaunchCheck::Incomplete(all) => {
                _ = pending::enqueue(folder, request, entries[0].facts.build_time, all.clone())
            }
            LaunchCheck::FirstUse(folders) => pending::watch(folder, request, &entries[0], folders),
        })
    }
}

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

fn leave_to_worker(request: &Request, file_job: impl FnOnce(&Folder)) {
    let has_not_failed = |folder: &Folder| pending::noted_failure(folder, &request.plan.keys[0]).is_none();
    Folder::create(&request.plan.settings).ok().filter(has_not_failed).inspect(file_job);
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
        completed.push(Entry::new(facts, &entry.kernels(), entry.binary()).into());
    }
    let settings = Settings::current()?;
    // One that was built but could not be stored must not be stored now.
    let is_stored = |entry: &Arc<Entry>| contains(&entry.facts.key).unwrap_or(false);
    if entries.iter().all(is_stored) {
        replace(&settings, &completed)?;
        remote::flush(&settings);
    }
    Ok((completed, may_lack_files))
}

fn replace(settings: &Settings, entries: &Entries) -> Result<()> {
    if settings.mode == Mode::On {
        store::write(&Folder::create(settings)?, settings, entries)?;
        store::share(Turn::default(), settings, entries, &|| entries[0].facts.name.clone());
    }
    Ok(())
}

/// Where creating a kernel may compile it, an entry is stored with no kernel created. This adds those that the
/// application creates.
pub struct KernelCollector {
    settings: Arc<Settings>,
    targets: Vec<Target>,
    entries: Entries,
}

impl KernelCollector {
    /// `None` if there is nothing to add, or no entry to add it to.
    pub fn new(request: &Request, outcome: &Outcome, entries: &Entries) -> Option<KernelCollector> {
        let profile = request.profile();
        let gains = profile.binaries_gain_kernels
            || profile.binaries_lose_attributes
            || profile.binaries_lose_argument_info;
        let is_ours = outcome.bypass.is_none() && outcome.origin != Origin::CachePath && !entries.is_empty();
        (profile.creating_kernels_compiles && gains && is_ours && request.recipe.is_executable()).then(|| {
            KernelCollector {
                settings: request.plan.settings.clone(),
                targets: request.targets.clone(),
                entries: entries.clone(),
            }
        })
    }

    /// These were just created from `program`, which was built from the entries' source.
    pub fn add(
        &mut self,
        program: &NativeProgram,
        created: &[impl Deref<Target = NativeKernel>],
    ) -> Result<()> {
        let (mut kernels, mut has_grown) = (self.entries[0].kernels(), false);
        for kernel in created {
            let name = kernel.name()?;
            match kernels.iter_mut().find(|known| known.name == name) {
                Some(known) if known.details.is_some() => continue,
                Some(known) => *known = describe_kernel(kernel, &self.targets[0])?,
                None => kernels.push(describe_kernel(kernel, &self.targets[0])?),
            }
            has_grown = true;
        }
        if !has_grown {
            return Ok(());
        }
        let exported = export_in_application(program, &self.targets)?;
        for (entry, binary) in self.entries.iter_mut().zip(&exported) {
            // An earlier run may have created more kernels than this program has.
            let binary = if binary.len() > entry.binary().len() { binary } else { entry.binary() };
            *entry = entry.with_more(&kernels, binary)?.into();
            memory::put(&self.settings, &entry.facts.key, entry.encoded());
        }
        replace(&self.settings, &self.entries)
    }
}
