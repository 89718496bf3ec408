//! A map from addresses, such as a driver's handles, that can be a `static`.

use std::collections::HashMap;
use std::hash::{BuildHasherDefault, DefaultHasher};

pub type AddressMap<V> = HashMap<usize, V, BuildHasherDefault<DefaultHasher>>;

pub const fn empty_address_map<V>() -> AddressMap<V> {
    HashMap::with_hasher(BuildHasherDefault::new())
}
