//! What every store does, the names in it, and the two ways in which a request fails.

use std::fmt::Display;
use std::time::Duration;

use oclshim_core::base::status::{OCLSHIM_ERROR_IO, OCLSHIM_ERROR_UNSUPPORTED};
use oclshim_core::base::{Error, Result};
use oclshim_core::model::{Key, from_hex, hex};

pub const MAX_OBJECT_SIZE: usize = 256 << 20;
pub const ENTRIES: &str = "v1/";
pub const INDEX: &str = "v1/index";
pub const LEASES: &str = "leases/";
/// A lease that is not renewed for this long is free.
pub const LEASE_TIME: Duration = Duration::from_secs(6);

/// Each call is one attempt, with no time limit. [`Retrying`](super::Retrying) adds both.
pub trait Store: Send + Sync {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>>;

    /// The names under [`ENTRIES`].
    fn list(&self) -> Result<Vec<String>>;

    fn put(&self, name: &str, bytes: &[u8]) -> Result<()>;

    /// False if the name is taken. A store that has no conditional writes refuses.
    fn put_if_absent(&self, name: &str, bytes: &[u8]) -> Result<bool>;

    fn remove(&self, name: &str) -> Result<()>;

    fn is_read_only(&self) -> bool {
        false
    }
}

pub fn entry_name(key: &Key) -> String {
    format!("{ENTRIES}{}.signed", hex(key))
}

/// For a name with or without its folders.
pub fn key_named(name: &str) -> Option<Key> {
    from_hex(name.trim().rsplit('/').next()?.strip_suffix(".signed")?)
}

pub fn lease_name(key: &Key) -> String {
    format!("{LEASES}{}", hex(key))
}

/// Another attempt may succeed.
pub fn passing_fault(cause: impl Display) -> Error {
    Error::new(OCLSHIM_ERROR_IO, format!("the remote is unavailable: {cause}"))
}

pub fn is_passing(error: &Error) -> bool {
    error.status == OCLSHIM_ERROR_IO
}

/// Another attempt would get the same answer.
pub fn refusal(why: impl Display) -> Error {
    Error::unsupported(format!("the remote refused: {why}"))
}

pub fn is_refusal(error: &Error) -> bool {
    error.status == OCLSHIM_ERROR_UNSUPPORTED
}

pub fn read_only() -> Error {
    Error::unsupported(
        "an http or https remote is only read; use webdav:// or webdavs:// to write to the server, or \
         `oclshim cache push --site FOLDER` to write the files that it serves",
    )
}
