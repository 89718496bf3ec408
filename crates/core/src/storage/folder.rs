//! A cache folder.
//!
//! ```text
//! CACHEDIR.TAG                 or inside entries/, if the user has files of their own here
//! entries/<key>.entry          read without a lock; replaced only by renaming
//! history/<name>.history       what was built and evicted lately, to explain misses; written in place, under its own lock
//! work/<key>.lock              held by whoever is building that key, or using temporary files named after it
//! work/<key>.<random>.tmp      a temporary file or folder, which is a leftover once its lock is free
//! work/<name>.owner            who holds the lock of that name, on a file system with no `flock`
//! work/oclshim.total           a running total, so that a store need not list the entries
//! pending/                     stores that are left to a worker
//! ```

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Instant;

use cl_sys::CL_INVALID_OPERATION;

use crate::base::status::OCLSHIM_ERROR_INVALID_SETTING;
use crate::base::{Error, Result};
use crate::model::{Key, from_hex, hex};
use crate::os::files::{FileInfo, FileKind};
use crate::os::paths::{self, SUPERUSER};
use crate::os::{FileLock, files, process};
use crate::settings::{Mode, Settings};

/// Named so that it cannot be a file of the user's.
pub(super) const TOTAL_NAME: &str = "oclshim.total";
const TAG_NAME: &str = "CACHEDIR.TAG";
const TAG: &str =
    "Signature: 8a477f597d28d172789f06886806bc55\n# A cache made by oclshim. It is safe to delete.\n";
const EXPORT_REMEDY: &str =
    "have its owner run `oclshim cache export DIR`, and name DIR in OCLSHIM_CACHE_PATH";

pub struct Folder {
    pub(super) root: PathBuf,
    /// Whose files may be run, besides the superuser's.
    owner: u32,
    is_shipped: bool,
}

impl Folder {
    /// The user's own cache, if it exists.
    pub fn open(root: &Path) -> Result<Option<Folder>> {
        if let Some(home) = paths::borrowed_home_around(root) {
            let message = format!(
                "{} belongs to another user, so the superuser keeps no cache in it; use `sudo -H`, or set OCLSHIM_CACHE_DIR to a folder outside it",
                home.display()
            );
            return Err(Error::new(OCLSHIM_ERROR_INVALID_SETTING, message));
        }
        Folder::open_trusting(root, Some(process::user()))
    }

    /// A cache that the user has chosen to run code from, whoever installed it.
    pub fn open_shipped(root: &Path) -> Result<Option<Folder>> {
        Folder::open_trusting(root, None)
    }

    /// With no `user`, it trusts the folder's owner.
    fn open_trusting(root: &Path, user: Option<u32>) -> Result<Option<Folder>> {
        let refuse = if user.is_some() { unusable } else { unreadable };
        let Some(info) = files::info(root).map_err(|cause| refuse("use", root, cause))? else {
            return Ok(None);
        };
        if info.kind != FileKind::Folder {
            return Err(refuse("use", root, ErrorKind::NotADirectory.into()));
        }
        let folder =
            Folder { root: root.into(), owner: user.unwrap_or(info.owner), is_shipped: user.is_none() };
        folder.check_trust(root, &info)?;
        let entries = folder.entries();
        let inside = files::info(&entries).map_err(|cause| folder.cannot_read(&entries, cause))?;
        inside.map_or(Ok(()), |info| folder.check_trust(&entries, &info))?;
        Ok(Some(folder))
    }

    /// The user's own cache, made if need be, and ready for writing.
    pub fn create(settings: &Settings) -> Result<Folder> {
        if settings.mode != Mode::On {
            let message =
                format!("OCLSHIM_CACHE is {}, so the cache's folder was left alone", settings.mode.name());
            return Err(Error::new(CL_INVALID_OPERATION, message));
        }
        let root = settings.dir()?;
        let folder = match Folder::open(root)? {
            Some(folder) => folder,
            None => {
                files::make_private_dirs(root).map_err(|cause| unusable("create", root, cause))?;
                Folder::open(root)?.ok_or_else(|| unusable("create", root, ErrorKind::NotFound.into()))?
            }
        };
        [folder.entries(), folder.work()].iter().try_for_each(|dir| folder.make_inner(dir))?;
        folder.tag();
        Ok(folder)
    }

    pub(super) fn make_inner(&self, dir: &Path) -> Result<()> {
        files::make_private_dirs(dir).map_err(|cause| unusable("create", dir, cause))?;
        files::info(dir)
            .map_err(|cause| unusable("use", dir, cause))?
            .map_or(Ok(()), |info| self.check_trust(dir, &info))
    }

    /// The tag keeps a folder out of backups, so it goes on the widest one that holds nothing of the user's.
    fn tag(&self) {
        let is_tagged =
            |dir: &Path| matches!(files::info(&dir.join(TAG_NAME)), Ok(Some(tag)) if tag.size > 0);
        if is_tagged(&self.root) || is_tagged(&self.entries()) || !holds_only_ours(&self.entries()) {
            return;
        }
        let root_is_ours = holds_only_ours(&self.root) && holds_only_ours(&self.work());
        let path = if root_is_ours { self.root.clone() } else { self.entries() }.join(TAG_NAME);
        // A full disk may have left an empty one.
        let _ = files::remove(&path).and_then(|()| files::write_new(&path, TAG.as_bytes()));
    }

    /// Entries are executable code, so nobody else may be able to write them.
    pub(super) fn check_trust(&self, path: &Path, info: &FileInfo) -> Result<()> {
        let fault = if ![self.owner, SUPERUSER].contains(&info.owner) {
            "belongs to another user"
        } else if info.others_can_write {
            "can be written by other users"
        } else {
            return Ok(());
        };
        let remedy = if self.is_shipped {
            "give the whole cache one owner and run `chmod -R go-w` on it, or take it out of OCLSHIM_CACHE_PATH".into()
        } else if path != self.root {
            "remove it, or set OCLSHIM_CACHE_DIR to a new folder".into()
        } else if info.others_can_write {
            let inside = path.join(format!("oclshim-{}", self.owner));
            format!(
                "oclshim makes a private folder inside it if you set OCLSHIM_CACHE_DIR={}",
                inside.display()
            )
        } else {
            format!("set OCLSHIM_CACHE_DIR to a folder of your own; if you trust this one, {EXPORT_REMEDY}")
        };
        Err(Error::new(OCLSHIM_ERROR_INVALID_SETTING, format!("{} {fault}; {remedy}", path.display())))
    }

    pub(super) fn entries(&self) -> PathBuf {
        self.root.join("entries")
    }

    pub(super) fn histories(&self) -> PathBuf {
        self.root.join("history")
    }

    pub(super) fn work(&self) -> PathBuf {
        self.root.join("work")
    }

    pub(super) fn pending(&self) -> PathBuf {
        self.root.join("pending")
    }

    pub(super) fn entry_path(&self, key: &Key) -> PathBuf {
        self.entries().join(hex(key) + ".entry")
    }

    pub(super) fn cannot_read(&self, path: &Path, cause: io::Error) -> Error {
        if self.is_shipped {
            return unreadable("read", path, cause);
        }
        let may_be_filled_by_root = cause.kind() == ErrorKind::PermissionDenied;
        let mut error = unusable("read", path, cause);
        if may_be_filled_by_root {
            error.message += &format!("; if another user filled this one, {EXPORT_REMEDY}");
        }
        error
    }

    pub(super) fn cannot_write(&self, cause: io::Error) -> Error {
        unusable("write in", &self.root, cause)
    }

    /// `None` if someone else still has it at `deadline`.
    pub fn lock(&self, key: &Key, deadline: Instant) -> Result<Option<FileLock>> {
        FileLock::take(self.work().join(hex(key) + ".lock"), deadline)
            .map_err(|cause| self.cannot_write(cause))
    }
}

/// As [`Error::io`], with what to do about it.
fn unusable(verb: &str, path: &Path, cause: io::Error) -> Error {
    let remedy = match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => {
            "; make room, lower OCLSHIM_CACHE_SIZE, or set OCLSHIM_CACHE_DIR to a folder on another disk"
        }
        ErrorKind::FileTooLarge => "; raise the limit on the size of files (`ulimit -f`)",
        _ => "; set OCLSHIM_CACHE_DIR to a folder that this user can write",
    };
    let mut error = Error::io(verb, path, cause);
    error.message += remedy;
    error
}

/// As [`Error::io`], for a cache of someone else's.
fn unreadable(verb: &str, path: &Path, cause: io::Error) -> Error {
    let is_private = cause.kind() == ErrorKind::PermissionDenied;
    let mut error = Error::io(verb, path, cause);
    if is_private {
        error.message += &format!("; a cache is private, so {EXPORT_REMEDY}");
    }
    error
}

pub(super) fn holds_only_ours(dir: &Path) -> bool {
    let is_ours = |name: &OsStr| {
        [TAG_NAME, TOTAL_NAME, "entries", "history", "pending", "work"].iter().any(|own| name == *own)
            || split_key(name).is_some()
    };
    files::names_in(dir).is_ok_and(|names| names.iter().all(|name| is_ours(name)))
}

/// Our files' names start with a key. Nothing else is ever removed.
pub(super) fn split_key(name: &OsStr) -> Option<(Key, &str)> {
    let (digits, rest) = name.to_str()?.split_at_checked(64)?;
    Some((from_hex(digits)?, rest))
}
