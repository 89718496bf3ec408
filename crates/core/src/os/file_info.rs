//! What the system says of a file.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

/// Several ticks of the clock that stamps files.
const SETTLING_TIME: Duration = Duration::from_millis(30);
/// For file systems that keep whole seconds, or as FAT does, even ones.
const COARSE_SETTLING_TIME: Duration = Duration::from_secs(3);

/// The least disk that most file systems give a file.
pub(crate) const BLOCK: u64 = 4096;

/// Tells one file from every other that exists now.
pub(crate) type FileId = (u64, u64);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum FileKind {
    File,
    Folder,
    Other,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct FileInfo {
    pub kind: FileKind,
    pub size: u64,
    /// Never under its size in whole blocks, since some file systems give a file its blocks only later.
    pub disk_size: u64,
    pub id: FileId,
    pub modified: SystemTime,
    /// Unlike `modified`, it cannot be set back.
    pub changed: SystemTime,
    pub owner: u32,
    pub others_can_write: bool,
}

/// Whether a file that `changed` then will show its next change. Two changes within one tick get the same stamp,
/// so a fresh stamp proves nothing.
pub(crate) fn is_settled(changed: SystemTime, now: SystemTime) -> bool {
    let is_coarse = changed.duration_since(UNIX_EPOCH).is_ok_and(|time| time.subsec_nanos() == 0);
    let needed = if is_coarse { COARSE_SETTLING_TIME } else { SETTLING_TIME };
    now.duration_since(changed).is_ok_and(|age| age >= needed)
}
