//! Everything that oclshim stores. docs/formats.md specifies the bytes.
//!
//! A released layout never changes. A new one takes the next version number,
//! and its decoder goes on reading the old ones; tests/samples holds one of each.

pub mod blob;
pub mod entry;
pub mod envelope;
pub mod recording;
