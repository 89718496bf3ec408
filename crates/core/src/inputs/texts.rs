//! Reads headers. Programs that share one scan and hash it only once.
//!
//! A header is always read, because a write through a shared mapping, or from another machine, may leave its
//! time stamps as they were.

use std::io;
use std::path::Path;
use std::sync::Arc;

use once_cell::sync::{Lazy, OnceCell};
use parking_lot::Mutex;

use super::definitions::Definitions;
use super::scan::{self, Scan};
use crate::base::Lru;
use crate::os::files::{FileId, OpenFile};

const MAX_KEPT_BYTES: usize = 16 << 20;
const MAX_KEPT_FILES: usize = 4096;

#[derive(Debug)]
pub struct Text {
    pub contents: Vec<u8>,
    pub digest: [u8; 32],
    pub scan: Scan,
    definitions: OnceCell<Definitions>,
}

impl Text {
    pub fn read(path: &Path) -> io::Result<Arc<Text>> {
        static KEPT: Lazy<Mutex<Lru<FileId, Arc<Text>>>> =
            Lazy::new(|| Lru::new(MAX_KEPT_FILES, MAX_KEPT_BYTES).into());
        let file = OpenFile::open(path)?.ok_or_else(|| io::Error::other("it has just been removed"))?;
        let contents = file.read()?;
        let earlier = KEPT.lock().get(&file.info.id).cloned();
        Ok(earlier.filter(|text| text.contents == contents).unwrap_or_else(|| {
            let (digest, scan) = (blake3::hash(&contents).into(), scan::scan(&contents));
            let text = Arc::new(Text { contents, digest, scan, definitions: OnceCell::new() });
            KEPT.lock().insert(file.info.id, text.clone(), text.contents.len());
            text
        }))
    }

    /// Whether the file holds this text now.
    pub fn is_at(&self, path: &Path) -> bool {
        let file = OpenFile::open(path).ok().flatten();
        file.is_some_and(|file| file.read().is_ok_and(|contents| contents == self.contents))
    }

    pub fn definitions(&self) -> &Definitions {
        self.definitions.get_or_init(|| scan::definitions(&self.contents))
    }
}
