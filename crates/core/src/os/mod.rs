//! Every system call, file lock, process and path rule. What differs between systems is in `unix` and `windows`.

mod command;
pub(crate) mod cpu;
mod file_info;
pub mod files;
mod fingerprint;
mod kept_file;
mod lock;
mod lock_marker;
pub mod parse;
pub mod paths;
pub mod shared_files;
#[cfg(unix)]
mod unix;
#[cfg(windows)]
mod windows;

pub(crate) use command::CommandLine;
pub(crate) use kept_file::KeptFile;
pub(crate) use lock::FileLock;
pub(crate) use system::channel::Channel;
pub(crate) use system::{child, detached};
pub use system::{environment, library, process, signals, text};
#[cfg(unix)]
use unix as system;
#[cfg(windows)]
use windows as system;
