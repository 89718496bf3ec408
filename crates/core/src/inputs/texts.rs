//! Headers as they were last read, so that programs which share one read, scan and hash it once.

use std::collections::BTreeMap;
use std::io;
use std::path::Path;
use std::sync::Arc;
use std::time::SystemTime;

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::macros::Definitions;
use super::scan::{self, Scan};
use super::watch::Stamp;
use crate::os::files::{FileId, OpenFile};

/// Of contents. Beyond either limit, all are forgotten.
const MAX_KEPT_BYTES: usize = 16 << 20;
const MAX_KEPT_FILES: usize = 4096;

#[derive(Debug)]
pub struct Text {
    pub contents: Vec<u8>,
    pub digest: [u8; 32],
    pub scan: Scan,
    definitions: OnceCell<Definitions>,
}

impl PartialEq for Text {
    fn eq(&self, other: &Text) -> bool {
        self.digest == other.digest
    }
}

impl Text {
    pub fn definitions(&self) -> &Definitions {
        self.definitions.get_or_init(|| scan::definitions(&self.contents))
    }
}

/// What shows that a file is the same as when it was last read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Proof {
    Stamp,
    /// Before a store. A write through a mapping, or from another machine, may not show in a stamp yet.
    Contents,
}

struct Kept {
    /// With no stamp if the file had changed too lately for the next change to show.
    texts: BTreeMap<FileId, (Option<Stamp>, Arc<Text>)>,
    size: usize,
}

static KEPT: Mutex<Kept> = Mutex::new(Kept { texts: BTreeMap::new(), size: 0 });

/// `stamp` is that of `path`, just now.
pub fn read(path: &Path, stamp: &Stamp, proof: Proof) -> io::Result<Arc<Text>> {
    let earlier = match KEPT.lock().texts.get(&stamp.id) {
        Some((Some(kept), text)) if kept == stamp && proof == Proof::Stamp => return Ok(text.clone()),
        other => other.map(|(_, text)| text.clone()),
    };
    let now = SystemTime::now();
    let file = OpenFile::open(path)?.ok_or_else(|| io::Error::other("it has just been removed"))?;
    let contents = file.read()?;
    let text = earlier.filter(|text| text.contents == contents).unwrap_or_else(|| {
        let (digest, scan) = (blake3::hash(&contents).into(), scan::scan(&contents));
        Arc::new(Text { contents, digest, scan, definitions: OnceCell::new() })
    });
    keep(Stamp::of(&file.info), now, &text);
    Ok(text)
}

fn keep(stamp: Stamp, read_at: SystemTime, text: &Arc<Text>) {
    let (mut kept, size) = (KEPT.lock(), text.contents.len());
    kept.size -= kept.texts.remove(&stamp.id).map_or(0, |(_, old)| old.contents.len());
    if size > MAX_KEPT_BYTES {
        return;
    }
    if kept.size + size > MAX_KEPT_BYTES || kept.texts.len() == MAX_KEPT_FILES {
        *kept = Kept { texts: BTreeMap::new(), size: 0 };
    }
    kept.size += size;
    kept.texts.insert(stamp.id, (stamp.was_settled(read_at).then_some(stamp), text.clone()));
}
