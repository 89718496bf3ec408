//! The program cache. It may cost time; it may never change a result or fail a build.
//!
//! [`get`] is its one entrance: the library, the layer, workers and replays all call it.

mod borrowed_home;
pub mod counters;
mod eviction;
mod folder;
mod key_lock;
mod memory;
mod moved;
pub(crate) mod pending;
mod provenance;
pub mod remote;
pub mod report;
mod request;
mod search;
pub mod settings;
mod store;
pub(crate) mod tier;
mod upkeep;
pub(crate) mod workers;

use std::time::{Duration, Instant};

pub use borrowed_home::keep_pocl_out_of_borrowed_home;
pub use eviction::Listed;
pub(crate) use folder::Folder;
pub(crate) use key_lock::KeyLocks;
pub(crate) use moved::Moved;
pub use pending::VERB as QUEUE_VERB;
pub use provenance::Provenance;
use remote::Turn;
pub use request::{Caller, OwnCache, Policy, Request, Wanted};
use search::Search;
use store::Store;
pub(crate) use upkeep::clear_memory;
pub use upkeep::{
    check, contains, for_each_entry_in, has_workers, list, pending, prune, read, remove, usage,
};

use crate::base::Result;
use crate::compile::Entries;
use crate::model::{Origin, Outcome};
use crate::opencl::NativeProgram;

pub struct Obtained {
    /// `None` only after a hit for [`Wanted::Binaries`].
    pub native: Option<NativeProgram>,
    pub outcome: Outcome,
    /// What a hit found, or what was exported after a build. Empty if nothing was.
    pub entries: Entries,
}

/// Gives the program from the first tier that has it. Otherwise it calls `build`, which is
/// usually [`Request::build`], and stores the result.
pub fn get(request: &Request, build: impl FnOnce(&Request) -> Result<NativeProgram>) -> Result<Obtained> {
    static BUILDING: KeyLocks = KeyLocks::new();
    let _alone = request.keys().first().map(|key| BUILDING.lock(key, request.deadline()));
    let mut search = Search::new(request);
    if let Some(hit) = search.run() {
        return Ok(hit);
    }
    let lease = match remote::wait_for_turn(request, || search.run()) {
        Turn::Found(hit) => return Ok(hit),
        Turn::Build(lease) => lease,
    };
    let store = Store::prepare(request);
    let lease = store.will_write().then_some(lease);
    // Whoever had the lock has probably stored it, even if the lock never came to us.
    if let Some(hit) = store.may_have_waited().then(|| search.run_locally()).flatten() {
        return Ok(hit);
    }
    let started = Instant::now();
    let built = build(request);
    let build_time = request.policy.build_time.unwrap_or_else(|| started.elapsed());
    let (entries, bypass) = store.finish(request, built.as_ref().ok(), build_time);
    if let Some(lease) = lease.filter(|_| bypass.is_none()) {
        lease.fulfil(request, &entries);
    }
    let outcome = Outcome { origin: Origin::Built, bypass, keys: request.keys().to_vec() };
    report::report(request, &outcome, built.is_ok(), Duration::ZERO);
    Ok(Obtained { native: Some(built?), outcome, entries })
}

/// The first half of [`get`], for a batch, which has workers call all of it for the misses.
pub(crate) fn find(request: &Request) -> Option<Obtained> {
    Search::new(request).run()
}
