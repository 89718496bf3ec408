//! Plain values. Nothing here needs OpenCL.

mod family;
mod flags;
mod identity;
mod key;
pub mod opencv;
mod outcome;
mod recipe;
mod source;
mod spirv;

pub use family::Family;
pub use flags::{Flags, Role, is_space};
pub(crate) use flags::{is_library_option, without_quotes};
pub use identity::Identity;
pub use key::from_hex;
pub use key::{Key, hex};
pub use outcome::{Bypass, Origin, Outcome, Reason, Verdict};
pub(crate) use recipe::or_null;
pub use recipe::{Recipe, SentFlags, Step};
pub(crate) use source::{BLOB_MAGIC, binary_fault};
pub use source::{Kind, Part, Source};
