//! The settings: a call wins over a variable, and a variable over the default.

mod cache;
mod keys;
pub mod remote;
mod values;

pub(crate) use cache::stamp;
pub use cache::{ContextSettings, Listener, RECORD_VARIABLE, Settings, TALLY_VARIABLE, change};
pub use values::{Log, Mode, StoreTime, folder_named};
