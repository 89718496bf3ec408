//! Linux, Android and macOS. What differs among them is in `platform`.

pub mod channel;
pub mod child;
pub mod detached;
pub mod environment;
pub mod files;
pub mod library;
mod platform;
pub mod process;
mod relayed;
pub mod sharing;
pub mod signals;
pub mod text;

pub(super) use platform::user_cache_dir;
