//! Keeps the disk that a cache folder uses within its limit.

use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::time::SystemTime;

use super::folder::{Folder, split_key};
use super::histories::room_for_evictions;
use super::pending::PendingKind;
use super::total::Total;
use super::uses::Uses;
use crate::base::sort::sort_by_key;
use crate::base::{Error, Result};
use crate::model::Key;
use crate::os::files::{self, BLOCK};
use crate::report::counters::{self, Counter};

/// For the root, the tag, the total, a remote's statistics, and a folder that grows as a file is put in it.
const SMALL_FILES: u64 = 6 * BLOCK;

pub struct Listed {
    pub key: Key,
    pub size: u64,
    pub disk_size: u64,
    pub uses: Uses,
}

/// How a limit is shared out, in bytes of disk.
struct Room {
    /// What the folders themselves leave.
    for_files: u64,
    pending: u64,
    for_evicted_keys: u64,
}

impl Room {
    /// What is left for the entries and histories beside `more` bytes.
    fn limit(&self, more: u64) -> u64 {
        self.for_files.saturating_sub(self.pending + more)
    }

    /// Where an eviction stops, so that the next stores need none.
    fn goal(&self, more: u64) -> u64 {
        self.limit(more).saturating_sub(self.for_files / 10)
    }

    /// The most that an eviction leaves to histories.
    fn for_histories(&self) -> u64 {
        self.for_files / 20
    }

    /// The most that entries keep because of their hits. The rest lets a new program last until its first hit.
    fn protected(&self) -> u64 {
        self.for_files - self.for_files / 4
    }
}

impl Folder {
    fn room(&self, limit: u64) -> Room {
        let folders =
            [self.entries(), self.histories(), self.work()].map(|dir| files::info(&dir).ok().flatten());
        let for_evicted_keys = room_for_evictions(limit);
        let overhead =
            SMALL_FILES + for_evicted_keys + folders.iter().flatten().map(|dir| dir.disk_size).sum::<u64>();
        // A folder that once held very many files may stay large, and must not leave the cache with no room.
        Room {
            for_files: limit - overhead.min(limit / 2),
            pending: files::tree_disk_size(&self.pending()),
            for_evicted_keys,
        }
    }

    /// Whether a file that takes this much disk fits in an empty cache.
    pub(super) fn could_hold(&self, size: u64, limit: u64) -> bool {
        size <= limit / 2 || size <= self.room(limit).for_files
    }

    /// Counts `size` more bytes of disk, which the caller must put in place before it drops the result.
    /// Being killed in between leaves the total too high, which the next eviction corrects.
    pub(super) fn make_room(&self, size: u64, limit: u64) -> io::Result<impl Sized> {
        let total = Total::lock(self)?;
        total.set(self.used_after_making_room(&total, &self.room(limit), size)? + size)?;
        Ok(total)
    }

    /// Pending stores may take the room that is free, or else a tenth of the cache. False if this one may not.
    pub(crate) fn make_room_for_pending(&self, length: usize, limit: u64) -> Result<bool> {
        let make = || {
            let (total, room) = (Total::lock(self)?, self.room(limit));
            let size = (length as u64).next_multiple_of(BLOCK);
            let is_within_share = room.pending + size <= room.for_files / 10
                || (size <= room.limit(0) && self.pending_files(PendingKind::Job).is_empty());
            let used = match total.get() {
                _ if is_within_share => self.used_after_making_room(&total, &room, size)?,
                Some(used) => used,
                None => self.evict(&room, u64::MAX, u64::MAX)?.1,
            };
            total.set(used)?;
            Ok(is_within_share || used < room.goal(size))
        };
        make().map_err(|cause| self.cannot_write(cause))
    }

    fn used_after_making_room(&self, total: &Total, room: &Room, size: u64) -> io::Result<u64> {
        if let Some(used) = total.get().filter(|used| *used <= room.limit(size)) {
            return Ok(used);
        }
        let (removed, used) = self.evict(room, room.limit(size), room.goal(size))?;
        counters::add(Counter::Evicted, removed);
        Ok(used)
    }

    /// If the files exceed `limit`, removes the least valuable down to `goal`. Gives how many went, and the size of the rest.
    fn evict(&self, room: &Room, limit: u64, goal: u64) -> io::Result<(u64, u64)> {
        let (listed, histories) = (self.list_unsorted()?, self.list_histories());
        let of_entries = listed.iter().map(|entry| entry.disk_size).sum::<u64>();
        let mut used = of_entries + histories.iter().map(|(_, file)| file.disk_size).sum::<u64>();
        let mut removed = Vec::new();
        if used > limit {
            used = of_entries + self.trim_histories(&histories, room.for_histories());
            let now = SystemTime::now();
            for (rank, entry) in least_valuable_first(listed, room.protected()) {
                let is_protected = entry.uses.hits > 0 && rank > now;
                if used > if is_protected { limit } else { goal } && self.remove(&entry.key).is_ok() {
                    removed.push(entry.key);
                    used -= entry.disk_size;
                }
            }
        }
        self.note_evictions(&removed, room.for_evicted_keys);
        Ok((removed.len() as u64, used))
    }

    /// Removes leftovers, and entries until the folder takes at most `limit` bytes of disk. Gives how many entries went.
    pub(crate) fn prune(&self, limit: u64) -> Result<u64> {
        let prune = || -> io::Result<u64> {
            self.remove_leftovers();
            self.sweep_pending(limit == 0);
            let total = files::info(&self.work())?.map(|_| Total::lock(self)).transpose()?;
            let room = self.room(limit);
            let (removed, used) = self.evict(&room, room.limit(0), room.limit(0))?;
            total.as_ref().map_or(Ok(()), |total| total.set(used))?;
            if used == 0 {
                [self.entries(), self.histories()].iter().try_for_each(|dir| files::shrink_if_empty(dir))?;
            }
            match limit == 0 && used > 0 {
                true => Err(ErrorKind::PermissionDenied.into()),
                false => Ok(removed),
            }
        };
        prune().map_err(|cause| Error::io("remove entries from", &self.root, cause))
    }

    /// The least recently used first.
    pub(crate) fn list(&self) -> Result<Vec<Listed>> {
        let mut listed = self.list_unsorted().map_err(|cause| self.cannot_read(&self.entries(), cause))?;
        sort_by_key(&mut listed, |entry| entry.uses.last);
        Ok(listed)
    }

    fn list_unsorted(&self) -> io::Result<Vec<Listed>> {
        let dir = self.entries();
        let describe = |name: &OsString| {
            let (key, _) = split_key(name).filter(|(_, rest)| *rest == ".entry")?;
            let info = files::plain_file_info(&dir.join(name))?;
            Some(Listed { key, size: info.size, disk_size: info.disk_size, uses: Uses::of(&info) })
        };
        Ok(files::names_in(&dir)?.iter().filter_map(describe).collect())
    }

    /// With its pending stores and temporary files.
    pub(crate) fn disk_size(&self) -> u64 {
        BLOCK
            + [self.entries(), self.histories(), self.pending(), self.work()]
                .map(|dir| files::tree_disk_size(&dir))
                .iter()
                .sum::<u64>()
    }
}

/// An entry's rank is the time of its last use, moved on for its hits if it is among the best `protected` bytes.
fn least_valuable_first(mut listed: Vec<Listed>, protected: u64) -> Vec<(SystemTime, Listed)> {
    sort_by_key(&mut listed, |entry| std::cmp::Reverse(entry.uses.protected_until()));
    let mut taken = 0;
    let mut ranked = Vec::from_iter(listed.into_iter().map(|entry| {
        let fits = entry.uses.hits > 0 && taken + entry.disk_size <= protected;
        taken += if fits { entry.disk_size } else { 0 };
        (if fits { entry.uses.protected_until() } else { entry.uses.last }, entry)
    }));
    sort_by_key(&mut ranked, |(rank, _)| *rank);
    ranked
}
