//! Builds a recorded program into the cache, under the key that its application will compute.
//!
//! Its headers are laid out in a scratch folder inside the cache, which stands for the root of
//! the machine that recorded them. A key has the contents of headers but not their paths, so
//! the scratch copy gives the same key as the real ones.

use std::fs::{self, File};
use std::io::{self, ErrorKind, Write};
use std::os::unix::ffi::OsStrExt;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;
use std::time::Instant;

use memchr::memmem;

use crate::cache::disk::Folder;
use crate::cache::settings::Settings;
use crate::cache::{self, Job, Plan, Provenance, includes};
use crate::constants::OCLSHIM_BYPASS_UNKNOWN_FLAG;
use crate::context::ContextCore;
use crate::error::{Error, Result, quoted};
use crate::flags::{self, Flags, Role};
use crate::format::recording::{FORMAT, Recorded};
use crate::program::check_flags;

/// Changes the working directory, so it is for a worker process. It builds nothing that it
/// could not store: the result then has the reason.
pub fn replay(core: &Arc<ContextCore>, recorded: &Recorded) -> Result<Provenance> {
    let flags = Flags::parse(recorded.flags.as_deref().unwrap_or_default())?;
    let skipped = |bypass| Ok(Provenance { bypass: Some(bypass), ..Provenance::default() });
    if let Err(bypass) = includes::search_dirs(&flags).and_then(|_| check_names_no_file(&flags)) {
        return skipped(bypass);
    }

    let folder = Folder::create(&Settings::current()?.dir?)?;
    let scratch_key = blake3::hash(format!("{} {:?}", std::process::id(), Instant::now()).as_bytes()).into();
    let _keeps_it_from_sweeping = folder.lock(&scratch_key, Instant::now())?;
    let scratch = folder.scratch_dir(&scratch_key)?;
    let working_dir = lay_out(scratch.path(), recorded)?;
    std::env::set_current_dir(&working_dir).map_err(|cause| Error::io("enter", &working_dir, cause))?;

    let depth = working_dir.strip_prefix(scratch.path()).map_or(0, |inside| inside.components().count());
    let root = [".", &"/..".repeat(depth)].concat().into_bytes();
    let moved = (!recorded.headers.is_empty()).then(|| move_include_dirs(&flags, &root)).flatten();
    let sent = moved.as_deref().or(recorded.flags.as_deref());
    check_flags(sent.unwrap_or_default(), &core.targets)?;

    let job = Job::new(core.clone(), core.targets.clone(), recorded.source.clone(), recorded.flags.clone());
    let job = Job { answers_kernel_queries: true, root_in_logs: moved.as_ref().map(|_| root), ..job };
    let mut plan = Plan::new(&job, &Flags::parse(sent.unwrap_or_default())?);
    if let Ok(cacheable) = &mut plan.0 {
        cacheable.keys = cacheable.inputs.keys(&job, job.sent.as_deref(), &flags);
        if moved.is_some() && cacheable.inputs.tree.header_names_itself {
            plan = Plan::bypassing(
                crate::constants::OCLSHIM_BYPASS_UNCERTAIN_SOURCE,
                "a header uses __FILE__, and cannot be moved",
            );
        }
    }
    if let Err(bypass) = plan.storable() {
        return skipped(bypass);
    }
    let build = || core.build_native(&job.source, &job.targets, sent);
    Ok(cache::obtain(&job, &plan, &plan.take_turn(), build)?.provenance)
}

/// However a driver splits the flags, no option but `-I` may lead out of the working directory.
fn check_names_no_file(flags: &Flags) -> Result<(), cache::Bypass> {
    let words = flags.canonical().split(|byte| flags::is_space(byte) || b"\"'\\".contains(byte));
    let mut options =
        words.filter(|word| matches!(word, [b'-' | b'@', letter, ..] if !b"DUI".contains(letter)));
    match options.find(|word| word.contains(&b'/') || memmem::find(word, b"..").is_some()) {
        Some(option) => Err(cache::Bypass::new(OCLSHIM_BYPASS_UNKNOWN_FLAG, quoted(option))),
        None => Ok(()),
    }
}

/// The flags with `root` before each absolute `-I` folder. `None` if there is no such folder.
fn move_include_dirs(flags: &Flags, root: &[u8]) -> Option<Vec<u8>> {
    let (mut words, mut moved) = (Vec::new(), false);
    for item in flags.items() {
        words.push(match &item.role {
            Role::IncludeDir(dir) if dir.starts_with(b"/") || dir.starts_with(b"\"/") => {
                let (quote, path) = dir.split_at(dir.starts_with(b"\"").into());
                moved = true;
                [b"-I ", quote, root, path].concat()
            }
            _ => item.written.clone(),
        });
    }
    moved.then(|| words.join(&b' '))
}

/// Writes the headers under `root`, and gives the working directory there.
fn lay_out(root: &Path, recorded: &Recorded) -> Result<PathBuf> {
    let working_dir = walk(root, &recorded.working_dir)?;
    for header in &recorded.headers {
        let mut first: Option<PathBuf> = None;
        for path in &header.paths {
            let whole = recorded.working_dir.join(path);
            let (dir, name) = whole.parent().zip(whole.file_name()).ok_or_else(|| escapes(path))?;
            let file = walk(root, dir)?.join(name);
            // One file under several names stays one, as `#pragma once` can tell.
            let written = match &first {
                Some(first) => fs::hard_link(first, &file),
                None => File::create_new(&file).and_then(|mut new| new.write_all(&header.contents)),
            };
            let is_there = |cause: &io::Error| {
                cause.kind() == ErrorKind::AlreadyExists
                    && fs::read(&file).is_ok_and(|old| old == header.contents)
            };
            written.or_else(|cause| {
                if is_there(&cause) { Ok(()) } else { Err(Error::io("lay out the header", path, cause)) }
            })?;
            first.get_or_insert(file);
        }
    }
    Ok(working_dir)
}

/// Makes each folder that `path` passes through, taking `root` for `/`, and gives the last.
fn walk(root: &Path, path: &Path) -> Result<PathBuf> {
    let mut here = root.to_owned();
    for component in path.components() {
        match component {
            Component::Normal(name) => {
                here.push(name);
                fs::create_dir_all(&here).map_err(|cause| Error::io("lay out the folder", path, cause))?;
            }
            Component::ParentDir if here == root => return Err(escapes(path)),
            Component::ParentDir => _ = here.pop(),
            _ => {}
        }
    }
    Ok(here)
}

fn escapes(path: &Path) -> Error {
    FORMAT.damaged(&format!("the path {} leads out of its root", quoted(path.as_os_str().as_bytes())))
}
