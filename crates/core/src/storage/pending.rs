//! The files of stores that are left to a worker.
//!
//! ```text
//! pending/<queue>.<key>.job    a program to build and store; it stays until someone has done that
//! pending/<queue>.<key>.watch  one that is stored, and whose application may yet launch it in new ways
//! pending/<queue>.lock         held exactly while the worker of that queue runs
//! pending/<key>.claim          held by whoever is doing the job for that key
//! pending/<key>.failed         why a store failed, so that it is not tried on every run
//! pending/<slot>.slot          held by a worker while it builds; there are only a few
//! pending/<random>.finishing   held by a process that does the jobs itself, such as `oclshim cache wait`
//! pending/<random>.upload      held by the helper of a shared cache until it has uploaded an entry
//! ```
//!
//! A queue is for the processes that have the same devices, driver's variables, layers and remote.
//! Nothing here outlasts a release: another one ignores these files, and removes them when they are old.

use std::ffi::OsString;
use std::num::NonZero;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use super::folder::{Folder, split_key};
use crate::base::Result;
use crate::base::sort::sort_by_key;
use crate::model::{Key, hex};
use crate::os::files::Draft;
use crate::os::{FileLock, files, process};

const MAX_SLOTS: usize = 4;
pub const DAY: Duration = Duration::from_secs(24 * 3600);
pub const FAILURES_LAST: Duration = Duration::from_secs(30 * DAY.as_secs());
const JOBS_LAST: Duration = Duration::from_secs(7 * DAY.as_secs());
/// Long enough to outlast someone who only asks whether a lock is held.
const LOCK_WAIT: Duration = Duration::from_millis(5);

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum PendingKind {
    Job,
    Watch,
    QueueLock,
    Claim,
    Failure,
    Slot,
    Finishing,
    Upload,
    Draft,
}

impl PendingKind {
    fn ending(self) -> &'static str {
        [".job", ".watch", ".lock", ".claim", ".failed", ".slot", ".finishing", ".upload", ".tmp"]
            [self as usize]
    }
}

#[derive(Clone, PartialEq)]
pub struct PendingFile {
    pub path: PathBuf,
    /// The key that its name starts with.
    pub first_key: Key,
    pub size: u64,
    pub id: files::FileId,
    pub modified: std::time::SystemTime,
}

impl PendingFile {
    pub fn age(&self) -> Duration {
        self.modified.elapsed().unwrap_or_default()
    }
}

impl Folder {
    pub fn pending_path(&self, kind: PendingKind, keys: &[Key]) -> PathBuf {
        self.pending().join(Vec::from_iter(keys.iter().map(hex)).join(".") + kind.ending())
    }

    /// The smallest first, so that one huge program does not hold up the rest.
    pub fn pending_files(&self, kind: PendingKind) -> Vec<PendingFile> {
        let describe = |name: &OsString| {
            let (first_key, _) = split_key(name).filter(|(_, rest)| rest.ends_with(kind.ending()))?;
            let path = self.pending().join(name);
            let info = files::plain_file_info(&path)?;
            Some(PendingFile { path, first_key, size: info.size, id: info.id, modified: info.modified })
        };
        let mut files =
            Vec::from_iter(files::names_in(&self.pending()).unwrap_or_default().iter().filter_map(describe));
        sort_by_key(&mut files, |file| file.size);
        files
    }

    pub fn put_pending(&self, kind: PendingKind, keys: &[Key], bytes: &[u8]) -> Result<()> {
        self.make_inner(&self.pending())?;
        let draft = Draft::write(&self.pending(), &(hex(&keys[0]) + "."), bytes);
        draft
            .and_then(|draft| draft.put_at(&self.pending_path(kind, keys)))
            .map_err(|cause| self.cannot_write(cause))
    }

    /// `None` if someone else has it.
    pub fn lock_pending(&self, kind: PendingKind, keys: &[Key]) -> Result<Option<FileLock>> {
        self.make_inner(&self.pending())?;
        FileLock::take(self.pending_path(kind, keys), Instant::now() + LOCK_WAIT)
            .map_err(|cause| self.cannot_write(cause))
    }

    /// As [`Folder::lock_pending`], under a name that no other process uses.
    pub fn announce(&self, kind: PendingKind) -> Option<FileLock> {
        let key = blake3::hash(format!("{} {:?}", process::id(), Instant::now()).as_bytes()).into();
        self.lock_pending(kind, &[key]).ok()?
    }

    /// The first key of each such lock that is held.
    pub fn held(&self, kind: PendingKind) -> Vec<Key> {
        let locks = self.pending_files(kind).into_iter();
        locks.filter(|lock| FileLock::is_held(&lock.path)).map(|lock| lock.first_key).collect()
    }

    /// There is one for every two cores. `None` if all are taken.
    pub fn take_slot(&self) -> Result<Option<FileLock>> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let take = |slot| self.lock_pending(PendingKind::Slot, &[[slot as u8; 32]]).transpose();
        (0..(cores / 2).clamp(1, MAX_SLOTS)).find_map(take).transpose()
    }

    /// Removes the locks of killed processes and what is old. With `all` it removes every job, which stops the workers.
    pub(crate) fn sweep_pending(&self, all: bool) {
        use PendingKind::*;
        for (kind, lasts) in [(Job, JOBS_LAST), (Watch, DAY), (Draft, DAY), (Failure, FAILURES_LAST)] {
            for file in self.pending_files(kind).iter().filter(|file| all || file.age() > lasts) {
                let _ = files::remove(&file.path);
            }
        }
        for lock in [Claim, Finishing, Upload].into_iter().flat_map(|kind| self.pending_files(kind)) {
            // Dropping a lock removes its file.
            let _ = FileLock::take(lock.path, Instant::now());
        }
    }
}
