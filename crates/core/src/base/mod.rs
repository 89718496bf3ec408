//! Errors, statuses and limits.

mod error;
pub mod limits;
mod registry;
pub mod status;
mod text;

pub use error::{Error, Result};
pub use limits::check_limit;
pub(crate) use registry::Registry;
pub use status::Status;
pub use text::{one_line, quoted, until_nul};

/// As major * 1000000 + minor * 1000 + patch.
pub const RELEASE: u32 = 1_001_000;
