//! The entries in a cache folder.

use super::scratch::Temporary;
use super::{Bytes, Folder};
use crate::base::limits::MAX_BLOB_SIZE;
use crate::base::status::{OCLSHIM_ERROR_DAMAGED, OCLSHIM_ERROR_LIMIT_EXCEEDED};
use crate::base::{Error, Result};
use crate::model::Key;
use crate::os::files::{self, Draft, FileKind, OpenFile};

impl Folder {
    /// `marks_use` makes it the most recently used.
    pub fn get(&self, key: &Key, marks_use: bool) -> Result<Option<Bytes>> {
        let path = self.entry_path(key);
        let failed = |cause| Error::io("read", &path, cause);
        let Some(file) = OpenFile::open(&path).map_err(failed)? else { return Ok(None) };
        self.check_trust(&path, &file.info)?;
        if file.info.kind != FileKind::File || file.info.size > MAX_BLOB_SIZE as u64 {
            let message = "the cache entry is damaged: it is not a file of a possible size";
            return Err(Error::new(OCLSHIM_ERROR_DAMAGED, message));
        }
        if marks_use {
            file.touch();
        }
        Ok(Some(file.read().map_err(failed)?.into()))
    }

    /// Evicts other entries if the folder would exceed `size_limit`.
    pub fn put(&self, key: &Key, bytes: &[u8], size_limit: u64) -> Result<()> {
        let size = bytes.len() as u64;
        if size > size_limit.min(MAX_BLOB_SIZE as u64) {
            let message = format!("its {size} bytes exceed the cache's size; raise OCLSHIM_CACHE_SIZE");
            return Err(Error::new(OCLSHIM_ERROR_LIMIT_EXCEEDED, message));
        }
        self.remove_leftovers();
        let temporary = Temporary::new(self)?;
        let write = || {
            let draft = Draft::write(&self.work(), &temporary.prefix, bytes)?;
            let _counted = self.make_room(size, size_limit)?;
            draft.put_at(&self.entry_path(key))
        };
        write().map_err(|cause| self.cannot_write(cause))
    }

    pub fn contains(&self, key: &Key) -> bool {
        files::is_file(&self.entry_path(key))
    }

    pub fn remove(&self, key: &Key) -> Result<()> {
        let path = self.entry_path(key);
        files::remove(&path).map_err(|cause| Error::io("remove", &path, cause))
    }
}
