//! Keeps a cache folder within its size.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::time::{Duration, Instant, SystemTime};

use super::folder::{Folder, TOTAL_NAME, split_key};
use crate::base::{Error, Result};
use crate::model::Key;
use crate::os::files::Record;
use crate::os::{FileLock, files};
use crate::report::counters::{self, Counter};

/// The total is held for moments, or for one eviction.
const TOTAL_WAIT: Duration = Duration::from_secs(2);

pub struct Listed {
    pub key: Key,
    pub size: u64,
    pub last_used: SystemTime,
}

impl Folder {
    /// Counts an entry, which the caller must put in place before it drops the result.
    /// Being killed in between leaves the total too high, which the next eviction corrects.
    pub(super) fn make_room(&self, size: u64, limit: u64) -> io::Result<impl Sized> {
        let total = Total::lock(self)?;
        let used = match total.get().map(|used| used.saturating_add(size)) {
            Some(used) if used <= limit => used,
            _ => {
                let (removed, used) = self.evict(limit - size, (limit - limit / 10).saturating_sub(size))?;
                counters::add(Counter::Evicted, removed);
                used + size
            }
        };
        total.set(used)?;
        Ok(total)
    }

    /// If entries exceed `limit`, removes the least recently used down to `goal`.
    /// Gives how many went, and the size of the rest.
    fn evict(&self, limit: u64, goal: u64) -> io::Result<(u64, u64)> {
        let listed = self.list_oldest_first()?;
        let (mut removed, mut used) = (0, listed.iter().map(|entry| entry.size).sum::<u64>());
        if used > limit || limit == 0 {
            for entry in listed {
                if (used > goal || goal == 0) && self.remove(&entry.key).is_ok() {
                    (removed, used) = (removed + 1, used - entry.size);
                }
            }
        }
        Ok((removed, used))
    }

    /// Removes leftovers, and entries beyond `limit` bytes. Gives how many entries went.
    pub(crate) fn prune(&self, limit: u64) -> Result<u64> {
        let prune = || -> io::Result<u64> {
            self.remove_leftovers();
            self.sweep_pending(limit == 0);
            let total = files::info(&self.work())?.map(|_| Total::lock(self)).transpose()?;
            let (removed, used) = self.evict(limit, limit)?;
            total.map_or(Ok(()), |total| total.set(used))?;
            match limit == 0 && used > 0 {
                true => Err(ErrorKind::PermissionDenied.into()),
                false => Ok(removed),
            }
        };
        prune().map_err(|cause| Error::io("remove entries from", &self.root, cause))
    }

    /// The least recently used first.
    pub(crate) fn list(&self) -> Result<Vec<Listed>> {
        self.list_oldest_first().map_err(|cause| Error::io("list", &self.entries(), cause))
    }

    fn list_oldest_first(&self) -> io::Result<Vec<Listed>> {
        let dir = self.entries();
        let describe = |name: &OsString| {
            let (key, _) = split_key(name).filter(|(_, rest)| *rest == ".entry")?;
            let info = files::plain_file_info(&dir.join(name))?;
            Some(Listed { key, size: info.size, last_used: info.modified })
        };
        let mut listed: Vec<Listed> = files::names_in(&dir)?.iter().filter_map(describe).collect();
        listed.sort_by_key(|entry| entry.last_used);
        Ok(listed)
    }
}

/// The locked running total. It is only a hint: if it is lost or too high, the entries are counted.
struct Total {
    file: Record,
    _lock: FileLock,
}

impl Total {
    fn lock(folder: &Folder) -> io::Result<Total> {
        let path = folder.work().join(TOTAL_NAME);
        let busy = || io::Error::new(ErrorKind::TimedOut, "another process keeps the folder locked");
        let _lock = FileLock::take_lasting(&path, Instant::now() + TOTAL_WAIT)?.ok_or_else(busy)?;
        Ok(Total { file: Record::open(&path)?, _lock })
    }

    /// The number is followed by its complement, which shows damage.
    fn get(&self) -> Option<u64> {
        let mut words = [[0; 8]; 2];
        self.file.get(words.as_flattened_mut()).ok()?;
        let [used, complement] = words.map(u64::from_le_bytes);
        (used == !complement).then_some(used)
    }

    fn set(&self, used: u64) -> io::Result<()> {
        self.file.set([used, !used].map(u64::to_le_bytes).as_flattened())
    }
}
