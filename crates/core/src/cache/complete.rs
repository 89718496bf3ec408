//! Adds to an entry what the driver compiles only after the build: for a launch, or for a kernel that is created.

mod driver_files;
mod kernels;
mod launches;
mod worker;

pub use driver_files::{add_driver_files, ask_for_driver_files, lack_driver_files};
pub use kernels::KernelCollector;
pub use launches::{LaunchCheck, missing_launches};
