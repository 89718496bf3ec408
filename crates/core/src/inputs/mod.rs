//! All that a build depends on besides its recipe, and the key that follows from both.

mod conditions;
mod definitions;
mod driver_build;
mod in_memory;
mod includes;
mod key;
mod macros;
mod options;
mod pasting;
mod places;
mod readings;
mod resolved;
mod scan;
mod settings;
mod stamp;
mod sweep;
mod texts;
mod tokens;
mod tree;
mod watch;

pub(crate) use driver_build::driver_build;
pub(crate) use key::version_1_keys;
pub use key::{KeyPart, PartKind};
pub use macros::computed_names;
pub use options::search_dirs;
pub use resolved::Inputs;
pub use scan::scan;
pub use settings::{injected_flags, remember_variables};
pub(crate) use settings::{is_variable_of_driver, variables_of_driver};
pub(crate) use watch::{Snapshot, Watch};
