//! Plain values. Nothing here needs OpenCL.

mod flags;
mod identity;
mod kernel_names;
mod key;
mod launches;
mod miss;
pub mod opencv;
mod options;
mod outcome;
mod recipe;
mod source;
mod spirv;

pub(crate) use flags::without_quotes;
pub use flags::{Flags, Folders, Role, is_space};
pub use identity::Identity;
pub use key::{Key, from_hex, hex};
pub use launches::{Launch, Launches, add_launches};
pub use miss::{Cause, Miss};
pub(crate) use options::{Effect, attached_argument, effect_of, is_library_option};
pub use outcome::{Bypass, Origin, Outcome, Reason, Verdict};
pub(crate) use recipe::or_null;
pub use recipe::{Recipe, SentFlags, Step};
pub(crate) use source::{BLOB_MAGIC, binary_fault};
pub use source::{Kind, Part, Source};
