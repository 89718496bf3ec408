//! Looking into the user's cache, checking it and trimming it.

use std::io::ErrorKind;
use std::path::Path;
use std::time::Instant;

use cl_sys::CL_INVALID_OPERATION;

use super::{read_entry, store};
use crate::base::status::OCLSHIM_ERROR_IO;
use crate::base::{Error, Result};
use crate::driver::KNOWN;
use crate::format::Entry;
use crate::model::Key;
use crate::os::paths;
use crate::report::check_log;
use crate::settings::{Mode, Settings};
use crate::storage::{Folder, Listed, ReadableCopy, Tier, memory};

fn folder() -> Result<Option<Folder>> {
    Folder::open(Settings::current()?.dir()?)
}

/// The folder, if it exists and the mode allows changing it.
fn changeable_folder(settings: &Settings) -> Result<Option<Folder>> {
    if settings.mode == Mode::Readonly {
        return Err(Error::new(CL_INVALID_OPERATION, "the cache is read-only, so its folder was left alone"));
    }
    Folder::open(settings.dir()?)
}

/// The least recently used first.
pub fn list() -> Result<Vec<Listed>> {
    folder()?.map_or(Ok(Vec::new()), |folder| folder.list())
}

/// Looking does not count as using.
pub fn read(key: &Key) -> Result<Option<Entry>> {
    folder()?.map_or(Ok(None), |folder| read_entry(key, folder.get(key, false)))
}

pub fn contains(key: &Key) -> Result<bool> {
    Ok(folder()?.is_some_and(|folder| folder.contains(key)))
}

/// Puts an entry that came from elsewhere in the user's folder.
pub fn keep(entry: Entry) -> Result<()> {
    let settings = Settings::current()?;
    store::write(&Folder::create(&settings)?, &settings, &vec![entry.into()])
}

/// Each sound entry of any cache folder.
pub fn for_each_entry_in(dir: &Path, mut visit: impl FnMut(Entry)) -> Result<()> {
    let Some(folder) = Folder::open_shipped(dir)? else { return Ok(()) };
    for Listed { key, .. } in folder.list()? {
        read_entry(&key, folder.get(&key, false)).ok().flatten().map(&mut visit);
    }
    Ok(())
}

/// Copies each sound entry into `dir`, where every user can read it. Gives how many.
pub fn export(dir: &Path) -> Result<u64> {
    let settings = Settings::current()?;
    let (own, listed) = (settings.dir()?, list()?);
    let Some(folder) = Folder::open(own)?.filter(|_| !listed.is_empty()) else {
        let message =
            format!("the cache in {} has no entries; fill it first, or set OCLSHIM_CACHE_DIR", own.display());
        return Err(Error::argument(message));
    };
    let (copy, mut count) = (ReadableCopy::create(dir, own)?, 0);
    for Listed { key, .. } in listed {
        match read_entry(&key, folder.get(&key, false)) {
            Ok(Some(entry)) if settings.check_signer(&entry).is_ok() => {
                count += copy.put(&key, entry.encoded()).map(|()| 1)?
            }
            Err(error) if error.status == OCLSHIM_ERROR_IO => return Err(error),
            _ => {}
        }
    }
    copy.put_histories_of(&folder).map(|()| count)
}

#[derive(Default)]
pub struct Usage {
    pub entries: u64,
    pub entry_bytes: u64,
    /// Of pending stores, and of the temporary files of workers, running or killed.
    pub other_bytes: u64,
    /// What all of the folder takes of its disk.
    pub disk_bytes: u64,
}

pub fn usage() -> Result<Usage> {
    let Some(folder) = folder()? else { return Ok(Usage::default()) };
    let listed = folder.list()?;
    let entry_bytes = listed.iter().map(|entry| entry.size).sum();
    Ok(Usage {
        entries: listed.len() as u64,
        entry_bytes,
        other_bytes: folder.size_besides_entries(),
        disk_bytes: folder.disk_size(),
    })
}

/// From memory, and from the folder.
pub fn remove(keys: &[Key], settings: &Settings) -> Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    keys.iter().for_each(memory::remove);
    changeable_folder(settings)?.map_or(Ok(()), |folder| keys.iter().try_for_each(|key| folder.remove(key)))
}

/// Evicts entries until the folder takes at most `limit` bytes of disk, and gives how many.
pub fn prune(limit: u64) -> Result<u64> {
    changeable_folder(&*Settings::current()?)?.map_or(Ok(0), |folder| folder.prune(limit))
}

/// Finds what builds would silently work around: a malformed setting, or an unusable folder or log.
pub fn check() -> Result<()> {
    let settings = Settings::current()?;
    match settings.mode {
        Mode::On => drop(Folder::create(&settings)?.lock(&Key::default(), Instant::now())?),
        Mode::Readonly => Folder::open(settings.dir()?)?.map_or(Ok(()), |folder| folder.check_readable())?,
        Mode::Off => return check_log(&settings),
    }
    for dir in &settings.path {
        let missing = || Error::io("use", dir, ErrorKind::NotFound.into());
        if let Tier::ShippedFolder(folder) = Tier::open_shipped(dir)?.ok_or_else(missing)? {
            folder.check_readable()?;
        }
    }
    check_log(&settings)
}

/// After `sudo`, a driver would make its cache in another user's home. For the command, before it has threads.
pub fn keep_driver_caches_out_of_borrowed_home() {
    if paths::user_cache_dir().and_then(|dir| paths::borrowed_home_around(&dir)).is_some() {
        KNOWN
            .iter()
            .filter_map(|profile| profile.archive)
            .for_each(|archive| archive.move_cache_to_own_home());
    }
}
