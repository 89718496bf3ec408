//! Finds the object that already wraps a driver's handle, without keeping it alive.

use std::sync::{Arc, Weak};

use parking_lot::Mutex;

use super::address_map::{AddressMap, empty_address_map};

pub struct WeakTable<T>(Mutex<AddressMap<Weak<T>>>);

impl<T> WeakTable<T> {
    pub const fn new() -> Self {
        WeakTable(Mutex::new(empty_address_map()))
    }

    pub fn find(&self, address: usize) -> Option<Arc<T>> {
        self.0.lock().get(&address)?.upgrade()
    }

    pub fn all(&self) -> Vec<Arc<T>> {
        self.0.lock().values().filter_map(Weak::upgrade).collect()
    }

    /// Registers `object`, unless another thread has registered one first. Gives the registered one.
    pub fn insert(&self, address: usize, object: &Arc<T>) -> Arc<T> {
        let mut objects = self.0.lock();
        let entry = objects.entry(address).or_default();
        entry.upgrade().unwrap_or_else(|| {
            *entry = Arc::downgrade(object);
            object.clone()
        })
    }

    /// For the object's `Drop`. A newer object at the same address stays registered.
    pub fn forget(&self, address: usize) {
        let mut objects = self.0.lock();
        if objects.get(&address).is_some_and(|object| object.strong_count() == 0) {
            objects.remove(&address);
        }
    }
}
