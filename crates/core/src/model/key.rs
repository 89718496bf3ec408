//! The name of a cache entry: a hash of all that its binary depends on.

pub type Key = [u8; 32];

pub fn hex(key: &Key) -> String {
    blake3::Hash::from_bytes(*key).to_hex().to_string()
}

/// Takes only what [`hex`] gives.
pub fn from_hex(digits: &str) -> Option<Key> {
    Some(blake3::Hash::from_hex(digits).ok()?.into()).filter(|key| hex(key) == digits)
}
