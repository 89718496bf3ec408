//! Why the cache did not have a program.

use std::fmt::{self, Display};

use serde::{Deserialize, Serialize};

macro_rules! causes {
    ($($cause:ident $name:literal,)*) => {
        #[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
        pub enum Cause {
            $($cause,)*
        }

        impl Cause {
            pub const ALL: &[Cause] = &[$(Cause::$cause,)*];

            /// As the log has it. It never changes.
            pub fn name(self) -> &'static str {
                [$($name,)*][self as usize]
            }
        }
    };
}

causes! {
    New "new",
    Source "source",
    ChangingSource "changing-source",
    Header "header",
    Flags "flags",
    Variable "variable",
    Device "device",
    Driver "driver",
    Evicted "evicted",
    Removed "removed",
    Pending "pending",
    Damaged "damaged",
    Refused "refused",
    Unreadable "unreadable",
    NotLoadable "not-loadable",
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Miss {
    pub cause: Cause,
    /// It names all that differs, of which `cause` is the first.
    pub message: String,
}

impl Miss {
    pub fn new(cause: Cause, message: impl Display) -> Miss {
        Miss { cause, message: message.to_string() }
    }
}

impl Display for Miss {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}: {}", self.cause.name(), self.message)
    }
}
