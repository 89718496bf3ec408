//! Locks between processes, which the system frees if their holder dies.

use std::fs::{File, TryLockError};
use std::io;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use super::files;
use super::lock_marker::Marker;
use super::system::files::{LockedFile, describe, open_private, try_lock};

/// After waiting this long, a process takes over a marker whose holder it cannot see, such as one on another
/// machine.
const WAIT_FOR_UNSEEN: Duration = Duration::from_secs(1);

pub struct FileLock {
    _hold: Hold,
    /// The lock's file, if it is to be removed on unlocking.
    temporary: Option<PathBuf>,
}

enum Hold {
    System {
        _holder: LockedFile,
    },
    /// Where the file system gives no locks.
    Marker {
        _marker: Marker,
    },
}

impl FileLock {
    /// Its file exists only while it is held. `None` if someone else still has it at `deadline`.
    pub fn take(path: PathBuf, deadline: Instant) -> io::Result<Option<FileLock>> {
        Ok(lock(&path, deadline)?.map(|_hold| FileLock { _hold, temporary: Some(path) }))
    }

    /// As [`FileLock::take`], on a file that stays.
    pub fn take_lasting(path: &Path, deadline: Instant) -> io::Result<Option<FileLock>> {
        Ok(lock(path, deadline)?.map(|_hold| FileLock { _hold, temporary: None }))
    }

    /// Asking holds the lock for a moment, so whoever takes such a lock must be ready to wait a little.
    pub fn is_held(path: &Path) -> bool {
        File::open(path).is_ok_and(|file| {
            let locked = try_lock(&file);
            drop(LockedFile::new(file));
            locked.is_err_and(|why| matches!(why, TryLockError::WouldBlock) || Marker::is_held(path))
        })
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        self.temporary.as_deref().map(files::remove);
    }
}

/// It polls, since the system has no timed lock that needs neither a signal nor a thread.
fn lock(path: &Path, deadline: Instant) -> io::Result<Option<Hold>> {
    let (started, mut pause) = (Instant::now(), Duration::from_micros(200));
    loop {
        // The file is opened again each time: a child that was forked during the wait shares the earlier
        // descriptor.
        let file = open_private(path)?;
        let is_last_try = Instant::now() >= deadline;
        // The last holder may have removed the file that we opened.
        let is_in_place =
            || io::Result::Ok(files::info(path)?.map(|there| there.id) == Some(describe(&file)?.id));
        match try_lock(&file) {
            Ok(()) if is_in_place()? => return Ok(Some(Hold::System { _holder: LockedFile::new(file) })),
            Ok(()) | Err(TryLockError::WouldBlock) => {}
            Err(TryLockError::Error(_)) => {
                if let Some(_marker) =
                    Marker::take(path, is_last_try && started.elapsed() >= WAIT_FOR_UNSEEN)?
                    && is_in_place()?
                {
                    return Ok(Some(Hold::Marker { _marker }));
                }
            }
        }
        if is_last_try {
            return Ok(None);
        }
        std::thread::sleep(pause);
        pause = (pause * 2).min(Duration::from_millis(10));
    }
}
