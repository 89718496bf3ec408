//! A bundle: programs by name and entries by key, for many devices, in one file.
//!
//! Each part has a checksum of its own and is found through a hash table, so a program costs
//! the same few reads however many there are.

mod contents;
mod index;
mod program;
mod reader;
mod strip;

pub use contents::Contents;
pub use index::FORMAT;
pub use program::{FORMAT as PROGRAM_FORMAT, PackedBinary, PackedProgram};
pub use reader::Bundle;
