//! A bundle's header, and the hash table through which its parts are found.

use twox_hash::XxHash3_64;

use crate::format::{Format, Writer};
use crate::model::Key;

pub static FORMAT: Format = Format { magic: b"OCLSHIMB", version: 2, noun: "bundle" };

/// The same in every version, so that a newer one is told from damage.
pub const HEADER_SIZE: u64 = 56;
pub const SLOT_SIZE: u64 = 32;

/// Where a part is. The first slots list the programs in order, and the rest are the table.
#[derive(Clone, Copy, Default)]
pub struct Slot {
    /// The start of its key.
    pub tag: u64,
    pub offset: u64,
    /// 0 in an empty slot.
    pub size: u64,
}

impl Slot {
    /// The checksum is seeded with the slot's position, so that one cannot pass for another.
    pub fn encode(self, position: u64) -> [u8; SLOT_SIZE as usize] {
        let mut words = [self.tag, self.offset, self.size, 0].map(u64::to_le_bytes);
        words[3] = XxHash3_64::oneshot_with_seed(position, words[..3].as_flattened()).to_le_bytes();
        words.as_flattened().try_into().expect("four words are a slot")
    }
}

pub fn tag(key: &Key) -> u64 {
    u64::from_le_bytes(key.as_chunks().0[0])
}

/// With no flags, it leads to the first program of that name, or to all as one if they are alike.
pub fn program_key(name: &[u8], flags: Option<&[u8]>) -> Key {
    Writer::default().bytes("oclshim bundle name 1").bytes(name).optional_bytes(flags).hash()
}
