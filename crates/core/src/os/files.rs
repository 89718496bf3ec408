//! Files and folders. No write here can raise a signal, and no read of the cache's can block.

use std::ffi::OsString;
use std::fs::{self, File, OpenOptions};
use std::io::{self, ErrorKind, Read, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

pub(crate) use system::{can_run_code_in, count_folders_in, free_space, make_private_dirs};

pub(crate) use super::file_info::{BLOCK, FileId, FileInfo, FileKind, is_settled};
use super::system::files as system;
use super::system::signals::without_write_signals;
use crate::base::{Error, Result, check_limit};

fn unless_missing<T>(result: io::Result<T>) -> io::Result<Option<T>> {
    match result {
        Err(cause) if cause.kind() == ErrorKind::NotFound => Ok(None),
        other => other.map(Some),
    }
}

/// `None` if nothing is there.
pub(crate) fn info(path: &Path) -> io::Result<Option<FileInfo>> {
    unless_missing(system::info(path))
}

pub(crate) fn is_file(path: &Path) -> bool {
    path.is_file()
}

/// Whether nothing has this name, not even a link that leads nowhere.
pub(crate) fn is_vacant(path: &Path) -> bool {
    fs::symlink_metadata(path).is_err_and(|cause| cause.kind() == ErrorKind::NotFound)
}

/// A regular file's information, without following a link. `None` for anything else.
pub(crate) fn plain_file_info(path: &Path) -> Option<FileInfo> {
    system::link_info(path).ok().filter(|info| info.kind == FileKind::File)
}

/// Without following a link.
pub(crate) fn is_plain_folder(path: &Path) -> bool {
    system::link_info(path).is_ok_and(|info| info.kind == FileKind::Folder)
}

/// A file that is open for reading, even if it is a pipe with no writer.
pub(crate) struct OpenFile {
    pub(super) file: File,
    pub info: FileInfo,
}

impl OpenFile {
    /// `None` if nothing is there.
    pub fn open(path: &Path) -> io::Result<Option<OpenFile>> {
        let Some(file) = unless_missing(system::never_blocking(OpenOptions::new().read(true)).open(path))?
        else {
            return Ok(None);
        };
        Ok(Some(OpenFile { info: system::describe(&file)?, file }))
    }

    /// In one system call. A file that holds more than its size, as under /proc, is refused.
    pub fn read(&self) -> io::Result<Vec<u8>> {
        let size = usize::try_from(self.info.size).map_err(|_| ErrorKind::FileTooLarge)?;
        let mut bytes = Vec::new();
        bytes.try_reserve_exact(size + 1)?;
        while system::read_more(&self.file, &mut bytes)? > 0 && bytes.len() < size {}
        match bytes.len() > size {
            true => Err(io::Error::other("it holds more than its size")),
            false => Ok(bytes),
        }
    }

    pub fn read_at(&self, bytes: &mut [u8], offset: u64) -> io::Result<()> {
        system::read_at(&self.file, bytes, offset)
    }

    pub fn set_modified(&self, time: SystemTime) {
        let _ = system::set_modified(&self.file, time);
    }
}

/// Reads a user's file or pipe, refusing one of more than `limit` bytes without reading it.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let failed = |cause| Error::io("read", path, cause);
    let check = |size| check_limit(format_args!("the size of {}", path.display()), size, limit);
    // Windows says only that access is denied.
    let explain = |cause| if path.is_dir() { ErrorKind::IsADirectory.into() } else { cause };
    let file = File::open(path).map_err(explain).map_err(failed)?;
    let size = usize::try_from(file.metadata().map_err(failed)?.len()).unwrap_or(usize::MAX);
    check(size)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size + 1).map_err(|cause| failed(cause.into()))?;
    file.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(failed)?;
    check(bytes.len())?;
    Ok(bytes)
}

/// Writes a user's file. It holds its old contents or its new ones, even after a power cut.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || -> io::Result<()> {
        let existing = path.metadata().ok();
        // Renaming over /dev/stdout or a pipe would replace it.
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return fs::write(path, bytes);
        }
        // A symbolic link stays one, and its target is replaced.
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let old_mode = existing.map(|old| old.permissions());
        let mut builder = tempfile::Builder::new();
        system::make_like(&mut builder, old_mode.clone());
        let mut file = builder
            .prefix(".oclshim-")
            .tempfile_in(target.parent().unwrap_or(&target))
            .map_err(|cause| cause.kind())?;
        // The umask applies to a new file only.
        old_mode.map_or(Ok(()), |mode| file.as_file().set_permissions(mode))?;
        file.as_file_mut().write_all(bytes)?;
        file.as_file().sync_all()?;
        system::persist(file, &target)?;
        Ok(())
    };
    without_write_signals(replace).map_err(|cause| Error::io("write", path, cause))
}

/// Fails if the file exists, and leaves nothing of a write that fails.
pub(crate) fn write_new(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let mut file = File::create_new(path)?;
    without_write_signals(|| file.write_all(bytes)).inspect_err(|_| _ = fs::remove_file(path))
}

/// One write, so that lines of different processes do not mix. It never waits for a pipe's reader.
pub(crate) fn append(path: &Path, line: &str, may_create: bool) -> io::Result<()> {
    let mut file = system::never_blocking(OpenOptions::new().append(true).create(may_create)).open(path)?;
    without_write_signals(|| file.write_all(line.as_bytes()))
}

pub(crate) fn print_error(line: &str) -> io::Result<()> {
    without_write_signals(|| io::stderr().write_all(line.as_bytes()))
}

/// Reads and overwrites the start of a small file that only its owner may open.
pub(crate) struct Record(File);

impl Record {
    pub fn open(path: &Path) -> io::Result<Record> {
        system::open_private(path).map(Record)
    }

    pub fn get(&self, bytes: &mut [u8]) -> io::Result<()> {
        system::read_at(&self.0, bytes, 0)
    }

    pub fn set(&self, bytes: &[u8]) -> io::Result<()> {
        without_write_signals(|| system::write_at(&self.0, bytes, 0))
    }

    /// As [`Record::set`], and drops whatever follows.
    pub fn replace(&self, bytes: &[u8]) -> io::Result<()> {
        self.set(bytes)?;
        self.0.set_len(bytes.len() as u64)
    }
}

/// A file that is written under a temporary name, and removed unless it is put in place.
pub(crate) struct Draft(tempfile::NamedTempFile);

impl Draft {
    /// Its name is `prefix`, some random letters and `.tmp`. It is not synced: what is
    /// written this way has a checksum, which catches what a power cut loses.
    pub fn write(dir: &Path, prefix: &str, bytes: &[u8]) -> io::Result<Draft> {
        let mut file = tempfile::Builder::new().prefix(prefix).suffix(".tmp").tempfile_in(dir)?;
        without_write_signals(|| file.as_file_mut().write_all(bytes))?;
        Draft(file).modified_at(SystemTime::now())
    }

    pub fn modified_at(self, time: SystemTime) -> io::Result<Draft> {
        self.0.as_file().set_modified(time).map(|()| self)
    }

    pub fn made_public(self) -> io::Result<Draft> {
        system::make_public(self.0.path()).map(|()| self)
    }

    pub fn disk_size(&self) -> io::Result<u64> {
        Ok(system::describe(self.0.as_file())?.disk_size)
    }

    /// Fails if anything has that name.
    pub fn put_if_vacant(self, path: &Path) -> io::Result<()> {
        Ok(self.0.persist_noclobber(path).map(drop)?)
    }

    /// Replaces a file, or an empty folder.
    pub fn put_at(self, path: &Path) -> io::Result<()> {
        if let Err(blocked) = system::persist(self.0, path) {
            fs::remove_dir(path).map_err(|_| blocked.error)?;
            system::persist(blocked.file, path)?;
        }
        Ok(())
    }
}

/// A folder that is removed with all that it holds. It is named as a [`Draft`] is.
pub(crate) struct TemporaryDir(tempfile::TempDir);

impl TemporaryDir {
    pub fn new(dir: &Path, prefix: &str) -> io::Result<TemporaryDir> {
        tempfile::Builder::new().prefix(prefix).suffix(".tmp").tempdir_in(dir).map(TemporaryDir)
    }

    /// `None` if anything is there already.
    pub fn at(path: &Path) -> Option<TemporaryDir> {
        let made =
            tempfile::Builder::new().prefix(path.file_name()?).rand_bytes(0).tempdir_in(path.parent()?);
        made.ok().map(TemporaryDir)
    }

    pub fn path(&self) -> &Path {
        self.0.path()
    }
}

/// A file with no name, which collects what a child process prints.
pub(crate) struct CapturedOutput(File);

impl CapturedOutput {
    pub fn new() -> Option<CapturedOutput> {
        tempfile::tempfile().ok().map(CapturedOutput)
    }

    pub fn for_child(&self) -> Option<File> {
        self.0.try_clone().ok()
    }

    pub fn last_line(&self) -> Option<Vec<u8>> {
        let size = self.0.metadata().ok()?.len();
        let mut tail = vec![0; size.min(1024) as usize];
        system::read_at(&self.0, &mut tail, size.saturating_sub(1024)).ok()?;
        tail.rsplit(|byte| b"\r\n".contains(byte)).find(|line| !line.is_empty()).map(Vec::from)
    }
}

/// An alias for a folder that does not reveal its location. It works for as long as this value lasts.
pub(crate) struct NeutralPath {
    pub path: PathBuf,
    _folder: Option<File>,
}

impl NeutralPath {
    /// Where the system has no such path, it is the folder's own.
    pub fn to(dir: &Path) -> NeutralPath {
        let folder = File::open(dir).ok();
        NeutralPath {
            path: folder.as_ref().and_then(system::path_through).unwrap_or(dir.into()),
            _folder: folder,
        }
    }
}

/// The names in a folder; none if it is missing.
pub(crate) fn names_in(dir: &Path) -> io::Result<Vec<OsString>> {
    Ok(unless_missing(fs::read_dir(dir))?
        .into_iter()
        .flatten()
        .flatten()
        .map(|file| file.file_name())
        .collect())
}

/// The first name in a folder that `accepts` takes.
pub(crate) fn find_name_in(
    dir: &Path,
    accepts: impl FnMut(&OsString) -> bool,
) -> io::Result<Option<OsString>> {
    Ok(unless_missing(fs::read_dir(dir))?
        .into_iter()
        .flatten()
        .flatten()
        .map(|file| file.file_name())
        .find(accepts))
}

/// The names of the folders in a folder. `None` if it cannot be read.
pub(crate) fn folders_in(dir: &Path) -> Option<Vec<OsString>> {
    let folders =
        fs::read_dir(dir).ok()?.flatten().filter(|file| file.file_type().is_ok_and(|kind| kind.is_dir()));
    Some(folders.map(|folder| folder.file_name()).collect())
}

/// The size of a file, or of all files below a folder.
pub(crate) fn tree_size(path: &Path) -> u64 {
    match system::link_info(path) {
        Ok(info) if info.kind == FileKind::Folder => {
            names_in(path).unwrap_or_default().iter().map(|name| tree_size(&path.join(name))).sum()
        }
        other => other.map_or(0, |info| info.size),
    }
}

/// The disk that a file takes, or a folder with all that it holds.
pub(crate) fn tree_disk_size(path: &Path) -> u64 {
    let Ok(info) = system::link_info(path) else { return 0 };
    let names = if info.kind == FileKind::Folder { names_in(path).unwrap_or_default() } else { Vec::new() };
    info.disk_size + names.iter().map(|name| tree_disk_size(&path.join(name))).sum::<u64>()
}

/// Recreates an empty private folder, since on ext4 and others a folder never shrinks.
pub(crate) fn shrink_if_empty(dir: &Path) -> io::Result<()> {
    let is_large = system::link_info(dir).is_ok_and(|info| info.disk_size > BLOCK);
    if is_large && fs::remove_dir(dir).is_ok() { make_private_dirs(dir) } else { Ok(()) }
}

/// Lets everyone read `dir`, and the folders that have to be made above it.
pub(crate) fn make_public_dirs(dir: &Path) -> io::Result<()> {
    if let Some(parent) = dir.parent().filter(|parent| *parent != Path::new("") && !parent.exists()) {
        make_public_dirs(parent)?;
    }
    fs::create_dir_all(dir)?;
    system::make_public(dir)
}

/// A folder on the way to `path` that other users may not enter.
pub fn closed_folder_above(path: &Path) -> Option<PathBuf> {
    real_path(path)?.ancestors().find(|dir| system::is_closed_to_others(dir)).map(Into::into)
}

/// `None` if the folder has more than `limit` names. One that cannot be read has none.
pub(crate) fn names_up_to(dir: &Path, limit: usize) -> Option<Vec<OsString>> {
    let files = fs::read_dir(dir).into_iter().flatten().map_while(io::Result::ok);
    Some(files.take(limit + 1).map(|file| file.file_name()).collect::<Vec<_>>())
        .filter(|names| names.len() <= limit)
}

/// Succeeds if there is no such file.
pub(crate) fn remove(path: &Path) -> io::Result<()> {
    unless_missing(system::remove(path)).map(drop)
}

pub(crate) fn remove_tree(path: &Path) -> io::Result<()> {
    fs::remove_file(path).or_else(|_| fs::remove_dir_all(path))
}

pub(crate) fn link(existing: &Path, new: &Path) -> io::Result<()> {
    fs::hard_link(existing, new)
}

/// With no link and no `..` in it. `None` if nothing is there.
pub fn real_path(path: &Path) -> Option<PathBuf> {
    system::real_path(path).ok()
}
