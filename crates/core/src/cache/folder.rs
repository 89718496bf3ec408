//! A cache folder.
//!
//! ```text
//! CACHEDIR.TAG                 or inside entries/, if the user has files of their own here
//! entries/<key>.entry          read without a lock; replaced only by renaming
//! work/<key>.lock              held by whoever is building that key
//! work/<key>.<random>.tmp      theirs, and stray once the lock is free
//! work/oclshim.total           a running total, so that a store need not list the entries
//! ```

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::Instant;

use super::borrowed_home::{SUPERUSER, check_home_is_not_borrowed};
use super::eviction::TOTAL_NAME;
use super::tier::{Bytes, Tier};
use crate::base::limits::MAX_BLOB_SIZE;
use crate::base::status::{OCLSHIM_ERROR_INVALID_SETTING, OCLSHIM_ERROR_LIMIT_EXCEEDED};
use crate::base::{Error, Result};
use crate::format::entry;
use crate::model::{Key, from_hex, hex};
use crate::os::files::{Draft, FileInfo, FileKind, OpenFile, TemporaryDir};
use crate::os::{FileLock, files, process};

const TAG_NAME: &str = "CACHEDIR.TAG";
const TAG: &str =
    "Signature: 8a477f597d28d172789f06886806bc55\n# A cache made by oclshim. It is safe to delete.\n";

pub struct Folder {
    pub(super) root: PathBuf,
    /// Whose files may be run, besides the superuser's.
    owner: u32,
    is_shipped: bool,
    /// The most bytes that a store may leave in it.
    size_limit: u64,
    /// Whether reading an entry makes it the most recently used.
    marks_use: bool,
}

impl Folder {
    /// The user's own cache, if it exists.
    pub fn open(root: &Path) -> Result<Option<Folder>> {
        let user = process::user();
        if user == SUPERUSER {
            check_home_is_not_borrowed(root)?;
        }
        Folder::open_trusting(root, Some(user))
    }

    /// A cache that the user has chosen to run code from, whoever installed it.
    pub fn open_shipped(root: &Path) -> Result<Option<Folder>> {
        Folder::open_trusting(root, None)
    }

    /// With no `user`, it trusts the folder's owner.
    fn open_trusting(root: &Path, user: Option<u32>) -> Result<Option<Folder>> {
        let refuse = if user.is_some() { unusable } else { Error::io };
        let inspect = |path: &Path| files::info(path).map_err(|cause| refuse("use", path, cause));
        let Some(info) = inspect(root)? else { return Ok(None) };
        if info.kind != FileKind::Folder {
            return Err(refuse("use", root, ErrorKind::NotADirectory.into()));
        }
        let folder = Folder {
            root: root.into(),
            owner: user.unwrap_or(info.owner),
            is_shipped: user.is_none(),
            size_limit: 0,
            marks_use: false,
        };
        folder.check_trust(root, &info)?;
        let entries = folder.entries();
        inspect(&entries)?.map_or(Ok(()), |info| folder.check_trust(&entries, &info))?;
        Ok(Some(folder))
    }

    /// The user's own cache, made if need be, and ready for writing.
    pub fn create(root: &Path, size_limit: u64) -> Result<Folder> {
        let folder = match Folder::open(root)? {
            Some(folder) => folder,
            None => {
                files::make_private_dirs(root).map_err(|cause| unusable("create", root, cause))?;
                Folder::open(root)?.ok_or_else(|| unusable("create", root, ErrorKind::NotFound.into()))?
            }
        };
        [folder.entries(), folder.work()].iter().try_for_each(|dir| folder.make_inner(dir))?;
        folder.tag();
        Ok(Folder { size_limit, ..folder })
    }

    pub(super) fn make_inner(&self, dir: &Path) -> Result<()> {
        files::make_private_dirs(dir).map_err(|cause| unusable("create", dir, cause))?;
        files::info(dir)
            .map_err(|cause| unusable("use", dir, cause))?
            .map_or(Ok(()), |info| self.check_trust(dir, &info))
    }

    pub fn marking_use(self, marks_use: bool) -> Folder {
        Folder { marks_use, ..self }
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
    fn check_trust(&self, path: &Path, info: &FileInfo) -> Result<()> {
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
            "set OCLSHIM_CACHE_DIR to a folder of your own, and name this one in OCLSHIM_CACHE_PATH if you trust it".into()
        };
        Err(Error::new(OCLSHIM_ERROR_INVALID_SETTING, format!("{} {fault}; {remedy}", path.display())))
    }

    pub(super) fn entries(&self) -> PathBuf {
        self.root.join("entries")
    }

    pub(super) fn work(&self) -> PathBuf {
        self.root.join("work")
    }

    pub(super) fn entry_path(&self, key: &Key) -> PathBuf {
        self.entries().join(hex(key) + ".entry")
    }

    pub(super) fn cannot_write(&self, cause: io::Error) -> Error {
        unusable("write in", &self.root, cause)
    }

    /// `None` if someone else still has it at `deadline`.
    pub fn lock(&self, key: &Key, deadline: Instant) -> Result<Option<FileLock>> {
        FileLock::take(self.work().join(hex(key) + ".lock"), deadline)
            .map_err(|cause| self.cannot_write(cause))
    }

    /// A folder for temporary files, which is swept if this process dies.
    pub fn scratch(&self) -> Result<Scratch> {
        let key = blake3::hash(format!("{} {:?}", process::id(), Instant::now()).as_bytes()).into();
        // A sweep can take a lock between its making and its taking.
        let Some(_lock) = self.lock(&key, Instant::now())? else { return self.scratch() };
        let dir =
            TemporaryDir::new(&self.work(), &(hex(&key) + ".")).map_err(|cause| self.cannot_write(cause))?;
        Ok(Scratch { dir, _lock })
    }

    pub fn remove(&self, key: &Key) -> Result<()> {
        let path = self.entry_path(key);
        files::remove(&path).map_err(|cause| Error::io("remove", &path, cause))
    }

    /// Removes what killed builders left behind. The caller holds the lock of `held`.
    pub(super) fn sweep(&self, held: Option<&Key>) {
        for name in files::names_in(&self.work()).unwrap_or_default() {
            let Some((key, rest)) = split_key(&name) else { continue };
            let (path, is_temporary) = (self.work().join(&name), rest.ends_with(".tmp"));
            if !is_temporary && rest != ".lock" {
                continue;
            }
            // Dropping the lock removes its file.
            let lock = (held != Some(&key)).then(|| self.lock(&key, Instant::now()));
            if is_temporary && matches!(lock, None | Some(Ok(Some(_)))) {
                let _ = files::remove_tree(&path);
            }
        }
    }
}

impl Tier for Folder {
    fn get(&self, key: &Key) -> Result<Option<Bytes>> {
        let path = self.entry_path(key);
        let failed = |cause| Error::io("read", &path, cause);
        let Some(file) = OpenFile::open(&path).map_err(failed)? else { return Ok(None) };
        self.check_trust(&path, &file.info)?;
        if file.info.kind != FileKind::File || file.info.size > MAX_BLOB_SIZE as u64 {
            return Err(entry::FORMAT.damaged("it is not a file of a possible size"));
        }
        if self.marks_use {
            file.touch();
        }
        Ok(Some(file.read().map_err(failed)?.into()))
    }

    /// The caller holds the entry's lock.
    fn put(&self, key: &Key, bytes: &Bytes) -> Result<()> {
        let size = bytes.len() as u64;
        if size > self.size_limit.min(MAX_BLOB_SIZE as u64) {
            return Err(Error::new(
                OCLSHIM_ERROR_LIMIT_EXCEEDED,
                format!("its {size} bytes exceed the cache's size; raise OCLSHIM_CACHE_SIZE"),
            ));
        }
        self.sweep(Some(key));
        let write = || {
            let draft = Draft::write(&self.work(), &(hex(key) + "."), bytes)?;
            let _counted = self.make_room(size, self.size_limit)?;
            draft.put_at(&self.entry_path(key))
        };
        write().map_err(|cause| self.cannot_write(cause))
    }
}

pub struct Scratch {
    pub dir: TemporaryDir,
    _lock: FileLock,
}

/// As [`Error::io`], with what to do about it.
fn unusable(verb: &str, path: &Path, cause: io::Error) -> Error {
    let remedy = match cause.kind() {
        ErrorKind::Unsupported => "; set OCLSHIM_CACHE_DIR to a folder on a local disk",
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

fn holds_only_ours(dir: &Path) -> bool {
    let is_ours = |name: &OsStr| {
        [TAG_NAME, TOTAL_NAME, "entries", "pending", "work"].iter().any(|own| name == *own)
            || split_key(name).is_some()
    };
    files::names_in(dir).is_ok_and(|names| names.iter().all(|name| is_ours(name)))
}

/// Our files' names start with a key. Nothing else is ever removed.
pub(super) fn split_key(name: &OsStr) -> Option<(Key, &str)> {
    let (digits, rest) = name.to_str()?.split_at_checked(64)?;
    Some((from_hex(digits)?, rest))
}
