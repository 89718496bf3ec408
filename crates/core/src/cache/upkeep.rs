//! Looking into the user's cache, checking it and trimming it.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Instant;

use cl_sys::CL_INVALID_OPERATION;

pub use super::memory::clear as clear_memory;
use super::settings::{Mode, Settings};
use super::{Folder, Listed, memory, report, tier};
use crate::base::{Error, Result};
use crate::format::Entry;
use crate::model::Key;
use crate::os::files;

fn folder() -> Result<Option<Folder>> {
    Folder::open(&Settings::current()?.dir?)
}

/// The folder, if it exists and the mode allows changing it.
fn changeable_folder(dir: Option<&Path>) -> Result<Option<Folder>> {
    let settings = Settings::with_dir(dir)?;
    if settings.mode == Mode::Readonly {
        return Err(Error::new(CL_INVALID_OPERATION, "the cache is read-only, so its folder was left alone"));
    }
    Folder::open(&settings.dir?)
}

/// The least recently used first.
pub fn list() -> Result<Vec<Listed>> {
    let Some(folder) = folder()? else { return Ok(Vec::new()) };
    folder.list_oldest_first().map_err(|cause| Error::io("list", &folder.entries(), cause))
}

/// Looking does not count as using.
pub fn read(key: &Key) -> Result<Option<Entry>> {
    folder()?.map_or(Ok(None), |folder| tier::read(&folder, key))
}

pub fn contains(key: &Key) -> Result<bool> {
    Ok(folder()?.is_some_and(|folder| files::is_file(&folder.entry_path(key))))
}

/// Each sound entry of any cache folder. Gives how many stores were pending there.
pub fn for_each_entry_in(dir: &Path, mut visit: impl FnMut(Entry)) -> Result<usize> {
    let Some(folder) = Folder::open_shipped(dir)? else { return Ok(0) };
    let pending = folder.count_pending().unwrap_or(0);
    for listed in folder.list_oldest_first().map_err(|cause| Error::io("list", dir, cause))? {
        tier::read(&folder, &listed.key).ok().flatten().map(&mut visit);
    }
    Ok(pending)
}

/// The number of entries, and their size.
pub fn usage() -> Result<(u64, u64)> {
    list().map(|listed| (listed.len() as u64, listed.iter().map(|entry| entry.size).sum()))
}

/// The stores that workers in the background have yet to finish.
pub fn pending() -> Result<usize> {
    Ok(folder()?.and_then(|folder| folder.count_pending()).unwrap_or(0))
}

/// Whether any worker is still there. It may be clearing up after its last store.
pub fn has_workers() -> Result<bool> {
    Ok(folder()?.is_some_and(|folder| folder.count_pending().is_some()))
}

/// From memory, and from `dir` or else the process's folder.
pub fn remove(keys: &[Key], dir: Option<&Path>) -> Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    keys.iter().for_each(memory::remove);
    changeable_folder(dir)?.map_or(Ok(()), |folder| keys.iter().try_for_each(|key| folder.remove(key)))
}

/// Removes the least recently used entries beyond `limit` bytes, and gives how many.
pub fn prune(limit: u64) -> Result<u64> {
    changeable_folder(None)?.map_or(Ok(0), |folder| folder.prune(limit))
}

/// Finds what builds would silently work around: a malformed setting, or an unusable folder or log.
pub fn check() -> Result<()> {
    let settings = Settings::current()?;
    match settings.mode {
        Mode::On => {
            drop(Folder::create(&settings.dir?, settings.size)?.lock(&Key::default(), Instant::now())?)
        }
        Mode::Readonly => drop(Folder::open(&settings.dir?)?),
        Mode::Off => return report::check_log(),
    }
    for dir in &settings.path {
        tier::open_shipped(dir)?.ok_or_else(|| Error::io("use", dir, ErrorKind::NotFound.into()))?;
    }
    report::check_log()
}
