//! Everything that oclshim stores. docs/formats.md specifies the bytes.
//!
//! A released layout never changes. A new one takes the next version number,
//! and its decoder goes on reading the old ones; tests/release/samples holds one of each.

pub mod blob;
pub mod bundle;
pub mod entry;
mod envelope;
pub mod history;
mod identity;
mod launches;
mod legacy;
mod recipe;
pub mod recording;
pub mod signed;

pub use blob::{Blob, DeviceBinary};
pub use entry::{Answer, DriverFile, Entry, Facts, KernelDetails, KernelFacts};
pub use envelope::Format;
pub(crate) use envelope::{Reader, Writer};
pub use legacy::LegacyProgram;
pub use recording::{Header, Recorded};
