//! A copy of a cache that other users can read, for `OCLSHIM_CACHE_PATH`.

use std::path::Path;

use super::folder::{Folder, holds_only_ours};
use crate::base::{Error, Result};
use crate::model::Key;
use crate::os::files::{self, Draft};

pub struct ReadableCopy(Folder);

impl ReadableCopy {
    /// It adds to an earlier copy. It opens up neither `original` nor a folder that holds the user's files.
    pub fn create(root: &Path, original: &Path) -> Result<ReadableCopy> {
        let refuse =
            |why| Err(Error::argument(format!("{} {why}; name a new folder for the copy", root.display())));
        if files::real_path(root).is_some_and(|root| Some(root) == files::real_path(original)) {
            return refuse("is the cache itself, which stays private");
        } else if !files::is_vacant(root) && !holds_only_ours(root) {
            return refuse("is not an empty folder or an earlier copy");
        }
        let make = |dir: &Path| files::make_public_dirs(dir).map_err(|cause| Error::io("create", dir, cause));
        make(root)?;
        let folder = Folder::open_shipped(root)?.ok_or_else(|| Error::argument("the copy was removed"))?;
        make(&folder.entries())?;
        make(&folder.histories())?;
        Ok(ReadableCopy(folder))
    }

    pub fn put(&self, key: &Key, bytes: &[u8]) -> Result<()> {
        self.write(&self.0.entry_path(key), bytes)
    }

    /// They let the copy's users learn why it does not serve them, as after an update of the driver.
    pub fn put_histories_of(&self, original: &Folder) -> Result<()> {
        let copy = |name| Some(self.write(&self.0.history_path(&name), &original.history(&name)?.encode()));
        original.list_histories().into_iter().filter_map(|(name, _)| copy(name)).collect()
    }

    fn write(&self, path: &Path, bytes: &[u8]) -> Result<()> {
        let write = || Draft::write(&self.0.entries(), ".oclshim-", bytes)?.made_public()?.put_at(path);
        write().map_err(|cause| Error::io("write", path, cause))
    }
}
