//! Where events go: the process's counters, the log, and the tally of `oclshim run`.

pub mod counters;
mod log;
mod tally;

pub(crate) use log::check_log;
pub use log::log;
pub use tally::{Event, TalliedMiss};
