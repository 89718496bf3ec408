//! Every system call, file lock, process and path rule. What differs between systems is in `unix` and `windows`.

pub mod files;
mod lock;
pub mod paths;
pub mod typed;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub(crate) use lock::FileLock;
pub(crate) use system::background;
pub(crate) use system::child::{self, Child, Launch};
pub(crate) use system::helper;
pub use system::{environment, library, process, signals, text};
#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;
