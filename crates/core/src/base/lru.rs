//! The eviction that every cache in memory uses.

use std::hash::Hash;

use hashlink::LinkedHashMap;

/// A map that drops its least recently used values, to stay within a count and a total size.
pub struct Lru<K, V> {
    /// The least recently used first, each with its size.
    values: LinkedHashMap<K, (V, usize)>,
    size: usize,
    max_count: usize,
    max_size: usize,
}

impl<K: Hash + Eq, V> Lru<K, V> {
    pub fn new(max_count: usize, max_size: usize) -> Lru<K, V> {
        Lru { values: LinkedHashMap::new(), size: 0, max_count, max_size }
    }

    #[inline]
    pub fn get(&mut self, key: &K) -> Option<&V> {
        self.values.to_back(key).map(|(value, _)| &*value)
    }

    /// Gives the values that had to go, so that the caller can drop them outside its lock.
    pub fn insert(&mut self, key: K, value: V, size: usize) -> Vec<V> {
        let mut dropped = Vec::from_iter(self.remove(&key));
        if size > self.max_size {
            dropped.push(value);
            return dropped;
        }
        self.values.insert(key, (value, size));
        self.size += size;
        while (self.values.len() > self.max_count || self.size > self.max_size)
            && let Some((_, (oldest, size))) = self.values.pop_front()
        {
            self.size -= size;
            dropped.push(oldest);
        }
        dropped
    }

    pub fn remove(&mut self, key: &K) -> Option<V> {
        let (value, size) = self.values.remove(key)?;
        self.size -= size;
        Some(value)
    }

    pub fn remove_where(&mut self, is_unwanted: impl Fn(&V) -> bool) -> Vec<V>
    where
        K: Clone,
    {
        let unwanted = self.values.iter().filter(|(_, (value, _))| is_unwanted(value));
        let keys: Vec<K> = unwanted.map(|(key, _)| key.clone()).collect();
        keys.iter().filter_map(|key| self.remove(key)).collect()
    }
}
