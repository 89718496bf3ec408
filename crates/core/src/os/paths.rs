//! What paths mean, and where things are.

use std::ffi::{OsStr, OsString};
use std::io;
use std::path::{Component, Path, PathBuf};
use std::sync::OnceLock;

use super::{files, process, system, text};

pub(crate) const SUPERUSER: u32 = 0;

pub fn from_bytes(bytes: &[u8]) -> &Path {
    Path::new(text::os_string(bytes))
}

pub fn to_bytes(path: &Path) -> &[u8] {
    path.as_os_str().as_encoded_bytes()
}

pub fn is_separator(byte: &u8) -> bool {
    std::path::is_separator((*byte).into())
}

/// Splits `C:` or `\\server\share` from the rest. On Unix the first is always empty.
pub fn split_drive(path: &[u8]) -> (&[u8], &[u8]) {
    match from_bytes(path).components().next() {
        Some(Component::Prefix(drive)) => path.split_at(drive.as_os_str().len().min(path.len())),
        _ => (&[], path),
    }
}

/// Whether it stays inside the folder that it starts from: it is relative, and has no `..`.
pub(crate) fn stays_below(path: &Path) -> bool {
    path.components().all(|part| matches!(part, Component::Normal(_) | Component::CurDir))
}

pub fn working_dir() -> io::Result<PathBuf> {
    std::env::current_dir()
}

/// For a worker process only.
pub(crate) fn enter(dir: &Path) -> io::Result<()> {
    std::env::set_current_dir(dir)
}

/// For a worker process only. A folder that a process is in cannot be unmounted, or on Windows removed.
pub(crate) fn leave_working_dir() {
    let here = working_dir().unwrap_or("/".into());
    here.ancestors().last().map(enter);
}

/// `None` for an empty path, or if the working directory is gone.
pub fn absolute(path: impl AsRef<Path>) -> Option<PathBuf> {
    std::path::absolute(path).ok()
}

/// The paths in a variable such as `PATH`, without the empty ones.
pub fn split_list(list: &OsStr) -> impl Iterator<Item = PathBuf> {
    std::env::split_paths(list).filter(|path| !path.as_os_str().is_empty())
}

/// `None` if a path holds the separator.
pub fn join_list(paths: impl IntoIterator<Item = impl AsRef<OsStr>>) -> Option<OsString> {
    std::env::join_paths(paths).ok()
}

pub(crate) fn home() -> Option<PathBuf> {
    etcetera::home_dir().ok().filter(is_usable)
}

/// Where the user's programs keep their caches.
pub(crate) fn user_cache_dir() -> Option<PathBuf> {
    system::user_cache_dir().filter(is_usable)
}

/// After `sudo`, the superuser may have another user's home or cache folder. Gives that, if `path` is in it.
/// A folder made there would lock that user out, and that user could replace whatever it held.
pub(crate) fn borrowed_home_around(path: &Path) -> Option<PathBuf> {
    let is_borrowed = |dir: &PathBuf| {
        let nearest = || dir.ancestors().find_map(|dir| files::info(dir).ok().flatten());
        path.starts_with(dir) && nearest().is_some_and(|info| info.owner != SUPERUSER)
    };
    (process::user() == SUPERUSER).then_some(())?;
    home().filter(is_borrowed).or_else(|| user_cache_dir().filter(is_borrowed))
}

/// A relative home would leave a cache in every working directory.
fn is_usable(dir: &impl AsRef<Path>) -> bool {
    dir.as_ref().is_absolute() && !process::is_privileged()
}

/// A relative path with `/` between its parts, so that it means the same on another system.
pub(crate) fn portable(path: &Path) -> PathBuf {
    let slashed =
        || Vec::from_iter(to_bytes(path).iter().map(|byte| if is_separator(byte) { b'/' } else { *byte }));
    if path.is_relative() { from_bytes(&slashed()).into() } else { path.into() }
}

pub(crate) fn temporary_dir() -> PathBuf {
    std::env::temp_dir()
}

static EXECUTABLE: OnceLock<PathBuf> = OnceLock::new();

/// For a process that reads the settings on behalf of another executable.
pub fn stand_for_executable(file: PathBuf) {
    let _ = EXECUTABLE.set(file);
}

/// The folder of the program that this process runs, or stands for.
pub(crate) fn executable_dir() -> Option<PathBuf> {
    Some(EXECUTABLE.get().cloned().or_else(|| std::env::current_exe().ok())?.parent()?.into())
}
