//! Builds many programs at once. The misses go to worker processes.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::Duration;

use super::pool::Pool;
use super::protocol::{Built, Job};
use super::supervisor::cancelled;
use crate::base::status::{OCLSHIM_ERROR_COMPILER_CRASHED, OCLSHIM_ERROR_TIMEOUT};
use crate::base::{Error, Result};
use crate::cache::{self, Obtained, report};
use crate::compile::Entries;
use crate::driver::OwnCache;
use crate::model::{Bypass, Identity, Origin, Outcome, Reason, Recipe, SentFlags, Source};
use crate::opencl::{choose_targets, distinct_identities};
use crate::program::{Call, Context, Made, Options};

pub struct Batch {
    /// In the order of the request.
    pub outcomes: Vec<Made>,
    pub workers: usize,
    /// Why no worker could be started, if programs were compiled in this process for that reason.
    pub fallback: Option<Error>,
}

/// The outcomes so far, and whether the caller still wants the rest.
struct Results<P> {
    outcomes: Vec<Option<Made>>,
    progress: P,
    goes_on: bool,
}

impl<P: FnMut(Option<(usize, &Made)>) -> bool> Results<P> {
    fn settle(&mut self, index: usize, outcome: Made) {
        let outcome = self.outcomes[index].insert(outcome);
        self.goes_on = self.goes_on && (self.progress)(Some((index, outcome)));
    }

    fn tick(&mut self) {
        self.goes_on = self.goes_on && (self.progress)(None);
    }
}

/// Gets each source with its flags, as the one-call path would. `progress` is called with each outcome, and with
/// `None` while waiting; it returns false to cancel.
pub fn build(
    context: &Context,
    items: &[(Arc<Source>, Vec<u8>)],
    options: &Options,
    pool: &Pool,
    progress: impl FnMut(Option<(usize, &Made)>) -> bool,
) -> Result<Batch> {
    let devices = distinct_identities(&choose_targets(&context.compiler.targets, &options.devices)?);
    let mut results = Results { outcomes: vec![None; items.len()], progress, goes_on: true };
    results.tick();

    // Each job serves all the items that ask for the same thing.
    let (mut jobs, mut waiting, mut job_for) = (Vec::new(), Vec::<Vec<(usize, Call)>>::new(), HashMap::new());
    for (index, (source, flags)) in items.iter().enumerate() {
        if !results.goes_on {
            break;
        }
        let recipe = Recipe::Build { source: source.clone(), flags: SentFlags::verbatim(Some(flags)) };
        let call = match Call::new(context, &recipe, options, None) {
            Ok(call) => call,
            Err(error) => {
                results.settle(index, Err(error.about(source.label())));
                continue;
            }
        };
        // Only a worker can complete an entry that it finds.
        let may_look = !pool.adds_driver_files
            || call.request.profile().own_cache.and_then(OwnCache::private_compile).is_none();
        let find = || may_look.then(|| cache::find(&call.request))?.map(|hit| call.deliver(Ok(hit)));
        if let Some(answer) = call.remembered().or_else(find) {
            results.settle(index, answer);
            continue;
        }
        let recipe = &call.request.recipe;
        let same =
            (source.kind() as u32, source.digest(), source.name(), recipe.flags().text().map(Vec::from));
        let job = *job_for.entry(same).or_insert_with(|| {
            jobs.push(Job::Build { recipe: recipe.clone(), bypass_cache: options.bypass_cache });
            waiting.push(Vec::new());
            jobs.len() - 1
        });
        waiting[job].push((index, call));
    }

    let jobs = if results.goes_on { &jobs[..] } else { &[] };
    let ran = pool.run(&devices, jobs, |heard| {
        match heard {
            None => results.tick(),
            Some((job, reply)) => {
                for (index, call) in std::mem::take(&mut waiting[job]) {
                    results.settle(index, receive(&call, &devices, reply.clone()));
                }
            }
        }
        results.goes_on
    });
    for (index, call) in waiting.iter().flatten() {
        if results.goes_on {
            results.settle(*index, call.answer());
        }
    }
    let outcomes =
        results.outcomes.into_iter().map(|outcome| outcome.unwrap_or_else(|| Err(cancelled()))).collect();
    Ok(Batch { outcomes, workers: ran.workers, fallback: ran.shortfall })
}

/// Makes a worker's reply this process's program.
fn receive(call: &Call, devices: &[Identity], reply: Result<Built>) -> Made {
    let request = &call.request;
    let Built { mut outcome, entries, .. } = match reply {
        Ok(built) => built,
        Err(error) => {
            let miss = cache::explain(request, None).map(|explained| explained.miss);
            let outcome = Outcome { bypass: request.plan.bypass.clone(), miss, ..Origin::Worker.into() };
            report(request, &outcome, false, Duration::ZERO);
            let is_unnamed = matches!(error.status, OCLSHIM_ERROR_COMPILER_CRASHED | OCLSHIM_ERROR_TIMEOUT);
            return call.deliver(Err(if is_unnamed { error.about(request.recipe.label()) } else { error }));
        }
    };
    if let Some(answer) = call.remembered() {
        return answer;
    }
    let entry_for = |identity| entries.get(devices.iter().position(|device| device == identity)?).cloned();
    let entries: Option<Entries> =
        request.targets.iter().map(|target| entry_for(&*target.identity)).collect();
    // The worker's driver has read today's variables, and ours may not have.
    let entries = entries.filter(|_| {
        request.inputs.uncacheable_reason().is_none_or(|why| why.reason != Reason::VariablesChanged)
    });
    let Some((native, entries)) = entries.and_then(|entries| Some((request.load(&entries).ok()?, entries)))
    else {
        // Its binary cannot replace a build from source. It did not crash the worker's compiler, so it is built
        // here.
        return call.answer();
    };
    outcome.keys = request.plan.keys.clone();
    if entries.iter().zip(&outcome.keys).any(|(entry, key)| entry.facts.key != *key) {
        outcome = Outcome { bypass: Some(Bypass::new(Reason::InputsChanged, "")), ..Origin::Built.into() };
    }
    if outcome.origin == Origin::Built {
        outcome.origin = Origin::Worker;
    }
    report(request, &outcome, true, Duration::ZERO);
    call.deliver(Ok(Obtained { native: Some(native), outcome, entries }))
}
