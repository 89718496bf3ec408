//! For a context that keeps programs: a quick way to tell that inputs are still what they were.

use std::path::PathBuf;
use std::sync::Arc;

use super::resolved::Inputs;
use super::stamp::{FolderStamps, PathState, Stamp};
use super::texts::Text;
use crate::format::Writer;
use crate::model::Key;
use crate::os::files;

pub struct Snapshot {
    /// For uncacheable inputs, a hash of the files that they probably depend on.
    pub guess: Option<Key>,
    /// `None` if there is no quick way, and they must be resolved again.
    pub watch: Option<Watch>,
}

#[derive(Default)]
pub struct Watch {
    paths: Vec<(PathBuf, PathState)>,
    folders: FolderStamps,
    headers: Vec<(PathBuf, Arc<Text>)>,
}

impl Inputs {
    /// `None` if they are uncacheable, and not even their likely files are known.
    pub(crate) fn snapshot(&self) -> Option<Snapshot> {
        let trees = self.trees();
        if trees.iter().any(|tree| tree.is_unknown) {
            return None;
        }
        let guess = self.uncacheable_reason().map(|_| {
            Writer::default().list(&trees, |out, tree| _ = out.bytes(tree.digest.unwrap_or_default())).hash()
        });
        Some(Snapshot { guess, watch: self.watch() })
    }

    fn watch(&self) -> Option<Watch> {
        let mut watch = Watch::default();
        for tree in self.trees() {
            let Some(started) = tree.started else { continue };
            for (path, state) in &tree.paths_tried {
                let folder =
                    (*state == PathState::Missing).then(|| watch.folders.add_for_missing(path)).flatten();
                // The target of a dangling link can appear without changing the link's folder.
                if !folder.is_some_and(|(_, missing)| files::is_vacant(missing)) {
                    watch.paths.push((path.clone(), *state));
                }
            }
            tree.listed_folders.iter().for_each(|(folder, stamp)| watch.folders.add(folder, *stamp));
            watch.folders.were_settled(started).then_some(())?;
            watch
                .headers
                .extend(tree.headers.iter().map(|header| (header.file.clone(), header.text.clone())));
        }
        for dir in self.working_dirs() {
            let state = PathState::of(&Stamp::at(dir));
            watch.paths.extend([(dir.into(), state), (".".into(), state)]);
        }
        Some(watch)
    }
}

impl Watch {
    /// Whether it watches no file, so that [`Watch::is_current`] makes no system call.
    pub fn is_empty(&self) -> bool {
        self.paths.is_empty() && self.folders.is_empty()
    }

    /// False if a header may have changed. It does not look at variables, or at a driver's own files.
    pub fn is_current(&self) -> bool {
        self.paths.iter().all(|(path, state)| PathState::of(&Stamp::at(path)) == *state)
            && self.folders.are_current()
            && self.headers.iter().all(|(path, text)| text.is_at(path))
    }
}
