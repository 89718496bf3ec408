//! Temporary files, which a later process removes if their owner is killed.

use std::path::{Path, PathBuf};
use std::time::Instant;

use super::folder::{Folder, split_key};
use crate::base::{Error, Result};
use crate::model::hex;
use crate::os::files::{self, TemporaryDir};
use crate::os::{FileLock, paths, process};
use crate::settings::Settings;

/// Of a file in work/ that holds the path of a temporary folder elsewhere.
const ELSEWHERE: &str = "elsewhere";

/// While this lasts, the files in work/ whose names start with `prefix` are no leftovers.
pub(super) struct Temporary {
    pub prefix: String,
    _lock: FileLock,
}

impl Temporary {
    pub fn new(folder: &Folder) -> Result<Temporary> {
        let key = blake3::hash(format!("{} {:?}", process::id(), Instant::now()).as_bytes()).into();
        // Whoever removes leftovers may take a lock between its creation and our taking it.
        let Some(_lock) = folder.lock(&key, Instant::now())? else { return Temporary::new(folder) };
        Ok(Temporary { prefix: hex(&key) + ".", _lock })
    }
}

/// A temporary folder from which a driver can load code. It is in the cache, unless that does not allow it.
pub struct Scratch {
    dir: TemporaryDir,
    note: Option<PathBuf>,
    _temporary: Option<Temporary>,
}

impl Scratch {
    /// `other_place` is tried after the cache and the system's temporary folder.
    pub fn new(settings: &Settings, other_place: Option<&Path>) -> Result<Scratch> {
        let in_cache =
            Folder::create(settings).and_then(|folder| Ok((folder.work(), Temporary::new(&folder)?)));
        let (work, _temporary) = in_cache.ok().unzip();
        let prefix = _temporary.as_ref().map_or("oclshim-", |temporary| &temporary.prefix);
        let temporary_dir = paths::absolute(paths::temporary_dir()).unwrap_or_default();
        let mut places = [work.as_deref(), Some(&temporary_dir), other_place].into_iter().flatten();
        let make = |place| files::can_run_code_in(place).then(|| TemporaryDir::new(place, prefix).ok())?;
        let dir = places.find_map(make).ok_or_else(|| {
            Error::unsupported("there is no folder to compile in; set TMPDIR to one that can be written and is not mounted `noexec`")
        })?;
        let note = work
            .as_ref()
            .filter(|work| !dir.path().starts_with(work))
            .map(|work| work.join([prefix, ELSEWHERE].concat()));
        note.as_ref().map(|note| files::write_new(note, paths::to_bytes(dir.path())));
        Ok(Scratch { dir, note, _temporary })
    }

    pub fn path(&self) -> &Path {
        self.dir.path()
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        self.note.as_deref().map(files::remove);
    }
}

impl Folder {
    /// Removes what killed processes left in work/.
    pub fn remove_leftovers(&self) {
        for name in files::names_in(&self.work()).unwrap_or_default() {
            let Some((key, rest)) = split_key(&name) else { continue };
            let (path, is_note) = (self.work().join(&name), rest.ends_with(ELSEWHERE));
            if !is_note && !rest.ends_with(".tmp") && rest != ".lock" {
                continue;
            }
            // Dropping the lock removes its file.
            let Ok(Some(_lock)) = self.lock(&key, Instant::now()) else { continue };
            let named = is_note.then(|| files::read(&path, 1 << 16).ok()).flatten().unwrap_or_default();
            let elsewhere = paths::from_bytes(&named);
            if elsewhere.file_name().and_then(split_key).is_some_and(|(named, _)| named == key) {
                let _ = files::remove_tree(elsewhere);
            }
            if rest != ".lock" {
                let _ = files::remove_tree(&path);
            }
        }
    }

    /// The bytes of pending stores and temporary files.
    pub fn size_besides_entries(&self) -> u64 {
        files::tree_size(&self.pending()) + files::tree_size(&self.work())
    }
}
