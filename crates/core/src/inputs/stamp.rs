//! What the file system says of a path, without reading it.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io::{self, ErrorKind};
use std::path::Path;
use std::time::SystemTime;

use crate::os::files::{self, FileId, FileKind};

/// It changes when a file is written, or when a folder gains or loses a name.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub id: FileId,
    pub kind: FileKind,
    pub size: u64,
    modified: SystemTime,
    changed: SystemTime,
}

impl Stamp {
    /// `None` if nothing is there.
    pub fn at(path: &Path) -> io::Result<Option<Stamp>> {
        let stamp = |files::FileInfo { id, kind, size, modified, changed, .. }| Stamp {
            id,
            kind,
            size,
            modified,
            changed,
        };
        match files::info(path) {
            Err(cause) if matches!(cause.kind(), ErrorKind::NotADirectory | ErrorKind::InvalidFilename) => {
                Ok(None)
            }
            other => Ok(other?.map(stamp)),
        }
    }

    /// Whether any change after `time` gives another stamp.
    pub fn was_settled(&self, time: SystemTime) -> bool {
        files::is_settled(self.changed, time)
    }
}

/// What a path led to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum PathState {
    Missing,
    File(Stamp),
    /// Only which folder it is matters, not what it holds.
    Folder(FileId),
    Error(ErrorKind),
}

impl PathState {
    pub fn of(stamp: &io::Result<Option<Stamp>>) -> PathState {
        match stamp {
            Ok(None) => PathState::Missing,
            Ok(Some(stamp)) if stamp.kind == FileKind::Folder => PathState::Folder(stamp.id),
            Ok(Some(stamp)) => PathState::File(*stamp),
            Err(cause) => PathState::Error(cause.kind()),
        }
    }
}

/// The stamps of the folders in which missing files would appear. One stamp covers all the names that a folder
/// lacks. The keys are not paths, because as a `Path`, "v.h/" would equal "v.h".
#[derive(Default)]
pub struct FolderStamps(BTreeMap<OsString, Option<Stamp>>);

impl FolderStamps {
    /// Stamps the last folder that exists on the way to `path`. Also gives the part of `path` that it lacks.
    pub fn add_for_missing<'a>(&mut self, path: &'a Path) -> Option<(Stamp, &'a Path)> {
        path.ancestors().zip(path.ancestors().skip(1)).find_map(|(missing, folder)| {
            let folder = if folder.as_os_str().is_empty() { Path::new(".") } else { folder };
            let stamp = self.0.entry(folder.into()).or_insert_with(|| Stamp::at(folder).ok().flatten());
            stamp.map(|stamp| (stamp, missing))
        })
    }

    pub fn add(&mut self, folder: &Path, stamp: Stamp) {
        self.0.insert(folder.into(), Some(stamp));
    }

    fn existing(&self) -> impl Iterator<Item = (&Path, &Stamp)> {
        self.0.iter().filter_map(|(path, stamp)| Some((path.as_ref(), stamp.as_ref()?)))
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub fn were_settled(&self, time: SystemTime) -> bool {
        self.existing().all(|(_, stamp)| stamp.was_settled(time))
    }

    pub fn are_current(&self) -> bool {
        self.existing().all(|(path, stamp)| Stamp::at(path).is_ok_and(|now| now == Some(*stamp)))
    }
}
