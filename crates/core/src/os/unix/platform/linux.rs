//! Linux.

mod container;
mod start;
mod stub;

use std::fs;
use std::path::PathBuf;

pub use container::{exit_ends_workers, parent_exit_ends_workers, scarce_resource};
use etcetera::BaseStrategy;
pub use start::start_unseen;
pub use stub::stub_with_symbol;

pub const LOADERS: &[&str] = &["libOpenCL.so.1"];
pub const LOADER_REMEDY: &str = "install one, on Debian or Ubuntu with `apt install ocl-icd-libopencl1`";

pub fn user_cache_dir() -> Option<PathBuf> {
    Some(etcetera::base_strategy::Xdg::new().ok()?.cache_dir())
}

pub fn lower_priority(niceness: i32) {
    // A session may be scheduled as a group, whose share a priority within it does not lower.
    let _ = fs::write("/proc/self/autogroup", niceness.to_string());
    // When memory runs out, the kernel is to kill this process first.
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
}
