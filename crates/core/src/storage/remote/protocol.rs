//! What a process and its helper say to each other.

use std::ffi::OsString;
use std::time::Duration;

use serde::{Deserialize, Serialize};

use crate::base::Result;
use crate::model::Key;

#[derive(Serialize, Deserialize)]
pub enum Ask {
    Get(Key),
    /// Takes the lease if it is free, and if this helper can upload.
    Claim(Key),
    /// Only says whether someone has the lease.
    Watch(Key),
    /// Gives up the lease, after the uploads that came before.
    Release(Key),
    /// The same, and tells those who wait that no entry will come.
    Abandon(Key),
    /// Its result is noted in `cache_dir`.
    Upload {
        #[serde(with = "serde_bytes")]
        entry: Vec<u8>,
        cache_dir: OsString,
        /// It completes an entry that was stored before, and is not counted again.
        is_update: bool,
    },
    /// It is answered when all that came before is done.
    Flush,
}

impl Ask {
    /// The others are queued, and answered at once.
    pub(super) fn waits_for_store(&self) -> bool {
        matches!(self, Ask::Get(_) | Ask::Claim(_) | Ask::Watch(_) | Ask::Flush)
    }
}

/// With the time that the helper has for it.
pub type Request = (Ask, Duration);
/// After an error, the helper can still be asked.
pub type Reply = Result<Answer>;

#[derive(PartialEq, Serialize, Deserialize)]
pub enum Answer {
    /// There is no entry, nobody to wait for, or no right to upload.
    Nothing,
    Done,
    /// A signed entry, whose signature has been checked.
    Entry(#[serde(with = "serde_bytes")] Vec<u8>),
    /// Someone else has the lease.
    Busy,
    /// Why the entry that is there cannot be trusted.
    Rejected(String),
    /// Why this helper will write no more. It still reads.
    Unwritable(String),
}
