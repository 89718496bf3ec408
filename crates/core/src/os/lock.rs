//! Locks between processes, which the system frees if their holder dies.

use std::fs::{File, TryLockError};
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::files;
use super::system::files::{Holder, describe, open_private, try_lock};

pub struct FileLock {
    _holder: Holder,
    /// The file, if it is to go with the lock.
    temporary: Option<PathBuf>,
}

impl FileLock {
    /// Its file exists only while it is held. `None` if someone else still has it at `deadline`.
    pub fn take(path: PathBuf, deadline: Instant) -> io::Result<Option<FileLock>> {
        let file = lock(&path, deadline).inspect_err(|cause| {
            if cause.kind() == ErrorKind::Unsupported {
                let _ = files::remove(&path);
            }
        })?;
        Ok(file.map(|file| FileLock { _holder: Holder::new(file), temporary: Some(path) }))
    }

    /// As [`FileLock::take`], on a file that stays.
    pub fn take_lasting(path: &Path, deadline: Instant) -> io::Result<Option<FileLock>> {
        Ok(lock(path, deadline)?.map(|file| FileLock { _holder: Holder::new(file), temporary: None }))
    }

    /// Asking holds the lock for a moment, so whoever takes such a lock must be ready to wait a little.
    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| {
            let is_held = matches!(try_lock(&file), Err(TryLockError::WouldBlock));
            drop(Holder::new(file));
            is_held
        })
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        self.temporary.as_deref().map(files::remove);
    }
}

/// It polls, since the system has no timed lock that needs neither a signal nor a thread.
fn lock(path: &Path, deadline: Instant) -> io::Result<Option<File>> {
    let mut pause = Duration::from_micros(200);
    loop {
        // Afresh each time: a child that was forked during the wait shares the earlier descriptor.
        let file = open_private(path)?;
        let is_busy = match try_lock(&file) {
            Ok(()) => false,
            Err(TryLockError::WouldBlock) => true,
            Err(TryLockError::Error(cause)) => {
                let message = format!("its file system gives no locks (flock): {cause}");
                return Err(io::Error::new(ErrorKind::Unsupported, message));
            }
        };
        // The last holder may have removed the file that we opened.
        if !is_busy && files::info(path)?.map(|there| there.id) == Some(describe(&file)?.id) {
            return Ok(Some(file));
        }
        if Instant::now() >= deadline {
            return Ok(None);
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(10));
    }
}
