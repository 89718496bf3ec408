//! Recent entries, for callers that need a program of their own each time.
//! Entries belong to no context, so they keep none alive.

use std::collections::VecDeque;
use std::sync::Arc;

use parking_lot::Mutex;

use crate::format::entry::{Entry, Key};

const MAX_BYTES: usize = 64 << 20;
const MAX_ENTRIES: usize = 1024;

/// The most recently used first, each with the scope of the settings that it was found under.
static ENTRIES: Mutex<VecDeque<(Key, Arc<Entry>)>> = Mutex::new(VecDeque::new());

pub fn find(scope: &Key, key: &Key) -> Option<Arc<Entry>> {
    let mut entries = ENTRIES.lock();
    let index =
        entries.iter().position(|(own_scope, entry)| entry.facts.key == *key && own_scope == scope)?;
    let found = entries.remove(index)?;
    entries.push_front(found.clone());
    Some(found.1)
}

pub fn insert(scope: &Key, entry: &Arc<Entry>) {
    let mut entries = ENTRIES.lock();
    entries.retain(|(_, other)| other.facts.key != entry.facts.key);
    if entry.encoded().len() <= MAX_BYTES {
        entries.push_front((*scope, entry.clone()));
    }
    let mut size = 0;
    let fits = |(_, entry): &&(Key, Arc<Entry>)| {
        size += entry.encoded().len();
        size <= MAX_BYTES
    };
    let kept = entries.iter().take(MAX_ENTRIES).take_while(fits).count();
    entries.truncate(kept);
}

pub fn remove(key: &Key) {
    ENTRIES.lock().retain(|(_, entry)| entry.facts.key != *key);
}

pub fn clear() {
    ENTRIES.lock().clear();
}
