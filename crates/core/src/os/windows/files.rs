//! Identities and locks of files, and how to replace one that somebody has open.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions, Permissions, TryLockError};
use std::io::{self, ErrorKind, Seek, SeekFrom, Write};
use std::mem::offset_of;
use std::os::windows::fs::{FileExt, OpenOptionsExt};
use std::os::windows::io::AsRawHandle;
use std::path::{Component, Path, PathBuf, Prefix};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, SystemTime, UNIX_EPOCH};

use tempfile::{Builder, NamedTempFile, PersistError};
use windows_sys::Win32::Foundation::{ERROR_LOCK_VIOLATION, ERROR_SHARING_VIOLATION};
use windows_sys::Win32::Storage::FileSystem::*;
use windows_sys::Win32::System::IO::OVERLAPPED;

use super::{access, check, own, wide};
use crate::os::file_info::{BLOCK, FileInfo, FileKind};

/// The form in which the system takes a path of any length.
fn long(path: &Path) -> io::Result<Vec<u16>> {
    let path = std::path::absolute(path)?;
    let (start, skipped) = match prefix_of(&path) {
        Some(Prefix::Disk(_)) => (r"\\?\", 0),
        Some(Prefix::UNC(..)) => (r"\\?\UNC", 1),
        _ => ("", 0),
    };
    Ok(start.encode_utf16().chain(wide(path).into_iter().skip(skipped)).collect())
}

fn prefix_of(path: &Path) -> Option<Prefix<'_>> {
    match path.components().next()? {
        Component::Prefix(prefix) => Some(prefix.kind()),
        _ => None,
    }
}

/// In the form that people write, and that other programs take: without `\\?\`.
pub fn real_path(path: &Path) -> io::Result<PathBuf> {
    let path = path.canonicalize()?;
    Ok(match (prefix_of(&path), path.to_str()) {
        (Some(Prefix::VerbatimDisk(_)), Some(text)) => text[r"\\?\".len()..].into(),
        (Some(Prefix::VerbatimUNC(..)), Some(text)) => format!(r"\{}", &text[r"\\?\UNC".len()..]).into(),
        _ => path,
    })
}

pub fn info(path: &Path) -> io::Result<FileInfo> {
    describe(&open_to_ask(path, 0)?)
}

pub fn link_info(path: &Path) -> io::Result<FileInfo> {
    describe(&open_to_ask(path, FILE_FLAG_OPEN_REPARSE_POINT)?)
}

/// Opens a file only to query it, which neither blocks other processes nor is blocked by them.
fn open_to_ask(path: &Path, flags: u32) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.access_mode(READ_CONTROL | FILE_READ_ATTRIBUTES).custom_flags(FILE_FLAG_BACKUP_SEMANTICS | flags);
    // No file can have a name with a quote in it, say, so none is there.
    options.open(path).map_err(|cause| match cause.kind() {
        ErrorKind::InvalidFilename => ErrorKind::NotFound.into(),
        _ => cause,
    })
}

/// # Safety
/// `Record` is the one that belongs to `class`.
unsafe fn ask<Record: Default>(file: &File, class: FILE_INFO_BY_HANDLE_CLASS) -> io::Result<Record> {
    let (mut record, size) = (Record::default(), size_of::<Record>() as u32);
    // SAFETY: by the contract above.
    check(unsafe {
        GetFileInformationByHandleEx(file.as_raw_handle(), class, (&raw mut record).cast(), size)
    })?;
    Ok(record)
}

/// Only a listing would tell.
pub fn count_folders_in(_dir: &Path) -> Option<usize> {
    None
}

pub fn describe(file: &File) -> io::Result<FileInfo> {
    let (owner, others_can_write) = access::of(file);
    let (modified, changed) = (UNIX_EPOCH, UNIX_EPOCH);
    let other = FileInfo {
        kind: FileKind::Other,
        size: 0,
        disk_size: 0,
        id: (0, 0),
        modified,
        changed,
        owner,
        others_can_write,
    };
    // SAFETY: the handle is open.
    if unsafe { GetFileType(file.as_raw_handle()) } != FILE_TYPE_DISK {
        return Ok(other);
    }
    let metadata = file.metadata()?;
    // SAFETY: the record is that of the class.
    let times: FILE_BASIC_INFO = unsafe { ask(file, FileBasicInfo) }?;
    Ok(FileInfo {
        kind: match metadata.file_type() {
            kind if kind.is_file() => FileKind::File,
            kind if kind.is_dir() => FileKind::Folder,
            _ => FileKind::Other,
        },
        size: metadata.len(),
        disk_size: metadata.len().max(1).next_multiple_of(BLOCK),
        id: id_of(file)?,
        modified: metadata.modified()?,
        changed: match times.ChangeTime {
            // FAT keeps no time of change, and no time of a folder's shows that it has gained a name.
            0 if metadata.is_dir() => SystemTime::now(),
            0 => time_of(times.LastWriteTime),
            ticks => time_of(ticks),
        },
        ..other
    })
}

/// From tenths of a microsecond since 1601.
fn time_of(ticks: i64) -> SystemTime {
    const TICKS_BEFORE_1970: i64 = 116_444_736_000_000_000;
    let ticks = ticks.saturating_sub(TICKS_BEFORE_1970).max(0) as u64;
    UNIX_EPOCH + Duration::new(ticks / 10_000_000, (ticks % 10_000_000) as u32 * 100)
}

/// ReFS needs the 128-bit form, which FAT and some servers lack.
fn id_of(file: &File) -> io::Result<(u64, u64)> {
    // SAFETY: the record is that of the class.
    if let Ok(wide) = unsafe { ask::<FILE_ID_INFO>(file, FileIdInfo) } {
        let id = u128::from_le_bytes(wide.FileId.Identifier);
        return Ok((wide.VolumeSerialNumber ^ (id >> 64) as u64, id as u64));
    }
    let mut narrow = BY_HANDLE_FILE_INFORMATION::default();
    // SAFETY: the handle is open, and the record is the call's.
    check(unsafe { GetFileInformationByHandle(file.as_raw_handle(), &mut narrow) })?;
    let index = u64::from(narrow.nFileIndexHigh) << 32 | u64::from(narrow.nFileIndexLow);
    Ok((narrow.dwVolumeSerialNumber.into(), index))
}

/// A new file takes its rights from its folder.
pub fn make_like(_: &mut Builder, _old: Option<Permissions>) {}

/// Opening never waits here. The flag lets a folder be opened too, as on Unix.
pub fn never_blocking(options: &mut OpenOptions) -> &mut OpenOptions {
    options.custom_flags(FILE_FLAG_BACKUP_SEMANTICS)
}

/// It is as private as its folder.
pub fn open_private(path: &Path) -> io::Result<File> {
    let mut options = OpenOptions::new();
    options.read(true).write(true).create(true).custom_flags(FILE_FLAG_OPEN_REPARSE_POINT);
    patiently(|| options.open(path))
}

pub fn make_private_dirs(path: &Path) -> io::Result<()> {
    let made = access::make_private_dir(&long(path)?).or_else(|cause| match path.parent() {
        Some(parent) if cause.kind() == ErrorKind::NotFound && parent != Path::new("") => {
            make_private_dirs(parent)?;
            access::make_private_dir(&long(path)?)
        }
        _ => Err(cause),
    });
    made.or_else(|cause| if path.is_dir() { Ok(()) } else { Err(cause) })
}

/// A new file or folder has the rights of the folder that it is in, which is the user's choice.
pub fn make_public(_: &Path) -> io::Result<()> {
    Ok(())
}

pub fn is_closed_to_others(_: &Path) -> bool {
    false
}

/// Reads into the vector's spare room.
pub fn read_more(file: &File, bytes: &mut Vec<u8>) -> io::Result<usize> {
    let (mut size, room) = (0, bytes.spare_capacity_mut());
    let most = u32::try_from(room.len()).unwrap_or(u32::MAX);
    // SAFETY: the call fills `size` bytes of the room.
    unsafe {
        check(ReadFile(
            file.as_raw_handle(),
            room.as_mut_ptr().cast(),
            most,
            &mut size,
            std::ptr::null_mut(),
        ))?;
        bytes.set_len(bytes.len() + size as usize);
    }
    Ok(size as usize)
}

/// In one call, since threads that share the file also share its position.
pub fn read_at(file: &File, bytes: &mut [u8], offset: u64) -> io::Result<()> {
    let is_whole = file.seek_read(bytes, offset)? == bytes.len();
    if is_whole { Ok(()) } else { Err(ErrorKind::UnexpectedEof.into()) }
}

pub fn write_at(mut file: &File, bytes: &[u8], offset: u64) -> io::Result<()> {
    file.seek(SeekFrom::Start(offset))?;
    file.write_all(bytes)
}

/// A file that was opened for reading lacks the right to do so.
pub fn set_modified(file: &File, time: SystemTime) -> io::Result<()> {
    let shared = FILE_SHARE_READ | FILE_SHARE_WRITE | FILE_SHARE_DELETE;
    // SAFETY: the handle is open, and the call makes a new one.
    let again = unsafe { own(ReOpenFile(file.as_raw_handle(), FILE_WRITE_ATTRIBUTES, shared, 0)) }?;
    File::from(again).set_modified(time)
}

fn is_in_use(cause: &io::Error) -> bool {
    cause.raw_os_error() == Some(ERROR_SHARING_VIOLATION as i32)
}

/// A virus scanner or an indexer opens a new file for a moment, and lets nobody move it meanwhile.
fn patiently<T>(attempt: impl Fn() -> io::Result<T>) -> io::Result<T> {
    for milliseconds in [1, 4, 15, 30, 50] {
        match attempt() {
            Err(cause) if is_in_use(&cause) => {}
            settled => return settled,
        }
        std::thread::sleep(Duration::from_millis(milliseconds));
    }
    attempt()
}

/// On all but the newest NTFS, a removed file keeps its name while anyone has it open, and that
/// name can be neither opened nor used again. So it is given another, which goes with it.
pub fn remove(path: &Path) -> io::Result<()> {
    static COUNT: AtomicU32 = AtomicU32::new(0);
    let mut options = OpenOptions::new();
    options.access_mode(DELETE).custom_flags(FILE_FLAG_DELETE_ON_CLOSE | FILE_FLAG_OPEN_REPARSE_POINT);
    let doomed = match patiently(|| options.open(path)) {
        // A read-only file or a link to a folder, which the standard library knows how to remove.
        Err(cause) if cause.kind() == ErrorKind::PermissionDenied => return fs::remove_file(path),
        opened => opened?,
    };
    let mut aside = OsString::from(path);
    aside.push(format!(".{}-{}.gone", std::process::id(), COUNT.fetch_add(1, Relaxed)));
    let _ = rename_open(&doomed, aside.as_ref());
    Ok(())
}

/// By its handle, since its name may be another file's by now.
fn rename_open(file: &File, to: &Path) -> io::Result<()> {
    let name = long(to)?;
    let size = size_of::<FILE_RENAME_INFO>() + size_of_val(&*name);
    let mut buffer = vec![0u64; size.div_ceil(8)];
    let record = buffer.as_mut_ptr().cast::<FILE_RENAME_INFO>();
    // SAFETY: the buffer is zeroed and aligned, and has room for the record with the name at its end.
    unsafe {
        (*record).FileNameLength = size_of_val(&name[1..]) as u32;
        let end = record.byte_add(offset_of!(FILE_RENAME_INFO, FileName));
        end.cast::<u16>().copy_from_nonoverlapping(name.as_ptr(), name.len());
        check(SetFileInformationByHandle(file.as_raw_handle(), FileRenameInfo, record.cast(), size as u32))
    }
}

/// Where a file that is open cannot be replaced in one step, it is removed first.
pub fn persist(mut file: NamedTempFile, path: &Path) -> Result<File, PersistError> {
    let from = file.path();
    let rename = || patiently(|| fs::rename(from, path));
    let is_writable_file =
        || path.symlink_metadata().is_ok_and(|old| old.is_file() && !old.permissions().readonly());
    let put = || {
        // It was marked as temporary, which tells the system not to write it to the disk.
        // SAFETY: the name ends in a NUL.
        check(unsafe { SetFileAttributesW(long(from)?.as_ptr(), FILE_ATTRIBUTE_ARCHIVE) })?;
        rename().or_else(|cause| match cause.kind() {
            ErrorKind::PermissionDenied if is_writable_file() => remove(path).and_then(|()| rename()),
            _ => Err(cause),
        })
    };
    if let Err(error) = put() {
        return Err(PersistError { error, file });
    }
    file.disable_cleanup(true);
    Ok(file.into_file())
}

/// A lock here keeps others from reading and writing what it covers, so ours is on a byte that no file has.
const LOCKED_BYTE_HIGH: u32 = 1 << 30;

pub fn try_lock(file: &File) -> Result<(), TryLockError> {
    let (mut place, how) = (OVERLAPPED::default(), LOCKFILE_EXCLUSIVE_LOCK | LOCKFILE_FAIL_IMMEDIATELY);
    place.Anonymous.Anonymous.OffsetHigh = LOCKED_BYTE_HIGH;
    // SAFETY: the handle is open, and the call does not wait.
    check(unsafe { LockFileEx(file.as_raw_handle(), how, 0, 1, 0, &mut place) }).map_err(|cause| {
        let is_busy = cause.raw_os_error() == Some(ERROR_LOCK_VIOLATION as i32);
        if is_busy { TryLockError::WouldBlock } else { TryLockError::Error(cause) }
    })
}

/// Keeps a locked file open. No child inherits it, so the lock ends with this process.
pub struct LockedFile(File);

impl LockedFile {
    pub fn new(file: File) -> LockedFile {
        LockedFile(file)
    }
}

impl Drop for LockedFile {
    /// Closing would free the lock too, but only when the system gets round to it.
    fn drop(&mut self) {
        // SAFETY: the handle is open.
        unsafe { UnlockFile(self.0.as_raw_handle(), 0, LOCKED_BYTE_HIGH, 1, 0) };
    }
}

pub const APPLICATIONS_CLOSE_ALL_FILES: bool = false;

pub fn can_run_code_in(_: &Path) -> bool {
    true
}

pub fn free_space(dir: &Path) -> u64 {
    let (mut free, none) = (u64::MAX, std::ptr::null_mut());
    // SAFETY: the name ends in a NUL, and the call fills in at most the one number.
    unsafe { GetDiskFreeSpaceExW(super::wide(dir).as_ptr(), &mut free, none, none) };
    free
}

/// Windows has no path that leads through a handle.
pub fn path_through(_: &File) -> Option<PathBuf> {
    None
}
