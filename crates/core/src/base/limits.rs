//! The limits on inputs. The C header states the sizes, which are in bytes, so they may only rise.

use std::fmt::Display;
use std::time::Duration;

use super::status::OCLSHIM_ERROR_LIMIT_EXCEEDED;
use super::{Error, Result};

pub const MAX_SOURCE_SIZE: usize = 256 << 20;
pub const MAX_FLAGS_SIZE: usize = 1 << 20;
/// For a driver's binary, and for any stored format.
pub const MAX_BLOB_SIZE: usize = 1 << 30;
/// A longer wait is as good as for ever, and might overflow the clock.
pub const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

pub fn check_limit(what: impl Display, size: usize, limit: usize) -> Result<()> {
    if size <= limit {
        return Ok(());
    }
    Err(Error::new(OCLSHIM_ERROR_LIMIT_EXCEEDED, format!("{what} exceeds the limit of {limit}")))
}
