//! A lock that one process takes for another to hold.

use std::fs::{File, TryLockError};
use std::io;
use std::path::Path;
use std::time::{Duration, Instant};

use super::files::flock;
use crate::os::lock::{FileLock, lock};

impl FileLock {
    /// The lock lasts while the file is open, in this process or in one that inherits it, or until it is removed.
    pub fn take_for_another(path: &Path) -> io::Result<Option<File>> {
        // Long enough to outlast someone who is only asking whether it is held.
        lock(path, Instant::now() + Duration::from_millis(1))
    }

    pub fn is_held(path: &Path) -> bool {
        File::open(path)
            .is_ok_and(|file| matches!(flock(&file, libc::LOCK_SH), Err(TryLockError::WouldBlock)))
    }
}
