//! For a context that keeps programs: a quick way to tell that inputs are still what they were.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::Inputs;
use crate::format::Writer;
use crate::model::Key;
use crate::os::files::{self, FileId, FileInfo, FileKind};

/// Differs after any change to a file, or to the names in a folder, if it was settled before.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Stamp {
    pub id: FileId,
    pub kind: FileKind,
    pub size: u64,
    modified: SystemTime,
    changed: SystemTime,
}

impl Stamp {
    pub fn of(info: &FileInfo) -> Stamp {
        Stamp {
            id: info.id,
            kind: info.kind,
            size: info.size,
            modified: info.modified,
            changed: info.changed,
        }
    }

    /// `None` if nothing is there.
    pub fn at(path: &Path) -> io::Result<Option<Stamp>> {
        use ErrorKind::{InvalidFilename, NotADirectory};
        match files::info(path) {
            Err(cause) if matches!(cause.kind(), NotADirectory | InvalidFilename) => Ok(None),
            other => Ok(other?.as_ref().map(Stamp::of)),
        }
    }

    pub fn was_settled(&self, at: SystemTime) -> bool {
        files::is_settled(self.changed, at)
    }
}

/// What a path led to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sight {
    Nothing,
    File(Stamp),
    /// Only which folder it is matters, not what it holds.
    Folder(FileId),
    Error(ErrorKind),
}

impl Sight {
    pub fn of(stamp: &io::Result<Option<Stamp>>) -> Sight {
        match stamp {
            Ok(None) => Sight::Nothing,
            Ok(Some(stamp)) if stamp.kind == FileKind::Folder => Sight::Folder(stamp.id),
            Ok(Some(stamp)) => Sight::File(*stamp),
            Err(cause) => Sight::Error(cause.kind()),
        }
    }
}

pub struct Snapshot {
    /// For inputs that are in doubt, a hash of the files that they may well depend on.
    pub guess: Option<Key>,
    /// `None` if there is no quick way, and they must be resolved again.
    pub watch: Option<Watch>,
}

#[derive(Default)]
pub struct Watch {
    sights: Vec<(PathBuf, Sight)>,
    /// Each stands for all the names that the folder lacks.
    listings: Vec<(PathBuf, Stamp)>,
}

impl Inputs {
    /// `None` if they are in doubt, and no guess is good enough.
    pub(crate) fn snapshot(&self) -> Option<Snapshot> {
        let trees = self.trees();
        if trees.iter().any(|tree| tree.is_beyond_guessing) {
            return None;
        }
        let guess = self.doubt.as_ref().map(|_| {
            let mut fields = Writer::default();
            fields.list(&trees, |out, tree| _ = out.bytes(tree.digest.unwrap_or_default())).hash()
        });
        Some(Snapshot { guess, watch: self.watch() })
    }

    fn watch(&self) -> Option<Watch> {
        let mut watch = Watch::default();
        // As a `Path`, "v.h/" would equal "v.h".
        let mut folders: BTreeMap<OsString, Option<Stamp>> = BTreeMap::new();
        for tree in self.trees() {
            let Some(started) = tree.started else { continue };
            for (path, sight) in &tree.sights {
                match sight {
                    Sight::File(stamp) if !stamp.was_settled(started) => return None,
                    Sight::Nothing if stamp_folder_that_lacks(path, &mut folders, started)? => {}
                    _ => watch.sights.push((path.clone(), *sight)),
                }
            }
            for (folder, stamp) in &tree.listings {
                stamp.was_settled(started).then(|| watch.listings.push((folder.clone(), *stamp)))?;
            }
        }
        watch.listings.extend(folders.into_iter().filter_map(|(path, stamp)| Some((path.into(), stamp?))));
        for dir in self.working_dirs() {
            let sight = Sight::of(&Stamp::at(dir));
            watch.sights.extend([(dir.into(), sight), (".".into(), sight)]);
        }
        Some(watch)
    }
}

/// Stamps the last folder on the way to a path where nothing was. Gives false if that stamp would not
/// show the path's arrival, as behind a dangling link, and `None` if the folder is not settled.
fn stamp_folder_that_lacks(
    path: &Path,
    folders: &mut BTreeMap<OsString, Option<Stamp>>,
    at: SystemTime,
) -> Option<bool> {
    for (missing, folder) in path.ancestors().zip(path.ancestors().skip(1)) {
        let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
        let known = folders.get(folder.as_os_str()).copied();
        let stamp = known.map_or_else(|| Stamp::at(folder), Ok).ok()?;
        folders.insert(folder.into(), stamp);
        if let Some(stamp) = stamp {
            return stamp.was_settled(at).then(|| files::is_vacant(missing));
        }
    }
    Some(false)
}

impl Watch {
    /// Whether it watches no file, so that [`Watch::is_current`] makes no system call.
    pub fn is_empty(&self) -> bool {
        self.sights.is_empty() && self.listings.is_empty()
    }

    /// False if a file may have changed. It does not look at variables, or at a driver's own files.
    pub fn is_current(&self) -> bool {
        self.sights.iter().all(|(path, sight)| Sight::of(&Stamp::at(path)) == *sight)
            && self.listings.iter().all(|(path, stamp)| Stamp::at(path).is_ok_and(|now| now == Some(*stamp)))
    }
}
