//! What Linux, Android and macOS each do their own way. Each gives the same names.

#[cfg(target_os = "android")]
mod android;
#[cfg(not(target_os = "linux"))]
mod double_fork;
#[cfg(target_os = "linux")]
mod linux;
#[cfg(not(target_os = "macos"))]
mod linux_kernel;
#[cfg(target_os = "macos")]
mod macos;

#[cfg(target_os = "android")]
pub use {android::*, double_fork::*, linux_kernel::*};
#[cfg(target_os = "macos")]
pub use {double_fork::*, macos::*};
#[cfg(target_os = "linux")]
pub use {linux::*, linux_kernel::*};
