//! Contexts and programs, as the C API shows them.

mod binaries;
mod build;
mod bundled;
mod context;
mod create;
mod kernels;
mod memo;
mod object;
mod one_call;
mod options;
mod queries;
mod state;
mod stored;
mod task;

pub use context::Context;
pub use object::{Made, Program};
pub(crate) use one_call::Call;
pub use one_call::clear_memory;
pub use options::Options;
pub use task::Task;
