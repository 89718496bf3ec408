//! What a process and its helper say to each other.

use std::ffi::OsString;

use serde::{Deserialize, Serialize};

use crate::base::Result;
use crate::model::Key;
use crate::worker::Parent;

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
    /// It is answered at once. Its result is noted in `cache_dir`.
    Upload {
        key: Key,
        #[serde(with = "serde_bytes")]
        entry: Vec<u8>,
        cache_dir: OsString,
    },
    /// It is answered when all that came before is done.
    Flush,
}

#[derive(PartialEq, Serialize, Deserialize)]
pub enum Answer {
    /// There is no entry, nobody to wait for, or no right to upload.
    Nothing,
    Done,
    /// A trusted key has signed it.
    Entry(#[serde(with = "serde_bytes")] Vec<u8>),
    /// Someone else has the lease.
    Busy,
    /// Why the entry that is there cannot be trusted.
    Rejected(String),
    /// Why this helper will write no more. It still reads.
    Unwritable(String),
}

/// The helper's end. After an error the process asks no more. Returns when the process has ended or given up.
pub fn serve(parent: Parent, mut answer: impl FnMut(Ask) -> Result<Answer>) {
    while let Some(ask) = parent.receive() {
        parent.reply(&answer(ask));
    }
}
