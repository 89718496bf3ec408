//! What workers do: the builds of a batch, and pending stores.
//!
//! Drivers run one compiler at a time in a process, and a compiler may crash or hang. So each worker
//! supervises a compiler process of its own, and the programs come back as cache entries.

pub mod batch;
mod compiler;
mod finish;
mod foreground;
mod order;
mod pool;
mod protocol;
mod replay;
mod runner;
mod stores;
mod supervisor;

pub use compiler::serve as serve_compiler;
pub use finish::{Finished, count_pending, count_pending_in, finish_pending, hand_over_pending};
pub use foreground::serve as serve_foreground;
pub use pool::{MAX_JOBS, Pool, serve as serve_batch};
pub use protocol::Job;
pub use stores::serve as serve_stores;
