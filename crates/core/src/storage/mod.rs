//! Bytes under keys: in memory, in a folder, in a bundle or in a shared cache. Locks and leases stay in here.

mod entries;
mod eviction;
mod folder;
mod histories;
pub(crate) mod memory;
mod pending;
mod readable_copy;
pub mod remote;
mod scratch;
mod tiers;
mod total;
mod turns;
mod uses;

pub use eviction::Listed;
pub(crate) use folder::Folder;
pub(crate) use memory::Bytes;
pub(crate) use pending::{DAY, FAILURES_LAST, PendingFile, PendingKind};
pub(crate) use readable_copy::ReadableCopy;
pub(crate) use scratch::Scratch;
pub(crate) use tiers::{Tier, tiers};
pub(crate) use turns::{LockUse, Reach, Turn, TurnRules, Waited, wait_for_turn};
pub use uses::Uses;
