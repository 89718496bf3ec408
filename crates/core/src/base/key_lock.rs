//! Lets one thread at a time work on a key.

use std::time::Instant;

use parking_lot::{Condvar, Mutex};

type Key = [u8; 32];

pub struct KeyLocks {
    held: Mutex<Vec<Key>>,
    freed: Condvar,
}

pub struct KeyLock<'a>(&'a KeyLocks, Key);

impl KeyLocks {
    pub const fn new() -> KeyLocks {
        KeyLocks { held: Mutex::new(Vec::new()), freed: Condvar::new() }
    }

    /// `None` if another thread still has it at `deadline`.
    pub fn lock(&self, key: &Key, deadline: Instant) -> Option<KeyLock<'_>> {
        let mut held = self.held.lock();
        self.freed.wait_while_until(&mut held, |keys| keys.contains(key), deadline);
        (!held.contains(key)).then(|| {
            held.push(*key);
            KeyLock(self, *key)
        })
    }
}

impl Drop for KeyLock<'_> {
    fn drop(&mut self) {
        self.0.held.lock().retain(|other| *other != self.1);
        self.0.freed.notify_all();
    }
}
