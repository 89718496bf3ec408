//! Where a program came from, and why it was not cached.

use std::fmt::{self, Display};
use std::path::Path;

use crate::constants::*;
use crate::format::entry::Key;

/// A short name and a phrase for each `OCLSHIM_BYPASS_*`, in order.
pub const BYPASS_REASONS: [(&str, &str); OCLSHIM_BYPASS_SOME_DEVICES as usize + 1] = [
    ("none", ""),
    ("disabled", "the cache is off"),
    ("requested", "the caller asked to bypass the cache"),
    ("invalid-setting", "a setting is malformed"),
    ("already-binary", "the source is a binary already"),
    ("macro-include", "a macro names an included file"),
    ("time-macro", "the program depends on the time of its build"),
    ("forced-include", "a flag forces an include"),
    ("unknown-flag", "a flag may make the compiler read other files"),
    ("unreadable-include", "an include cannot be read"),
    ("include-limit", "the includes exceed a limit"),
    ("uncertain-source", "the includes cannot be known for sure"),
    ("lost-in-binary", "a flag asks for something that a binary loses"),
    ("variables-changed", "a variable of the driver's changed after OpenCL started"),
    ("inputs-changed", "a header changed during the build"),
    ("unusable-dir", "the cache folder cannot be used"),
    ("wait-expired", "another builder of this program did not finish in time"),
    ("export-failed", "the driver gave no usable binary"),
    ("store-failed", "the entry could not be written"),
    ("some-devices", "the build is for only some of the program's devices"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Bypass {
    /// An `OCLSHIM_BYPASS_*`.
    pub reason: u32,
    pub detail: String,
}

impl Bypass {
    pub fn new(reason: u32, detail: impl Display) -> Bypass {
        Bypass { reason, detail: detail.to_string() }
    }

    pub fn within(self, file: &Path) -> Bypass {
        Bypass::new(self.reason, format_args!("{} in {}", self.detail, file.display()))
    }

    pub fn name(&self) -> &'static str {
        BYPASS_REASONS[self.reason as usize].0
    }
}

impl Display for Bypass {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.detail.is_empty() { "" } else { ": " };
        write!(out, "{}{separator}{}", BYPASS_REASONS[self.reason as usize].1, self.detail)
    }
}

#[derive(Clone, Debug, Default)]
pub struct Provenance {
    /// An `OCLSHIM_ORIGIN_*`.
    pub origin: u32,
    pub bypass: Option<Bypass>,
    /// The keys of its cache entries, if it can have any.
    pub keys: Vec<Key>,
}

impl From<u32> for Provenance {
    fn from(origin: u32) -> Provenance {
        Provenance { origin, ..Provenance::default() }
    }
}

impl Provenance {
    pub fn bypass_reason(&self) -> u32 {
        self.bypass.as_ref().map_or(OCLSHIM_BYPASS_NONE, |bypass| bypass.reason)
    }

    /// For a hit, the tier's name and its counter.
    pub fn tier(&self) -> Option<(&'static str, u32)> {
        match self.origin {
            OCLSHIM_ORIGIN_MEMORY => Some(("memory", OCLSHIM_COUNTER_MEMORY_HITS)),
            OCLSHIM_ORIGIN_DISK => Some(("disk", OCLSHIM_COUNTER_DISK_HITS)),
            OCLSHIM_ORIGIN_CACHE_PATH => Some(("path", OCLSHIM_COUNTER_CACHE_PATH_HITS)),
            _ => None,
        }
    }

    /// "hit", "miss" or "bypass".
    pub fn outcome(&self) -> &'static str {
        match (self.tier(), &self.bypass) {
            (Some(_), _) => "hit",
            (None, None) => "miss",
            (None, Some(_)) => "bypass",
        }
    }
}
