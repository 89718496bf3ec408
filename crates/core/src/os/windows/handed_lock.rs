//! A lock that one process takes for another to hold.
//!
//! A lock on bytes ends with the process that took it. So this one is the file's being open for
//! writing, with no other writer let in, which lasts as long as any copy of the handle.

use std::fs::File;
use std::io;
use std::os::windows::fs::OpenOptionsExt;
use std::path::Path;
use std::time::Duration;

use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_OPEN_REPARSE_POINT, FILE_SHARE_DELETE, FILE_SHARE_READ,
};

use super::files::is_in_use;
use crate::os::FileLock;

fn open_barring_writers(path: &Path, to_write: bool) -> io::Result<File> {
    let mut options = File::options();
    options.share_mode(FILE_SHARE_READ | FILE_SHARE_DELETE).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT);
    options.read(true).write(to_write).create(to_write).open(path)
}

impl FileLock {
    /// The lock lasts while the file is open, in this process or in one that inherits it, or until it is removed.
    pub fn take_for_another(path: &Path) -> io::Result<Option<File>> {
        // Someone who is only asking whether it is held bars writers for a moment too.
        for _ in 0..10 {
            match open_barring_writers(path, true) {
                Err(cause) if is_in_use(&cause) && FileLock::is_held(path) => break,
                Err(cause) if is_in_use(&cause) => std::thread::sleep(Duration::from_millis(1)),
                settled => return settled.map(Some),
            }
        }
        Ok(None)
    }

    pub fn is_held(path: &Path) -> bool {
        open_barring_writers(path, false).is_err_and(|cause| is_in_use(&cause))
    }
}
