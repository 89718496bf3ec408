//! What became of a request: where its program came from, and why it was not cached.

use std::fmt::{self, Display};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::{Key, Miss};

macro_rules! reasons {
    ($($reason:ident $name:literal $phrase:literal,)*) => {
        /// Why a program was not stored.
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Reason {
            $($reason,)*
        }

        impl Reason {
            pub const ALL: &[Reason] = &[$(Reason::$reason,)*];

            /// As the log has it. It never changes.
            pub fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }

            fn phrase(self) -> &'static str {
                [$($phrase,)*][self as usize]
            }
        }
    };
}

reasons! {
    Disabled "disabled" "the cache is off",
    Requested "requested" "the caller asked to bypass the cache",
    InvalidSetting "invalid-setting" "a setting is malformed",
    AlreadyBinary "already-binary" "the source is a binary already",
    MacroInclude "macro-include" "a macro names an included file",
    TimeMacro "time-macro" "the program depends on the time of its build",
    ForcedInclude "forced-include" "a flag forces an include",
    UnknownFlag "unknown-flag" "a flag may make the compiler read other files",
    UnreadableInclude "unreadable-include" "an include cannot be read",
    IncludeLimit "include-limit" "the includes exceed a limit",
    UncertainSource "uncertain-source" "the includes cannot be known for sure",
    LostInBinary "lost-in-binary" "a binary would lose something",
    VariablesChanged "variables-changed" "a variable of the driver's changed after OpenCL started",
    InputsChanged "inputs-changed" "a header, or a folder that is searched for one, changed during the build",
    UnusableDir "unusable-dir" "the cache folder cannot be used",
    WaitExpired "wait-expired" "another builder of this program did not finish in time",
    ExportFailed "export-failed" "the driver gave no usable binary",
    StoreFailed "store-failed" "the entry could not be written",
    SomeDevices "some-devices" "a device is listed twice, or is not the context's",
    NoWorker "no-worker" "there is no worker to store it in the background",
    Specialized "specialized" "the program has specialization constants",
    UnknownPart "unknown-part" "what a linked part was made from is not known",
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Bypass {
    pub reason: Reason,
    pub detail: String,
}

impl Bypass {
    pub fn new(reason: Reason, detail: impl Display) -> Bypass {
        Bypass { reason, detail: detail.to_string() }
    }

    pub fn within(self, file: &Path) -> Bypass {
        Bypass::new(self.reason, format_args!("{} in {}", self.detail, file.display()))
    }
}

impl Display for Bypass {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        let separator = if self.detail.is_empty() { "" } else { ": " };
        write!(out, "{}{separator}{}", self.reason.phrase(), self.detail)
    }
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub enum Origin {
    /// Made step by step, adopted, or not made at all.
    #[default]
    Caller,
    Built,
    Memory,
    Disk,
    CachePath,
    Blob,
    Worker,
    Bundle,
    Remote,
}

impl Origin {
    pub const ALL: &[Origin] = &[
        Origin::Caller,
        Origin::Built,
        Origin::Memory,
        Origin::Disk,
        Origin::CachePath,
        Origin::Blob,
        Origin::Worker,
        Origin::Bundle,
        Origin::Remote,
    ];
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub struct Outcome {
    pub origin: Origin,
    pub bypass: Option<Bypass>,
    /// Why the cache did not have it, if it counted as a miss.
    pub miss: Option<Miss>,
    /// The keys of its cache entries, if it can have any.
    pub keys: Vec<Key>,
}

impl From<Origin> for Outcome {
    fn from(origin: Origin) -> Outcome {
        Outcome { origin, ..Outcome::default() }
    }
}

/// How a request counts in the statistics.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Verdict {
    Hit,
    Miss,
    Bypass(Reason),
}

impl Outcome {
    pub fn reason(&self) -> Option<Reason> {
        self.bypass.as_ref().map(|bypass| bypass.reason)
    }

    pub fn verdict(&self) -> Verdict {
        match self.origin {
            Origin::Memory | Origin::Disk | Origin::CachePath | Origin::Bundle | Origin::Remote => {
                Verdict::Hit
            }
            _ => self.reason().map_or(Verdict::Miss, Verdict::Bypass),
        }
    }
}
