//! The histories in a cache folder. They only explain misses, so one that cannot be read counts as empty.

use std::ffi::OsString;
use std::io;
use std::path::PathBuf;

use super::folder::{Folder, split_key};
use crate::base::sort::sort_by_key;
use crate::base::status::OCLSHIM_ERROR_NEWER_FORMAT;
use crate::base::{Error, Result};
use crate::format::history::{History, short_key};
use crate::model::{Key, hex};
use crate::os::files::{self, BLOCK, FileInfo, OpenFile, Record};

/// The name of the history that lists the evicted keys.
const EVICTIONS: Key = [0; 32];
const MOST_EVICTIONS: u64 = 16_000;
/// A smaller cache has no room for that list.
const LEAST_FOR_EVICTIONS: u64 = 16 * BLOCK;
const LARGEST: u64 = 1 << 20;

/// The disk that the list of evicted keys may take under this limit.
pub(super) fn room_for_evictions(limit: u64) -> u64 {
    if limit < LEAST_FOR_EVICTIONS {
        0
    } else {
        (limit / 128).min(8 * MOST_EVICTIONS).next_multiple_of(BLOCK)
    }
}

impl Folder {
    pub(super) fn history_path(&self, name: &Key) -> PathBuf {
        self.histories().join(hex(name) + ".history")
    }

    pub fn history(&self, name: &Key) -> Option<History> {
        // It is written in place, so the first reading may have caught half of it.
        self.read_history(name).or_else(|_| self.read_history(name)).ok()?
    }

    fn read_history(&self, name: &Key) -> Result<Option<History>> {
        let path = self.history_path(name);
        let failed = |cause| Error::io("read", &path, cause);
        let file =
            OpenFile::open(&path).map_err(failed)?.filter(|file| (1..=LARGEST).contains(&file.info.size));
        file.map(|file| History::decode(&file.read().map_err(failed)?)).transpose()
    }

    /// `None` for a later release's, which is left in its place.
    pub(super) fn history_to_change(&self, name: &Key) -> Option<History> {
        match self.read_history(name) {
            Err(error) if error.status == OCLSHIM_ERROR_NEWER_FORMAT => None,
            read => Some(read.ok().flatten().unwrap_or_default()),
        }
    }

    /// In place, since ext4 flushes a file that is renamed over another.
    pub(super) fn write_history(&self, name: &Key, bytes: &[u8]) -> io::Result<()> {
        Record::open(&self.history_path(name))?.replace(bytes)
    }

    pub fn has_evicted(&self, key: &Key) -> bool {
        self.history(&EVICTIONS).is_some_and(|history| history.evicted.contains(&short_key(key)))
    }

    /// The caller holds the total. With no `room`, it removes the list.
    pub(super) fn note_evictions(&self, keys: &[Key], room: u64) {
        if room == 0 {
            let _ = files::remove(&self.history_path(&EVICTIONS));
        } else if !keys.is_empty()
            && self.make_inner(&self.histories()).is_ok()
            && let Some(mut history) = self.history_to_change(&EVICTIONS)
        {
            history.evicted.splice(..0, keys.iter().rev().map(short_key));
            history.evicted.truncate((room as usize - History::default().encode().len()) / 8);
            let _ = self.write_history(&EVICTIONS, &history.encode());
        }
    }

    /// Those of programs, the most recently changed first.
    pub(crate) fn list_histories(&self) -> Vec<(Key, FileInfo)> {
        let describe = |file: &OsString| {
            let (name, _) =
                split_key(file).filter(|(name, rest)| *rest == ".history" && *name != EVICTIONS)?;
            Some((name, files::plain_file_info(&self.histories().join(file))?))
        };
        let mut listed = Vec::from_iter(
            files::names_in(&self.histories()).unwrap_or_default().iter().filter_map(describe),
        );
        sort_by_key(&mut listed, |(_, file)| std::cmp::Reverse(file.modified));
        listed
    }

    /// Removes the oldest of `listed` beyond `share` bytes of disk, and gives the size of the rest.
    pub(super) fn trim_histories(&self, listed: &[(Key, FileInfo)], share: u64) -> u64 {
        listed.iter().fold(0, |kept, (name, file)| {
            let stays = kept + file.disk_size <= share || files::remove(&self.history_path(name)).is_err();
            if stays { kept + file.disk_size } else { kept }
        })
    }
}
