//! A lock for file systems with no `flock`: a file beside the lock's own that names its holder.
//!
//! The system does not free it, so others take it over once its holder seems to be gone. If they are
//! wrong, there are two holders, and some work is done twice.

use std::fs;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use super::{files, system::process};

/// Longer than a store in the background may take by default.
const LASTS: Duration = Duration::from_secs(15 * 60);
/// A marker that stays empty for longer was made by a process that was killed at once.
const TIME_TO_WRITE: Duration = Duration::from_secs(2);

enum Owner {
    Nobody,
    Gone,
    Running,
    /// On another machine or in another container, where we cannot see whether it runs.
    Unseen,
}

pub(super) struct Marker {
    path: PathBuf,
    /// The holder's process, its machine, and the time.
    text: String,
}

impl Marker {
    /// `None` if someone else has it. With `from_unseen`, it is also taken from a holder on another machine.
    pub fn take(lock: &Path, from_unseen: bool) -> io::Result<Option<Marker>> {
        let (path, machine) = (path_beside(lock), machine().unwrap_or_default());
        let text = format!("{}\n{machine}\n{:?}\n", process::id(), SystemTime::now());
        let create = || match files::write_new(&path, text.as_bytes()) {
            Err(cause) if cause.kind() == ErrorKind::AlreadyExists => Ok(false),
            other => other.map(|()| true),
        };
        let is_abandoned = || match Marker::owner(lock) {
            Owner::Gone => true,
            // If it was given up just now, another may have been made since, which must not be removed.
            Owner::Nobody | Owner::Running => false,
            Owner::Unseen => from_unseen,
        };
        let is_taken = create()? || (is_abandoned() && files::remove(&path).and_then(|()| create())?);
        Ok(is_taken.then(|| Marker { path, text }))
    }

    pub fn is_held(lock: &Path) -> bool {
        matches!(Marker::owner(lock), Owner::Running | Owner::Unseen)
    }

    fn owner(lock: &Path) -> Owner {
        let path = path_beside(lock);
        let Some(info) = files::plain_file_info(&path) else { return Owner::Nobody };
        let (age, text) = (info.modified.elapsed().unwrap_or_default(), read(&path));
        let mut lines = text.lines();
        match (lines.next().and_then(|id| id.parse().ok()), lines.next()) {
            _ if age > LASTS => Owner::Gone,
            (Some(id), Some(there)) if machine().is_some_and(|here| here == there) => {
                if process::is_running(id) { Owner::Running } else { Owner::Gone }
            }
            (None, _) if age > TIME_TO_WRITE => Owner::Gone,
            _ => Owner::Unseen,
        }
    }
}

impl Drop for Marker {
    fn drop(&mut self) {
        if read(&self.path) == self.text {
            let _ = files::remove(&self.path);
        }
    }
}

fn path_beside(lock: &Path) -> PathBuf {
    let mut path = lock.as_os_str().to_owned();
    path.push(".owner");
    path.into()
}

fn read(path: &Path) -> String {
    let bytes = files::OpenFile::open(path)
        .ok()
        .flatten()
        .filter(|file| file.info.size < 1024)
        .map(|file| file.read());
    String::from_utf8_lossy(&bytes.and_then(Result::ok).unwrap_or_default()).into()
}

/// Equal for processes that share a PID namespace. Only Linux has it.
fn machine() -> Option<String> {
    let boot = fs::read_to_string("/proc/sys/kernel/random/boot_id").ok()?;
    Some(format!("{} {}", boot.trim(), fs::read_link("/proc/self/ns/pid").ok()?.display()))
}
