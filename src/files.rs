//! Bounded reads and atomic writes of whole files.

use std::fs::{File, Permissions};
use std::io::{self, Read, Write};
use std::os::unix::fs::PermissionsExt;
use std::path::Path;

use crate::error::{Error, Result, check_limit};

/// Reads a file, refusing one of more than `limit` bytes without reading it.
pub fn read(path: &Path, limit: usize) -> Result<Vec<u8>> {
    let failed = |cause| Error::io("read", path, cause);
    let file = File::open(path).map_err(failed)?;
    let size = file.metadata().map_err(failed)?.len();
    read_open(&file, path, size, limit)
}

/// As [`read`], for a file that is open already and claims to hold `size` bytes.
pub fn read_open(file: &File, path: &Path, size: u64, limit: usize) -> Result<Vec<u8>> {
    let check = |size| check_limit(format_args!("the size of {}", path.display()), size, limit);
    let size = usize::try_from(size).unwrap_or(usize::MAX);
    check(size)?;
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size + 1).map_err(|cause| Error::io("read", path, cause.into()))?;
    file.take(limit as u64 + 1).read_to_end(&mut bytes).map_err(|cause| Error::io("read", path, cause))?;
    check(bytes.len())?;
    Ok(bytes)
}

/// In one system call, for a file whose size is checked already and never changes.
pub fn read_exactly(mut file: &File, path: &Path, size: usize) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    bytes.try_reserve_exact(size).map_err(|cause| Error::io("read", path, cause.into()))?;
    bytes.resize(size, 0);
    file.read_exact(&mut bytes).map_err(|cause| Error::io("read", path, cause))?;
    Ok(bytes)
}

/// Writes a user's file. It holds its old contents or its new ones, even after a power cut.
pub fn write(path: &Path, bytes: &[u8]) -> Result<()> {
    let replace = || -> io::Result<()> {
        let existing = path.metadata().ok();
        // Renaming over /dev/stdout or a pipe would replace it.
        if existing.as_ref().is_some_and(|existing| !existing.is_file()) {
            return std::fs::write(path, bytes);
        }
        // A symbolic link stays one, and its target is replaced.
        let target = path.canonicalize().or_else(|_| std::path::absolute(path))?;
        let old_mode = existing.map(|old| old.permissions());
        let mut file = tempfile::Builder::new()
            .prefix(".oclshim-")
            .permissions(old_mode.clone().unwrap_or(Permissions::from_mode(0o666)))
            .tempfile_in(target.parent().unwrap_or(&target))
            .map_err(|cause| cause.kind())?;
        // The umask applies to a new file only.
        old_mode.map_or(Ok(()), |mode| file.as_file().set_permissions(mode))?;
        file.as_file_mut().write_all(bytes)?;
        file.as_file().sync_all()?;
        file.persist(&target)?;
        Ok(())
    };
    replace().map_err(|cause| Error::io("write", path, cause))
}
