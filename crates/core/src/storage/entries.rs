//! The entries in a cache folder.

use super::folder::split_key;
use super::scratch::Temporary;
use super::uses::Uses;
use super::{Bytes, Folder};
use crate::base::limits::MAX_BLOB_SIZE;
use crate::base::status::{OCLSHIM_ERROR_DAMAGED, OCLSHIM_ERROR_LIMIT_EXCEEDED};
use crate::base::{Error, Result};
use crate::model::Key;
use crate::os::files::{self, Draft, FileKind, OpenFile};

impl Folder {
    /// `marks_use` counts it as a hit, which keeps it from eviction.
    pub fn get(&self, key: &Key, marks_use: bool) -> Result<Option<Bytes>> {
        let path = self.entry_path(key);
        let failed = |cause| self.cannot_read(&path, cause);
        let Some(file) = OpenFile::open(&path).map_err(failed)? else { return Ok(None) };
        self.check_trust(&path, &file.info)?;
        if file.info.kind != FileKind::File || file.info.size > MAX_BLOB_SIZE as u64 {
            let message = "the cache entry is damaged: it is not a file of a possible size";
            return Err(Error::new(OCLSHIM_ERROR_DAMAGED, message));
        }
        if marks_use {
            file.set_modified(Uses::now(Uses::of(&file.info).hits + 1).stamp());
        }
        Ok(Some(file.read().map_err(failed)?.into()))
    }

    /// Evicts other entries if the folder would exceed `size_limit`.
    pub fn put(&self, key: &Key, bytes: &[u8], size_limit: u64) -> Result<()> {
        let size = bytes.len() as u64;
        if size > MAX_BLOB_SIZE as u64 || !self.could_hold(size.next_multiple_of(files::BLOCK), size_limit) {
            let message = format!("its {size} bytes exceed the cache's size; raise OCLSHIM_CACHE_SIZE");
            return Err(Error::new(OCLSHIM_ERROR_LIMIT_EXCEEDED, message));
        }
        self.remove_leftovers();
        let temporary = Temporary::new(self)?;
        let write = || {
            let path = self.entry_path(key);
            // An entry that gains kernels or launches keeps its hits.
            let uses = Uses::now(files::plain_file_info(&path).map_or(0, |old| Uses::of(&old).hits));
            let draft = Draft::write(&self.work(), &temporary.prefix, bytes)?.modified_at(uses.stamp())?;
            let _counted = self.make_room(draft.disk_size()?, size_limit)?;
            draft.put_at(&path)
        };
        write().map_err(|cause| self.cannot_write(cause))
    }

    /// Tries one entry, since all are written with the same rights.
    pub fn check_readable(&self) -> Result<()> {
        let dir = self.entries();
        let name = match files::find_name_in(&dir, |name| split_key(name).is_some()) {
            Ok(Some(name)) => name,
            // A folder that cannot be listed may still be searched.
            _ => return self.get(&Key::default(), false).map(drop),
        };
        let path = dir.join(name);
        OpenFile::open(&path).map(drop).map_err(|cause| self.cannot_read(&path, cause))
    }

    pub fn contains(&self, key: &Key) -> bool {
        files::is_file(&self.entry_path(key))
    }

    pub fn remove(&self, key: &Key) -> Result<()> {
        let path = self.entry_path(key);
        files::remove(&path).map_err(|cause| Error::io("remove", &path, cause))
    }
}
