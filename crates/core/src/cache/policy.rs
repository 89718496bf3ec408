//! What a door says of its caller. Only the plan reads it.

use std::path::PathBuf;
use std::time::Duration;

use crate::model::{Bypass, Launches};
use crate::settings::ContextSettings;

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Wanted {
    #[default]
    Program,
    /// A hit is verified, and not loaded.
    Binaries,
    /// The caller cannot use a loaded program, but the next one may.
    Build,
}

#[derive(Clone, Default)]
pub enum Caller {
    #[default]
    Library,
    /// It answers kernel queries itself, so a binary may lose those answers.
    Layer,
    /// A worker whose parent waits for the entries.
    BatchWorker(WorkerTask),
    /// A worker that nobody waits for.
    StoreWorker(WorkerTask),
}

#[derive(Clone, Default)]
pub struct WorkerTask {
    /// The entries must have machine code for these.
    pub launches: Launches,
    /// The application's own driver cache, which shows what else it has launched.
    pub application_cache: Option<PathBuf>,
    /// What the application's build took. A worker's own time says more about its priority.
    pub build_time: Option<Duration>,
    /// The program will reach an application whose caller answers kernel queries, or reach none.
    pub may_lose_kernel_info: bool,
}

#[derive(Clone, Default)]
pub struct Policy {
    pub wanted: Wanted,
    pub caller: Caller,
    pub context: ContextSettings,
    /// The caller's own reason to leave the cache alone.
    pub bypass: Option<Bypass>,
    /// The program will not be shared, so its entries stay in memory for the next caller.
    pub keeps_in_memory: bool,
    /// The caller's program has been through a build or a compile, whose traces must not be stored.
    pub is_rebuild: bool,
    /// The caller has asked to be called back.
    pub has_callback: bool,
}
