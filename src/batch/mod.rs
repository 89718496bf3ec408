//! Building many programs at once. Drivers run one compiler at a time in a process,
//! so the misses go to worker processes, and come back as cache entries.

mod child;
mod pool;
mod protocol;
mod queue;
mod replay;
mod worker;

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

pub use child::VERB as WORKER_VERB;
pub use pool::{MAX_JOBS, Pool};
pub use protocol::Request;
pub use worker::serve;

pub use crate::task::Outcome;

use crate::cache::{self, Bypass, Entries, Obtained, Provenance, report};
use crate::constants::*;
use crate::context::{self, Context};
use crate::error::{Error, Result};
use crate::identity::Identity;
use crate::program::{Options, Order};
use crate::source::Source;
use crate::status::{OCLSHIM_ERROR_CANCELLED, OCLSHIM_ERROR_COMPILER_CRASHED, OCLSHIM_ERROR_TIMEOUT};
use protocol::Built;

pub struct Batch {
    /// In the order of the request.
    pub outcomes: Vec<Outcome>,
    pub workers: usize,
    /// Why programs were compiled in this process, if no worker could be had.
    pub fallback: Option<Error>,
}

pub fn cancelled() -> Error {
    Error::new(OCLSHIM_ERROR_CANCELLED, "the batch was cancelled before this program was built")
}

/// The outcomes so far, and whether the caller still wants the rest.
struct Ledger<P> {
    outcomes: Vec<Option<Outcome>>,
    progress: P,
    goes_on: bool,
}

impl<P: FnMut(Option<(usize, &Outcome)>) -> bool> Ledger<P> {
    fn settle(&mut self, index: usize, outcome: Outcome) {
        let outcome = self.outcomes[index].insert(outcome);
        self.goes_on = self.goes_on && (self.progress)(Some((index, outcome)));
    }

    fn tick(&mut self) {
        self.goes_on = self.goes_on && (self.progress)(None);
    }
}

/// Gets each source with its flags, as the one-call path would. `progress` hears of each outcome,
/// and of nothing while it waits; it gives false to cancel.
pub fn build(
    context: &Context,
    items: &[(Arc<Source>, Vec<u8>)],
    options: &Options,
    pool: &Pool,
    progress: impl FnMut(Option<(usize, &Outcome)>) -> bool,
) -> Result<Batch> {
    let mut devices: Vec<Identity> = Vec::new();
    for target in context::choose(&context.core.targets, &options.devices)? {
        devices
            .extend(Some(Identity::clone(&target.identity)).filter(|identity| !devices.contains(identity)));
    }
    let platform = context.core.targets[0].device.platform()?;
    let mut ledger = Ledger { outcomes: vec![None; items.len()], progress, goes_on: true };
    ledger.tick();

    // Each request serves all the items that ask for the same thing.
    let (mut requests, mut waiting, mut request_for) =
        (Vec::new(), Vec::<Vec<(usize, Order)>>::new(), HashMap::new());
    for (index, (source, flags)) in items.iter().enumerate() {
        if !ledger.goes_on {
            break;
        }
        let order = match Order::new(&context.core, source, flags, options) {
            Ok(order) => order,
            Err(error) => {
                ledger.settle(index, Err(error.about(source.label())));
                continue;
            }
        };
        let load = || {
            platform
                .past_the_layer(|| cache::find(&order.job, &order.plan))
                .map(|hit| order.deliver(context, hit))
        };
        if let Some(program) = order.find_shared(context).or_else(load) {
            ledger.settle(index, Ok(program));
            continue;
        }
        let flags = order.job.sent.clone().unwrap_or_default();
        let request = *request_for
            .entry((source.kind() as u32, source.digest(), source.name(), flags.clone()))
            .or_insert_with(|| {
                requests.push(Request::Build {
                    source: source.clone(),
                    flags,
                    bypass_cache: options.bypass_cache,
                });
                waiting.push(Vec::new());
                requests.len() - 1
            });
        waiting[request].push((index, order));
    }

    let requests = if ledger.goes_on { &requests[..] } else { &[] };
    let report = pool.run(&devices, requests, |heard| {
        match heard {
            None => ledger.tick(),
            Some((request, reply)) => {
                for (index, order) in std::mem::take(&mut waiting[request]) {
                    ledger.settle(
                        index,
                        platform.past_the_layer(|| receive(context, &order, &devices, reply.clone())),
                    );
                }
            }
        }
        ledger.goes_on
    });
    for (index, order) in waiting.iter().flatten() {
        if ledger.goes_on {
            ledger.settle(*index, order.fulfil(context));
        }
    }
    let outcomes =
        ledger.outcomes.into_iter().map(|outcome| outcome.unwrap_or_else(|| Err(cancelled()))).collect();
    Ok(Batch { outcomes, workers: report.workers, fallback: report.shortfall })
}

/// Makes a worker's reply this process's program.
fn receive(context: &Context, order: &Order, devices: &[Identity], reply: Result<Built>) -> Outcome {
    let Order { job, plan, .. } = order;
    let Built { mut provenance, entries } = reply.map_err(|error| {
        let provenance =
            Provenance { bypass: plan.storable().err(), ..Provenance::from(OCLSHIM_ORIGIN_WORKER) };
        report::report(job, &provenance, false, Duration::ZERO);
        let is_unnamed = matches!(error.status, OCLSHIM_ERROR_COMPILER_CRASHED | OCLSHIM_ERROR_TIMEOUT);
        if is_unnamed { error.about(job.source.label()) } else { error }
    })?;
    if let Some(program) = order.find_shared(context) {
        return Ok(program);
    }
    let entry_for = |identity| entries.get(devices.iter().position(|device| device == identity)?).cloned();
    let entries: Option<Entries> = job.targets.iter().map(|target| entry_for(&*target.identity)).collect();
    // The worker's driver has read today's variables, and ours may not have.
    let entries = entries
        .filter(|_| plan.0.as_ref().err().is_none_or(|why| why.reason != OCLSHIM_BYPASS_VARIABLES_CHANGED));
    let Some((native, entries)) = entries.and_then(|entries| Some((job.load(&entries).ok()?, entries)))
    else {
        // No binary can carry it, but the compiler has shown that it survives it.
        return order.fulfil(context);
    };
    provenance.keys = plan.keys().unwrap_or_default().to_vec();
    if entries.iter().zip(&provenance.keys).any(|(entry, key)| entry.facts.key != *key) {
        provenance = Provenance {
            bypass: Some(Bypass::new(OCLSHIM_BYPASS_INPUTS_CHANGED, "")),
            ..Provenance::from(OCLSHIM_ORIGIN_BUILT)
        };
    }
    if provenance.origin == OCLSHIM_ORIGIN_BUILT {
        provenance.origin = OCLSHIM_ORIGIN_WORKER;
    }
    report::report(job, &provenance, true, Duration::ZERO);
    Ok(order.deliver(context, Obtained { native, provenance, loaded: Some(entries), exported: None }))
}
