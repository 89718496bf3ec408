//! The core of oclshim: from source and flags to a built program, through the cache.
//!
//! Each folder imports only those above it in this list, and no files import each other, which
//! tests/structure.rs checks. What a folder's `mod.rs` marks `pub` is all that the doors and the command can use.

pub mod base;

#[allow(unsafe_code)]
pub mod os;

pub mod model;

pub mod format;

pub mod driver;

pub mod inputs;

#[allow(unsafe_code)]
pub mod opencl;

pub mod compile;

pub mod settings;

pub mod report;

pub mod worker;

pub mod storage;

pub mod cache;

pub mod program;

pub mod jobs;
