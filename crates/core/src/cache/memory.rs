//! Recent entries, for callers that need a program of their own each time.
//! Entries belong to no context, so they keep none alive.

use hashlink::LinkedHashMap;
use once_cell::sync::Lazy;
use parking_lot::Mutex;

use super::tier::{Bytes, Tier};
use crate::base::Result;
use crate::model::Key;

const MAX_BYTES: usize = 64 << 20;
const MAX_ENTRIES: usize = 1024;

#[derive(Default)]
struct Kept {
    /// The least recently used first, each with its scope.
    entries: LinkedHashMap<Key, (Key, Bytes)>,
    size: usize,
}

static KEPT: Lazy<Mutex<Kept>> = Lazy::new(Mutex::default);

impl Kept {
    fn remove(&mut self, key: &Key) {
        self.size -= self.entries.remove(key).map_or(0, |(_, bytes)| bytes.len());
    }
}

/// It gives only what was put under the same [`Settings::scope`](super::settings::Settings::scope).
pub struct Memory {
    pub scope: Key,
}

impl Tier for Memory {
    fn get(&self, key: &Key) -> Result<Option<Bytes>> {
        let mut kept = KEPT.lock();
        Ok(kept
            .entries
            .to_back(key)
            .filter(|(scope, _)| *scope == self.scope)
            .map(|(_, bytes)| bytes.clone()))
    }

    fn put(&self, key: &Key, bytes: &Bytes) -> Result<()> {
        let mut kept = KEPT.lock();
        kept.remove(key);
        if bytes.len() <= MAX_BYTES {
            kept.size += bytes.len();
            kept.entries.insert(*key, (self.scope, bytes.clone()));
        }
        while (kept.size > MAX_BYTES || kept.entries.len() > MAX_ENTRIES)
            && let Some((&oldest, _)) = kept.entries.front()
        {
            kept.remove(&oldest);
        }
        Ok(())
    }
}

pub fn remove(key: &Key) {
    KEPT.lock().remove(key);
}

pub fn clear() {
    *KEPT.lock() = Kept::default();
}
