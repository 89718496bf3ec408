//! Linux, Android and macOS. What differs among them is in `particular`.

pub mod background;
pub mod child;
pub mod environment;
pub mod files;
mod handed_lock;
pub mod helper;
pub mod library;
mod particular;
pub mod process;
pub mod signals;
pub mod text;

pub(super) use particular::user_cache_dir;
