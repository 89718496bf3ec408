//! A cache folder.
//!
//! ```text
//! CACHEDIR.TAG                 or inside entries/, if the user has files of their own here
//! entries/<key>.entry          read without a lock; replaced only by renaming
//! work/<key>.lock              held by whoever is building that key
//! work/<key>.<random>.tmp      theirs, and stray once the lock is free
//! work/oclshim.total           a running total, so that a store need not list the entries
//! ```

use std::fs::{self, DirBuilder, File, Metadata, OpenOptions};
use std::io::{self, ErrorKind, Write};
use std::os::unix::fs::{DirBuilderExt, FileExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::counters;
use super::lock::{self, FileLock};
use crate::constants::*;
use crate::driver::process;
use crate::error::{Error, Result};
use crate::files;
use crate::format::entry::{self, Entry, Key};
use crate::status::*;

/// Named so that it cannot be a file of the user's.
const TOTAL_NAME: &str = "oclshim.total";
const TAG_NAME: &str = "CACHEDIR.TAG";
const TAG: &str =
    "Signature: 8a477f597d28d172789f06886806bc55\n# A cache made by oclshim. It is safe to delete.\n";
/// The total is held for moments, or for one eviction.
const TOTAL_WAIT: Duration = Duration::from_secs(2);

pub struct Folder {
    root: PathBuf,
    /// Whose files may be run, besides the superuser's.
    owner: u32,
}

pub struct Listed {
    pub key: Key,
    pub size: u64,
    pub last_used: SystemTime,
}

impl Folder {
    /// The user's own cache, if it exists.
    pub fn open(root: &Path) -> Result<Option<Folder>> {
        Folder::open_trusting(root, |_| process::user())
    }

    /// A cache that the user has chosen to run code from, whoever installed it.
    pub fn open_shipped(root: &Path) -> Result<Option<Folder>> {
        Folder::open_trusting(root, Metadata::uid)
    }

    fn open_trusting(root: &Path, owner: impl Fn(&Metadata) -> u32) -> Result<Option<Folder>> {
        let metadata = match fs::metadata(root) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            Ok(metadata) if !metadata.is_dir() => Err(ErrorKind::NotADirectory.into()),
            other => other,
        };
        let metadata = metadata.map_err(|cause| Error::io("use", root, cause))?;
        let folder = Folder { root: root.into(), owner: owner(&metadata) };
        folder.check_trust(root, &metadata)?;
        let entries = folder.entries();
        match fs::metadata(&entries) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => {}
            other => {
                folder.check_trust(&entries, &other.map_err(|cause| Error::io("use", &entries, cause))?)?
            }
        }
        Ok(Some(folder))
    }

    /// The user's own cache, made if need be, and ready for writing.
    pub fn create(root: &Path) -> Result<Folder> {
        let make = |dir: &Path| {
            DirBuilder::new().recursive(true).mode(0o700).create(dir).map_err(|e| Error::io("create", dir, e))
        };
        let folder = match Folder::open(root)? {
            Some(folder) => folder,
            None => {
                make(root)?;
                Folder::open(root)?.ok_or_else(|| Error::io("create", root, ErrorKind::NotFound.into()))?
            }
        };
        for dir in [folder.entries(), folder.work()] {
            make(&dir)?;
            folder.check_trust(&dir, &fs::metadata(&dir).map_err(|cause| Error::io("use", &dir, cause))?)?;
        }
        folder.tag();
        Ok(folder)
    }

    /// The tag keeps a folder out of backups, so it goes on the widest one that holds nothing of the user's.
    fn tag(&self) {
        let is_tagged = |dir: &Path| fs::metadata(dir.join(TAG_NAME)).is_ok_and(|tag| tag.len() > 0);
        if is_tagged(&self.root) || is_tagged(&self.entries()) || !holds_only_ours(&self.entries()) {
            return;
        }
        let root_is_ours = holds_only_ours(&self.root) && holds_only_ours(&self.work());
        let path = if root_is_ours { self.root.clone() } else { self.entries() }.join(TAG_NAME);
        let _ = check_file_size(TAG.len() as u64).and_then(|()| fs::write(path, TAG));
    }

    /// Entries are executable code, so nobody else may be able to write them.
    fn check_trust(&self, path: &Path, metadata: &Metadata) -> Result<()> {
        // Many systems give each user a group of the same number, and let it write.
        let shared_group = metadata.mode() & 0o020 != 0 && metadata.gid() != metadata.uid();
        let fault = if ![self.owner, 0].contains(&metadata.uid()) {
            "belongs to another user"
        } else if shared_group || metadata.mode() & 0o002 != 0 {
            "can be written by other users"
        } else {
            return Ok(());
        };
        Err(Error::new(OCLSHIM_ERROR_INVALID_SETTING, format!("{} {fault}", path.display())))
    }

    fn entries(&self) -> PathBuf {
        self.root.join("entries")
    }

    fn work(&self) -> PathBuf {
        self.root.join("work")
    }

    pub fn entry_path(&self, key: &Key) -> PathBuf {
        self.entries().join(entry::hex(key) + ".entry")
    }

    /// `None` if there is no such entry. `touch` marks it as just used.
    pub fn read(&self, key: &Key, touch: bool) -> Result<Option<Entry>> {
        let path = self.entry_path(key);
        let failed = |cause| Error::io("read", &path, cause);
        let file = match OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(&path) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(None),
            other => other.map_err(failed)?,
        };
        let metadata = file.metadata().map_err(failed)?;
        self.check_trust(&path, &metadata)?;
        if !metadata.is_file() || metadata.len() > OCLSHIM_MAX_BLOB_SIZE as u64 {
            return Err(entry::FORMAT.damaged("it is not a file of a possible size"));
        }
        let entry = Entry::decode(files::read_exactly(&file, &path, metadata.len() as usize)?)?;
        if entry.facts.key != *key {
            return Err(entry::FORMAT.damaged("it is filed under another entry's name"));
        }
        if touch {
            let _ = file.set_modified(SystemTime::now());
        }
        Ok(Some(entry))
    }

    /// `None` if someone else still has it at `deadline`.
    pub fn lock(&self, key: &Key, deadline: Instant) -> Result<Option<FileLock>> {
        let path = self.work().join(entry::hex(key) + ".lock");
        FileLock::take(path, deadline).map_err(|cause| Error::io("write in", &self.root, cause))
    }

    /// A folder for temporary files, swept with the rest once `key`'s lock is free.
    pub fn scratch_dir(&self, key: &Key) -> Result<tempfile::TempDir> {
        let made =
            tempfile::Builder::new().prefix(&(entry::hex(key) + ".")).suffix(".tmp").tempdir_in(self.work());
        made.map_err(|cause| Error::io("write in", &self.root, cause))
    }

    /// The caller holds the entry's lock.
    pub fn store(&self, entry: &Entry, limit: u64) -> Result<()> {
        let (key, size) = (&entry.facts.key, entry.encoded().len() as u64);
        if size > limit.min(OCLSHIM_MAX_BLOB_SIZE as u64) {
            return Err(Error::new(
                OCLSHIM_ERROR_LIMIT_EXCEEDED,
                format!("its {size} bytes exceed the cache's size"),
            ));
        }
        if let Err(newer) = self.read(key, false)
            && newer.status == OCLSHIM_ERROR_NEWER_FORMAT
        {
            return Err(newer);
        }
        self.sweep(Some(key));
        let write = || -> io::Result<()> {
            check_file_size(size)?;
            let mut file = tempfile::Builder::new()
                .prefix(&(entry::hex(key) + "."))
                .suffix(".tmp")
                .tempfile_in(self.work())?;
            // No sync: after a power cut the checksum catches what did not reach the disk.
            file.as_file_mut().write_all(entry.encoded())?;
            // The file system's own clock is too coarse to order entries.
            file.as_file().set_modified(SystemTime::now())?;
            let total = Total::lock(self)?;
            let used = match total.get().map(|used| used.saturating_add(size)) {
                Some(used) if used <= limit => used,
                _ => {
                    let (removed, used) =
                        self.evict(limit - size, (limit - limit / 10).saturating_sub(size))?;
                    counters::add(OCLSHIM_COUNTER_EVICTED, removed);
                    used + size
                }
            };
            // First, so that being killed leaves the total too high, which the next eviction corrects.
            total.set(used)?;
            let path = self.entry_path(key);
            if let Err(blocked) = file.persist(&path) {
                fs::remove_dir(&path).map_err(|_| blocked.error)?;
                blocked.file.persist(&path)?;
            }
            Ok(())
        };
        write().map_err(|cause| Error::io("write in", &self.root, cause))
    }

    /// If entries exceed `limit`, removes the least recently used down to `goal`.
    /// Gives how many went, and the size of the rest.
    fn evict(&self, limit: u64, goal: u64) -> io::Result<(u64, u64)> {
        let listed = self.list_oldest_first()?;
        let (mut removed, mut used) = (0, listed.iter().map(|entry| entry.size).sum::<u64>());
        if used > limit || limit == 0 {
            for entry in listed {
                if (used > goal || goal == 0) && self.remove(&entry.key).is_ok() {
                    (removed, used) = (removed + 1, used - entry.size);
                }
            }
        }
        Ok((removed, used))
    }

    /// Removes strays, and entries beyond `limit` bytes. Gives how many entries went.
    pub fn prune(&self, limit: u64) -> Result<u64> {
        let prune = || -> io::Result<u64> {
            self.sweep(None);
            let total = self.work().exists().then(|| Total::lock(self)).transpose()?;
            let (removed, used) = self.evict(limit, limit)?;
            total.map_or(Ok(()), |total| total.set(used))?;
            match limit == 0 && used > 0 {
                true => Err(ErrorKind::PermissionDenied.into()),
                false => Ok(removed),
            }
        };
        prune().map_err(|cause| Error::io("remove entries from", &self.root, cause))
    }

    pub fn remove(&self, key: &Key) -> Result<()> {
        let path = self.entry_path(key);
        match fs::remove_file(&path) {
            Err(cause) if cause.kind() != ErrorKind::NotFound => Err(Error::io("remove", &path, cause)),
            _ => Ok(()),
        }
    }

    pub fn list(&self) -> Result<Vec<Listed>> {
        self.list_oldest_first().map_err(|cause| Error::io("list", &self.entries(), cause))
    }

    fn list_oldest_first(&self) -> io::Result<Vec<Listed>> {
        let names = match fs::read_dir(self.entries()) {
            Err(cause) if cause.kind() == ErrorKind::NotFound => return Ok(Vec::new()),
            other => other?,
        };
        let describe = |file: fs::DirEntry| {
            let (key, _) = split_key(&file).filter(|(_, rest)| rest == ".entry")?;
            let metadata = file.metadata().ok().filter(Metadata::is_file)?;
            Some(Listed { key, size: metadata.len(), last_used: metadata.modified().ok()? })
        };
        let mut listed: Vec<Listed> = names.flatten().filter_map(describe).collect();
        listed.sort_by_key(|entry| entry.last_used);
        Ok(listed)
    }

    /// Removes what killed builders left behind. The caller holds the lock of `held`.
    fn sweep(&self, held: Option<&Key>) {
        for file in fs::read_dir(self.work()).into_iter().flatten().flatten() {
            let Some((key, rest)) = split_key(&file) else { continue };
            let is_temporary = rest.ends_with(".tmp");
            if held == Some(&key) {
                // Only files: a scratch folder may be the caller's own.
                if is_temporary {
                    let _ = fs::remove_file(file.path());
                }
            } else if (is_temporary || rest == ".lock")
                // Dropping the lock removes its file.
                && let Ok(Some(_lock)) = self.lock(&key, Instant::now())
                && is_temporary
            {
                let _ = fs::remove_file(file.path()).or_else(|_| fs::remove_dir_all(file.path()));
            }
        }
    }
}

/// Gives the error that writing past the process's limit would give, without the signal that ends it.
pub(super) fn check_file_size(size: u64) -> io::Result<()> {
    if size > process::file_size_limit() { Err(io::Error::from_raw_os_error(libc::EFBIG)) } else { Ok(()) }
}

fn holds_only_ours(dir: &Path) -> bool {
    let is_ours = |file: fs::DirEntry| {
        [TAG_NAME, TOTAL_NAME, "entries", "work"].iter().any(|name| file.file_name() == *name)
            || split_key(&file).is_some()
    };
    fs::read_dir(dir).is_ok_and(|files| files.flatten().all(is_ours))
}

/// Our files' names start with a key. Nothing else is ever removed.
fn split_key(file: &fs::DirEntry) -> Option<(Key, String)> {
    let name = file.file_name().into_string().ok()?;
    let (digits, rest) = name.split_at_checked(64)?;
    let key: Key = blake3::Hash::from_hex(digits).ok()?.into();
    (entry::hex(&key) == digits).then(|| (key, rest.into()))
}

/// The locked running total. It is only a hint: if it is lost or too high, the entries are counted.
struct Total(File);

impl Total {
    fn lock(folder: &Folder) -> io::Result<Total> {
        let file = lock::open_private(&folder.work().join(TOTAL_NAME))?;
        match lock::lock_until(&file, Instant::now() + TOTAL_WAIT)? {
            true => Ok(Total(file)),
            false => Err(io::Error::new(ErrorKind::TimedOut, "another process keeps the folder locked")),
        }
    }

    /// The number is followed by its complement, which shows damage.
    fn get(&self) -> Option<u64> {
        let mut words = [[0; 8]; 2];
        self.0.read_exact_at(words.as_flattened_mut(), 0).ok()?;
        let [used, complement] = words.map(u64::from_le_bytes);
        (used == !complement).then_some(used)
    }

    fn set(&self, used: u64) -> io::Result<()> {
        let words = [used, !used].map(u64::to_le_bytes);
        check_file_size(size_of_val(&words) as u64)?;
        self.0.write_all_at(words.as_flattened(), 0)
    }
}

impl Drop for Total {
    fn drop(&mut self) {
        let _ = self.0.unlock();
    }
}
