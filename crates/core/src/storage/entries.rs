//! Reads and writes the files of a cache folder that count towards its size.

use std::time::{Duration, Instant};

use super::folder::split_key;
use super::scratch::Temporary;
use super::uses::Uses;
use super::{Bytes, Folder};
use crate::base::limits::MAX_BLOB_SIZE;
use crate::base::status::{OCLSHIM_ERROR_DAMAGED, OCLSHIM_ERROR_LIMIT_EXCEEDED};
use crate::base::{Error, Result};
use crate::format::history::History;
use crate::model::Key;
use crate::os::FileLock;
use crate::os::files::{self, Draft, FileKind, OpenFile};

/// A history is held for moments, and is not worth a long wait.
const HISTORY_WAIT: Duration = Duration::from_millis(20);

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
        if let Some(uses) = Uses::of(&file.info).after_hit().filter(|_| marks_use) {
            file.set_modified(uses.stamp());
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

    pub fn was_hit(&self, key: &Key) -> bool {
        files::plain_file_info(&self.entry_path(key)).is_some_and(|file| Uses::of(&file).hits > 0)
    }

    /// Lets `change` edit a history, and counts what it grows by.
    pub fn change_history(
        &self,
        name: &Key,
        size_limit: u64,
        change: impl FnOnce(&mut History),
    ) -> Result<()> {
        self.make_inner(&self.histories())?;
        let (path, deadline) = (self.history_path(name), Instant::now() + HISTORY_WAIT);
        let write = || {
            let Some(_lock) = FileLock::take_lasting(&path, deadline)? else { return Ok(()) };
            let Some(mut history) = self.history_to_change(name) else { return Ok(()) };
            change(&mut history);
            let (bytes, before) = (history.encode(), files::info(&path)?.map_or(0, |file| file.size));
            let [before, after] =
                [before, bytes.len() as u64].map(|size| size.next_multiple_of(files::BLOCK));
            // It must not push out the entries that it is about.
            if after > size_limit / 16 {
                return files::remove(&path);
            }
            let _counted =
                (after > before).then(|| self.make_room(after - before, size_limit)).transpose()?;
            self.write_history(name, &bytes)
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
