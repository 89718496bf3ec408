//! Bounded waits for whoever is building the same program: a thread, or another process.

use std::fs::{self, File, OpenOptions, TryLockError};
use std::io;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant};

use parking_lot::{Condvar, Mutex};

use crate::format::entry::Key;

/// Any longer wait is as good as for ever, and might overflow the clock.
const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

static IN_FLIGHT: Mutex<Vec<Key>> = Mutex::new(Vec::new());
static LANDED: Condvar = Condvar::new();

/// This thread's turn at a program. Other threads that want it wait here, and then find it.
pub struct Turn {
    held: Option<Key>,
    /// When to stop waiting, for threads and processes together.
    pub deadline: Instant,
}

impl Turn {
    pub fn take(key: Option<&Key>, wait: Duration) -> Turn {
        let deadline = Instant::now() + wait.min(LONGEST_WAIT);
        let Some(key) = key else { return Turn { held: None, deadline } };
        let mut in_flight = IN_FLIGHT.lock();
        LANDED.wait_while_until(&mut in_flight, |keys| keys.contains(key), deadline);
        let held = (!in_flight.contains(key)).then_some(*key);
        in_flight.extend(held);
        Turn { held, deadline }
    }
}

impl Drop for Turn {
    fn drop(&mut self) {
        if let Some(key) = self.held {
            IN_FLIGHT.lock().retain(|other| *other != key);
            LANDED.notify_all();
        }
    }
}

pub fn open_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).mode(0o600).custom_flags(libc::O_NOFOLLOW).open(path)
}

/// Gives false if someone else still has the lock at `deadline`.
pub fn lock_until(file: &File, deadline: Instant) -> io::Result<bool> {
    // The system has no timed lock that needs neither a signal nor a thread.
    let mut pause = Duration::from_micros(200);
    loop {
        match file.try_lock() {
            Ok(()) => return Ok(true),
            Err(TryLockError::Error(cause)) => return Err(cause),
            Err(TryLockError::WouldBlock) if Instant::now() >= deadline => return Ok(false),
            Err(TryLockError::WouldBlock) => std::thread::sleep(pause),
        }
        pause = (pause * 2).min(Duration::from_millis(10));
    }
}

/// A lock that the system frees if its holder dies. Its file exists only while it is held.
pub struct FileLock {
    file: File,
    path: PathBuf,
}

impl FileLock {
    pub fn take(path: PathBuf, deadline: Instant) -> io::Result<Option<FileLock>> {
        loop {
            let file = open_private(&path)?;
            if !lock_until(&file, deadline)? {
                return Ok(None);
            }
            // The last holder removed the file that we were waiting on.
            let locked = file.metadata()?.ino();
            if fs::metadata(&path).is_ok_and(|current| current.ino() == locked) {
                return Ok(Some(FileLock { file, path }));
            }
            if Instant::now() >= deadline {
                return Ok(None);
            }
        }
    }
}

impl Drop for FileLock {
    fn drop(&mut self) {
        let _ = fs::remove_file(&self.path);
        // Closing is not enough if a child was forked meanwhile.
        let _ = self.file.unlock();
    }
}
