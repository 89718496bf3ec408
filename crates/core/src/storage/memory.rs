//! Recent entries, for callers that need a program of their own each time.
//! Entries belong to no context, so they keep none alive.

use std::sync::Arc;

use once_cell::sync::Lazy;
use parking_lot::Mutex;

use crate::base::Lru;
use crate::model::Key;
use crate::settings::Settings;

pub type Bytes = Arc<Vec<u8>>;

/// Each entry with the scope of the settings that it was put under.
static KEPT: Lazy<Mutex<Lru<Key, (u64, Bytes)>>> = Lazy::new(|| Lru::new(1024, 64 << 20).into());

pub fn get(settings: &Settings, key: &Key) -> Option<Bytes> {
    KEPT.lock().get(key).filter(|(scope, _)| *scope == settings.scope()).map(|(_, bytes)| bytes.clone())
}

pub fn put(settings: &Settings, key: &Key, bytes: &Bytes) {
    KEPT.lock().insert(*key, (settings.scope(), bytes.clone()), bytes.len());
}

pub fn remove(key: &Key) {
    KEPT.lock().remove(key);
}

pub fn clear() {
    KEPT.lock().remove_where(|_| true);
}
