//! Recent entries, for callers that need a program of their own each time.
//! Entries belong to no context, so they keep none alive.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::format::entry::{Entry, Key};

const MAX_BYTES: usize = 64 << 20;
const MAX_ENTRIES: usize = 1024;

/// The most recently used first.
static ENTRIES: Mutex<VecDeque<Arc<Entry>>> = Mutex::new(VecDeque::new());

pub fn find(key: &Key) -> Option<Arc<Entry>> {
    let mut entries = ENTRIES.lock();
    let index = entries.iter().position(|entry| entry.facts.key == *key)?;
    let entry = entries.remove(index)?;
    entries.push_front(entry.clone());
    Some(entry)
}

pub fn insert(entry: &Arc<Entry>) {
    let mut entries = ENTRIES.lock();
    entries.retain(|other| other.facts.key != entry.facts.key);
    entries.push_front(entry.clone());
    let mut size = 0;
    let fits = |entry: &&Arc<Entry>| {
        size += entry.encoded().len();
        size <= MAX_BYTES
    };
    let kept = entries.iter().take(MAX_ENTRIES).take_while(fits).count();
    entries.truncate(kept);
}

pub fn remove(key: &Key) {
    ENTRIES.lock().retain(|entry| entry.facts.key != *key);
}

pub fn clear() {
    ENTRIES.lock().clear();
}
