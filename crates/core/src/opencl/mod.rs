//! OpenCL itself: the function table, and owned `cl_*` objects.

mod context;
mod create;
mod device;
mod kernel;
mod launch;
pub mod loader;
pub mod platform;
mod program;
mod query;
pub mod selector;
pub mod table;
mod target;

pub use context::NativeContext;
pub use device::{Device, Platform};
pub use kernel::NativeKernel;
pub use program::NativeProgram;
pub use query::Info;
pub use target::{Target, choose_targets, devices_of, distinct_identities};
