//! Everything below the core: the OpenCL function table, owned wrappers of the
//! `cl_*` objects, what each driver does differently, and the operating system.

mod context;
mod device;
mod kernel;
pub mod loader;
pub mod process;
mod program;
mod query;
pub mod quirks;
#[cfg(feature = "cli")]
pub mod signals;
pub mod table;

pub use context::NativeContext;
pub use device::{Device, Platform, Version};
pub use kernel::NativeKernel;
pub use program::NativeProgram;
pub use query::{Info, until_nul};
