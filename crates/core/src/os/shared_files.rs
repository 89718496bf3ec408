//! Files in a folder that several users and machines write. No file is locked, or changed in place.

use std::fs;
use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::files::OpenFile;
use super::system::sharing;

pub fn read(path: &Path, limit: usize) -> io::Result<Vec<u8>> {
    let opened = match OpenFile::open(path)? {
        // An NFS client remembers for a minute that a name was missing, unless its folder is opened again.
        None => path
            .ancestors()
            .skip(1)
            .take(2)
            .find(|dir| fs::read_dir(dir).is_ok())
            .map_or(Ok(None), |_| OpenFile::open(path))?,
        found => found,
    };
    let file = opened.ok_or(ErrorKind::NotFound)?;
    if file.info.size > limit as u64 { Err(ErrorKind::FileTooLarge.into()) } else { file.read() }
}

/// Writes a file in a subfolder of `root`, whole or not at all. Whoever may read or write `root` may read
/// or replace it, whatever this user's umask and group. Gives false if it exists and `replaces` is false.
pub fn write(root: &Path, path: &Path, bytes: &[u8], replaces: bool) -> io::Result<bool> {
    let dir = path.parent().unwrap_or(root);
    if !dir.is_dir() {
        make_subfolder(root, dir)?;
    }
    let mut draft = drafts().tempfile_in(dir).map_err(|cause| cause.kind())?;
    sharing::share_file(draft.as_file(), root)?;
    draft.as_file_mut().write_all(bytes)?;
    if replaces {
        // NFS reports a full disk only now.
        draft.as_file().sync_data()?;
        return super::system::files::persist(draft, path).map(|_| true).map_err(Into::into);
    }
    match draft.into_temp_path().persist_noclobber(path) {
        Err(failure) if failure.error.kind() == ErrorKind::AlreadyExists => Ok(false),
        result => result.map(|()| true).map_err(Into::into),
    }
}

fn drafts() -> tempfile::Builder<'static, 'static> {
    let mut builder = tempfile::Builder::new();
    builder.prefix(".oclshim-");
    builder
}

/// It is made under a temporary name and then renamed, so that no other user finds it without its permissions.
fn make_subfolder(root: &Path, dir: &Path) -> io::Result<()> {
    fs::create_dir(root).or_else(|cause| if root.exists() { Ok(()) } else { Err(cause) })?;
    let draft = drafts().tempdir_in(root).map_err(|cause| cause.kind())?;
    sharing::share_folder(draft.path(), root)?;
    fs::rename(draft.path(), dir).or_else(|cause| if dir.is_dir() { Ok(()) } else { Err(cause) })
}
