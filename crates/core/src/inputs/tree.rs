//! The headers that a program includes, and the places where it looks for them.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::SystemTime;

use super::stamp::{PathState, Stamp};
use super::texts::Text;
use crate::model::{Bypass, Key};

#[derive(Debug)]
pub struct Found {
    /// As it is first included.
    pub name: Vec<u8>,
    /// The first path to it.
    pub file: PathBuf,
    /// The paths that reach it through the working directory or the flags.
    pub paths: Vec<PathBuf>,
    pub text: Arc<Text>,
}

/// All that a source's includes depend on.
#[derive(Debug, Default)]
pub struct Tree {
    pub headers: Vec<Found>,
    /// Of which header is in which place. It has no path, so a project may move.
    pub search_digest: Key,
    /// Of that and the headers' contents. `None` if nothing is included.
    pub digest: Option<Key>,
    /// A header may expand `__FILE__`, perhaps through a macro of the source's.
    pub uses_file_macro: bool,
    /// The first reason why this may not be all. The rest then holds what the program probably reads.
    pub uncacheable_reason: Option<Bypass>,
    /// Not even that is known.
    pub is_unknown: bool,
    /// Their stamps are in no key, but show an edit that was undone during a build.
    pub paths_tried: Vec<(PathBuf, PathState)>,
    /// The paths in the project that were tried, and held nothing.
    pub missing: Vec<PathBuf>,
    /// Folders whose names were read. A build may well write there, so they count in no comparison.
    pub listed_folders: Vec<(PathBuf, Stamp)>,
    /// When the first path was tried.
    pub started: Option<SystemTime>,
}

impl PartialEq for Tree {
    fn eq(&self, other: &Tree) -> bool {
        (self.digest, &self.uncacheable_reason, &self.paths_tried)
            == (other.digest, &other.uncacheable_reason, &other.paths_tried)
    }
}

impl Tree {
    pub fn unknown(why: Bypass) -> Tree {
        Tree { uncacheable_reason: Some(why), is_unknown: true, ..Tree::default() }
    }

    pub fn note(&mut self, why: Bypass) {
        self.uncacheable_reason.get_or_insert(why);
    }

    pub fn texts(&self) -> Vec<Arc<Text>> {
        self.headers.iter().map(|found| found.text.clone()).collect()
    }
}
