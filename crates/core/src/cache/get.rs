//! The way of every request.

use std::time::{Duration, Instant};

use super::Request;
use super::complete::ask_for_driver_files;
use super::explain::explain;
use super::report::report;
use super::search::{Obtained, Search};
use super::store::{Built, PreparedStore};
use crate::base::{KeyLocks, Result};
use crate::model::{Origin, Outcome};
use crate::opencl::NativeProgram;
use crate::storage::Reach;

/// Gives the program from the first tier that has it. Otherwise it calls `make`, which is
/// usually [`build`], and stores the result.
pub fn get(request: &Request, make: impl FnOnce(&Request) -> Result<NativeProgram>) -> Result<Obtained> {
    static BUILDING: KeyLocks = KeyLocks::new();
    let plan = &request.plan;
    let _alone = plan.keys.first().map(|key| BUILDING.lock(key, plan.turn.deadline));
    let mut search = Search::new(request);
    if let Some(hit) = search.run(Reach::Everywhere) {
        return Ok(hit);
    }
    let mut store = match PreparedStore::new(request, |reach| search.run(reach)) {
        Ok(store) => store,
        Err(hit) => return Ok(hit),
    };
    let explained = explain(request, search.problem.take());
    let find_built = || {
        search.follows_build = explained.as_ref().map(|explained| explained.miss.clone());
        search.run(Reach::ThisMachine).map(|hit| (hit.entries.clone(), hit))
    };
    if let Some(built) = store.build_for_fleet(find_built) {
        explained.inspect(|explained| explained.remember(request));
        return Ok(built);
    }
    let started = Instant::now();
    let made = request.inputs.watch_during(|| make(request));
    let time = plan.task.as_ref().and_then(|task| task.build_time).unwrap_or_else(|| started.elapsed());
    let built =
        made.as_ref().ok().map(|native| Built { native, time, earlier_launches: search.earlier_launches });
    let (entries, bypass) = store.finish(built, build);
    if bypass.is_none() {
        ask_for_driver_files(request, &entries);
    }
    let miss = explained.and_then(|explained| explained.conclude(request, made.is_ok(), bypass.is_some()));
    let outcome = Outcome { origin: Origin::Built, bypass, miss, keys: plan.keys.clone() };
    report(request, &outcome, made.is_ok(), Duration::ZERO);
    Ok(Obtained { native: Some(made?), outcome, entries })
}

/// Has the driver make a new program. The parts of a link come through the cache.
pub fn build(request: &Request) -> Result<NativeProgram> {
    let parts = request.parts().map(|part| Ok(get(&part, build)?.native)).collect::<Result<Vec<_>>>()?;
    request.compiler.make(&request.sent, &parts.iter().flatten().collect::<Vec<_>>(), &request.targets)
}
