//! Errors, statuses, limits, and the containers that several folders use.

mod address_map;
mod error;
mod key_lock;
pub mod limits;
mod lru;
mod patterns;
pub mod sort;
pub mod status;
mod text;
mod weak_table;

pub use address_map::{AddressMap, empty_address_map};
pub use error::{Error, Result};
pub(crate) use key_lock::KeyLocks;
pub use limits::check_limit;
pub(crate) use lru::Lru;
pub use patterns::{is_listed, matches_pattern};
pub use status::Status;
pub use text::{one_line, quoted, until_nul};
pub(crate) use weak_table::WeakTable;

/// As major * 1000000 + minor * 1000 + patch.
pub const RELEASE: u32 = 1_002_000;
