//! Where entries are kept. A tier deals in bytes, and what it gives is checked here.

use std::path::Path;
use std::sync::Arc;

use super::Folder;
use crate::base::status::{OCLSHIM_ERROR_INVALID_SETTING, OCLSHIM_ERROR_NEWER_FORMAT};
use crate::base::{Error, Result};
use crate::format::bundle::Bundle;
use crate::format::{Entry, entry};
use crate::model::Key;
use crate::os::files;
use crate::os::files::OpenFile;

pub type Bytes = Arc<Vec<u8>>;

pub trait Tier {
    /// `None` if it has nothing under this key.
    fn get(&self, key: &Key) -> Result<Option<Bytes>>;

    fn put(&self, key: &Key, bytes: &Bytes) -> Result<()>;
}

impl Tier for Bundle {
    fn get(&self, key: &Key) -> Result<Option<Bytes>> {
        Ok(self.part(key)?.map(Arc::new))
    }

    fn put(&self, _: &Key, _: &Bytes) -> Result<()> {
        Err(Error::unsupported("only `oclshim pack` writes a bundle"))
    }
}

/// A folder or a bundle that the user has chosen to run code from. `None` if nothing is there.
pub fn open_shipped(path: &Path) -> Result<Option<Box<dyn Tier>>> {
    if !files::is_file(path) {
        return Ok(Folder::open_shipped(path)?.map(|folder| Box::new(folder) as _));
    }
    let Some(file) = OpenFile::open(path).map_err(|cause| Error::io("use", path, cause))? else {
        return Ok(None);
    };
    if file.info.others_can_write {
        let message = format!("{0} can be written by other users; run `chmod go-w {0}`", path.display());
        return Err(Error::new(OCLSHIM_ERROR_INVALID_SETTING, message));
    }
    Ok(Some(Box::new(Bundle::in_file(file).map_err(|error| error.about(path.display()))?)))
}

/// Nothing reaches a driver that has not passed this.
pub fn read(tier: &dyn Tier, key: &Key) -> Result<Option<Entry>> {
    match tier.get(key)?.map(Entry::decode).transpose()? {
        Some(entry) if entry.facts.key != *key => {
            Err(entry::FORMAT.damaged("it is filed under another entry's name"))
        }
        entry => Ok(entry),
    }
}

/// Leaves a later release's entry in its place.
pub fn write(tier: &dyn Tier, entry: &Entry) -> Result<()> {
    match read(tier, &entry.facts.key) {
        Err(newer) if newer.status == OCLSHIM_ERROR_NEWER_FORMAT => Err(newer),
        _ => tier.put(&entry.facts.key, entry.encoded()),
    }
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;
    use crate::format::{Facts, Format};

    // Only Rust can make that release's entry.
    #[test]
    fn a_later_releases_entry_is_neither_damage_nor_replaced() -> Result<(), Box<dyn std::error::Error>> {
        let root = tempfile::tempdir()?;
        let (folder, key) = (Folder::create(&root.path().join("cache"), u64::MAX)?, [7; 32]);
        let facts = Facts {
            key,
            name: "k.cl".into(),
            device: "Toy".into(),
            flags: Vec::new(),
            build_time: Duration::ZERO,
            log: Vec::new(),
        };
        let ours = Entry::new(facts, &[], b"code");
        write(&folder, &ours)?;
        let theirs = Format { version: entry::FORMAT.version + 1, ..entry::FORMAT }.writer().finish();
        std::fs::write(folder.entry_path(&key), &theirs)?;

        for refusal in [read(&folder, &key).err(), write(&folder, &ours).err()] {
            assert_eq!(refusal.map(|error| error.status), Some(OCLSHIM_ERROR_NEWER_FORMAT));
        }
        assert_eq!(std::fs::read(folder.entry_path(&key))?, theirs);
        assert_eq!(folder.prune(0)?, 1);
        Ok(())
    }
}
