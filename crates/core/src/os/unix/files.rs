//! Permissions, identities and locks of files.

use std::fs::{DirBuilder, File, FileTimes, Metadata, OpenOptions, Permissions, TryLockError};
use std::io;
use std::os::fd::AsRawFd;
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use rustix::buffer::spare_capacity;
use rustix::fs::statvfs;
use rustix::io::retry_on_intr;
use tempfile::{Builder, NamedTempFile, PersistError};

use super::platform::Unshared;
use crate::os::file_info::{BLOCK, FileInfo, FileKind};

/// Daemons close every descriptor as they start.
pub const APPLICATIONS_CLOSE_ALL_FILES: bool = true;

/// `ST_NOEXEC`, which macOS never sets.
const NO_EXEC: u64 = 8;

pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    path.canonicalize()
}

pub fn info(path: &Path) -> io::Result<FileInfo> {
    from_metadata(path.metadata()?)
}

/// Of the link itself, if it is one.
pub fn link_info(path: &Path) -> io::Result<FileInfo> {
    from_metadata(path.symlink_metadata()?)
}

/// From its count of links, which takes a tenth of the time of a listing. `None` where that is not kept, as on Btrfs.
pub fn count_folders_in(dir: &Path) -> Option<usize> {
    usize::try_from(dir.metadata().ok()?.nlink()).ok()?.checked_sub(2)
}

pub fn describe(file: &File) -> io::Result<FileInfo> {
    from_metadata(file.metadata()?)
}

fn from_metadata(metadata: Metadata) -> io::Result<FileInfo> {
    // Many systems give each user a group of the same number, and let it write.
    let shared_group = metadata.mode() & 0o020 != 0 && metadata.gid() != metadata.uid();
    Ok(FileInfo {
        kind: match metadata.file_type() {
            kind if kind.is_file() => FileKind::File,
            kind if kind.is_dir() => FileKind::Folder,
            _ => FileKind::Other,
        },
        size: metadata.len(),
        disk_size: (metadata.blocks() * 512).max(metadata.len().max(1).next_multiple_of(BLOCK)),
        id: (metadata.dev(), metadata.ino()),
        modified: metadata.modified()?,
        changed: UNIX_EPOCH + Duration::new(metadata.ctime().max(0) as u64, metadata.ctime_nsec() as u32),
        owner: metadata.uid(),
        others_can_write: shared_group || metadata.mode() & 0o002 != 0,
    })
}

/// Gives the file the permissions of the one that it replaces, or of any new one, less the umask.
pub fn make_like(builder: &mut Builder, old: Option<Permissions>) {
    builder.permissions(old.unwrap_or(Permissions::from_mode(0o666)));
}

pub fn never_blocking(options: &mut OpenOptions) -> &mut OpenOptions {
    options.custom_flags(libc::O_NONBLOCK)
}

pub fn open_private(path: &Path) -> io::Result<File> {
    OpenOptions::new()
        .read(true)
        .write(true)
        .create(true)
        .mode(0o600)
        .custom_flags(libc::O_NOFOLLOW)
        .open(path)
}

pub fn make_private_dirs(path: &Path) -> io::Result<()> {
    DirBuilder::new().recursive(true).mode(0o700).create(path)
}

/// Lets everyone read a file or a folder, and only its owner write it.
pub fn make_public(path: &Path) -> io::Result<()> {
    std::fs::set_permissions(path, Permissions::from_mode(if path.is_dir() { 0o755 } else { 0o644 }))
}

pub fn is_closed_to_others(dir: &Path) -> bool {
    dir.metadata().is_ok_and(|dir| dir.mode() & 0o001 == 0)
}

/// False on a `noexec` mount.
pub fn can_run_code_in(dir: &Path) -> bool {
    !statvfs(dir).is_ok_and(|mount| mount.f_flag.bits() & NO_EXEC != 0)
}

pub fn free_space(dir: &Path) -> u64 {
    statvfs(dir).map_or(u64::MAX, |mount| mount.f_bavail.saturating_mul(mount.f_frsize))
}

/// A path by which other processes of this user reach an open folder.
pub fn path_through(folder: &File) -> Option<PathBuf> {
    let path = Path::new("/proc/self").canonicalize().ok()?.join(format!("fd/{}", folder.as_raw_fd()));
    // Others may not look into a process that is not dumpable, which is one whose files there belong to root.
    path.symlink_metadata()
        .is_ok_and(|link| link.uid() == rustix::process::geteuid().as_raw())
        .then_some(path)
}

/// Reads into the vector's spare room, which need not be filled with zeroes first.
pub fn read_more(file: &File, bytes: &mut Vec<u8>) -> io::Result<usize> {
    Ok(retry_on_intr(|| rustix::io::read(file, spare_capacity(&mut *bytes)))?)
}

pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    file.read_exact_at(bytes, offset)
}

pub fn write_at(file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.write_all_at(bytes, offset)
}

pub fn try_lock(file: &File) -> Result<(), TryLockError> {
    flock(file, libc::LOCK_EX)
}

pub fn set_modified(file: &File, time: SystemTime) -> io::Result<()> {
    let soon = SystemTime::now() + Duration::from_secs(1);
    // With `relatime`, a read does not update an access time that is later than the modification time.
    file.set_times(FileTimes::new().set_modified(time).set_accessed(soon))
}

pub fn remove(path: &Path) -> io::Result<()> {
    std::fs::remove_file(path)
}

pub fn persist(file: NamedTempFile, path: &Path) -> Result<File, PersistError> {
    file.persist(path)
}

/// Keeps a locked file open. Where possible, forked children do not share it, so that the lock ends with this
/// process.
pub enum LockedFile {
    Unshared { _file: Unshared },
    Descriptor(File),
}

impl LockedFile {
    pub fn new(file: File) -> LockedFile {
        match Unshared::new(&file) {
            Some(_file) => LockedFile::Unshared { _file },
            None => LockedFile::Descriptor(file),
        }
    }
}

impl Drop for LockedFile {
    fn drop(&mut self) {
        // Closing is not enough if a child was forked meanwhile.
        if let LockedFile::Descriptor(file) = self {
            let _ = flock(file, libc::LOCK_UN);
        }
    }
}

/// It never waits. The standard library's locks are unsupported on Android.
fn flock(file: &File, operation: libc::c_int) -> Result<(), TryLockError> {
    // SAFETY: an open descriptor, and a plain number.
    if unsafe { libc::flock(file.as_raw_fd(), operation | libc::LOCK_NB) } == 0 {
        return Ok(());
    }
    match io::Error::last_os_error() {
        cause if cause.kind() == io::ErrorKind::WouldBlock => Err(TryLockError::WouldBlock),
        cause => Err(TryLockError::Error(cause)),
    }
}
