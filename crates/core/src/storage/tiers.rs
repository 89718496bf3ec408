//! The places in which an entry is looked for.

use std::iter::{once, once_with};
use std::path::Path;
use std::sync::Arc;

use super::{Bytes, Folder, memory, remote};
use crate::base::status::OCLSHIM_ERROR_INVALID_SETTING;
use crate::base::{Error, Result};
use crate::format::bundle::Bundle;
use crate::model::{Key, Origin};
use crate::os::files::{self, OpenFile};
use crate::settings::{Mode, Settings};

pub enum Tier {
    Memory,
    OwnFolder(Folder),
    ShippedFolder(Folder),
    Bundle(Bundle),
    Remote,
}

/// In the order of a search. Each is opened only when the search reaches it, and is `None` if it is not there.
/// The error is for a cache in `OCLSHIM_CACHE_PATH`. What is wrong with the user's own is found by the store.
pub fn tiers(settings: &Settings) -> impl Iterator<Item = Result<Option<Tier>>> {
    let own = once_with(|| Ok(settings.dir().and_then(Folder::open).ok().flatten().map(Tier::OwnFolder)));
    let shipped = settings.path.iter().map(|path| Tier::open_shipped(path));
    let remote = once_with(|| Ok(settings.remote.as_ref().map(|_| Tier::Remote)));
    once(Ok(Some(Tier::Memory))).chain(own).chain(shipped).chain(remote)
}

impl Tier {
    /// A folder or a bundle that the user has chosen to run code from. `None` if nothing is there.
    pub fn open_shipped(path: &Path) -> Result<Option<Tier>> {
        if !files::is_file(path) {
            return Ok(Folder::open_shipped(path)?.map(Tier::ShippedFolder));
        }
        let Some(file) = OpenFile::open(path).map_err(|cause| Error::io("use", path, cause))? else {
            return Ok(None);
        };
        if file.info.others_can_write {
            let message = format!("{0} can be written by other users; run `chmod go-w {0}`", path.display());
            return Err(Error::new(OCLSHIM_ERROR_INVALID_SETTING, message));
        }
        Ok(Some(Tier::Bundle(Bundle::in_file(path, file)?)))
    }

    pub fn origin(&self) -> Origin {
        match self {
            Tier::Memory => Origin::Memory,
            Tier::OwnFolder(_) => Origin::Disk,
            Tier::ShippedFolder(_) | Tier::Bundle(_) => Origin::CachePath,
            Tier::Remote => Origin::Remote,
        }
    }

    /// `None` if it has nothing under this key. `is_use` is false for a worker that only checks on an entry.
    pub fn get(&self, settings: &Settings, key: &Key, is_use: bool) -> Result<Option<Bytes>> {
        match self {
            Tier::Memory => Ok(memory::get(settings, key)),
            Tier::OwnFolder(folder) => folder.get(key, is_use && settings.mode == Mode::On),
            Tier::ShippedFolder(folder) => folder.get(key, false),
            Tier::Bundle(bundle) => Ok(bundle.part(key)?.map(Arc::new)),
            Tier::Remote => Ok(remote::get(settings, key)),
        }
    }
}
