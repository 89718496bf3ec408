//! Counts the pending stores, and finishes them for a process that waits.

use std::collections::BTreeSet;
use std::num::NonZero;
use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;

use parking_lot::Mutex;

use super::runner::{self, Runner, was_left};
use crate::base::{Error, Result};
use crate::cache::pending::start_worker;
use crate::os::process;
use crate::settings::{Mode, Settings};
use crate::storage::{Folder, PendingKind};
use crate::worker::TICK;

const MOST_COMPILERS: usize = 4;

#[derive(Default)]
pub struct Finished {
    /// The stores and uploads that are still pending.
    pub left: usize,
    /// Why each store failed that this process tried.
    pub problems: Vec<Error>,
}

fn count(folder: &Folder) -> usize {
    // Stores are counted first: each begins its upload before it ends, so none is missed.
    runner::list(folder, None, false).filter(|pending| pending.has_work).count()
        + folder.held(PendingKind::Upload).len()
}

/// The stores and uploads that have yet to be done, whether or not anyone is doing them.
pub fn count_pending() -> Result<usize> {
    Ok(Folder::open(Settings::current()?.dir()?)?.as_ref().map_or(0, count))
}

/// The same for any cache folder.
pub fn count_pending_in(dir: &Path) -> Result<usize> {
    Ok(Folder::open_shipped(dir)?.as_ref().map_or(0, count))
}

/// Starts a worker for each queue of pending stores that has none. Gives false if one could not be started.
pub fn hand_over_pending() -> Result<bool> {
    let settings = Settings::current()?;
    let Some(folder) = Folder::open(settings.dir()?)?.filter(|_| settings.mode == Mode::On) else {
        return Ok(true);
    };
    let with_work = runner::list(&folder, None, true).filter(|pending| pending.has_work);
    let queues = BTreeSet::from_iter(with_work.map(|pending| pending.file.first_key));
    Ok(queues.iter().all(|queue| start_worker(&folder, &settings, queue) == Ok(None)))
}

/// Does the pending stores at this process's priority, and waits for those that others are doing.
/// `keep_going` is called often with the number that is left, and gives false to stop.
pub fn finish_pending(mut keep_going: impl FnMut(usize) -> bool) -> Result<Finished> {
    let settings = Settings::current()?;
    let Some(folder) = Folder::open(settings.dir()?)? else { return Ok(Finished::default()) };
    if settings.mode != Mode::On {
        let why = Error::unsupported(format!(
            "OCLSHIM_CACHE is {}, so nothing can be stored",
            settings.mode.name()
        ));
        let left = count(&folder);
        return Ok(Finished { left, problems: Vec::from_iter((left > 0).then_some(why)) });
    }
    let (problems, has_stopped) = (Mutex::default(), AtomicBool::new(false));
    let open_work = || {
        runner::list(&folder, None, true).filter(|pending| pending.has_work && !was_left(&problems, pending))
    };
    let _announced = open_work().next().and_then(|_| folder.announce(PendingKind::Finishing));
    let run_all = || {
        let mut runner = Runner::new(&settings, &folder, &problems);
        while !has_stopped.load(Relaxed) {
            if !open_work().any(|pending| runner.run(pending, &mut |_| !has_stopped.load(Relaxed))) {
                thread::sleep(TICK);
            }
        }
    };
    let cores = thread::available_parallelism().map_or(1, NonZero::get);
    thread::scope(|scope| {
        for _ in 0..if process::scarce_resource().is_some() { 1 } else { cores.min(MOST_COMPILERS) } {
            scope.spawn(run_all);
        }
        loop {
            // A worker keeps its slot until it has cleared up after its last store.
            let left = open_work().count() + folder.held(PendingKind::Upload).len();
            let is_done = left == 0
                && [PendingKind::Claim, PendingKind::Slot].iter().all(|kind| folder.held(*kind).is_empty());
            if is_done || !keep_going(left) {
                break has_stopped.store(true, Relaxed);
            }
            thread::sleep(2 * TICK);
        }
    });
    folder.remove_leftovers();
    folder.sweep_pending(false);
    Ok(Finished {
        left: count(&folder),
        problems: problems.into_inner().into_iter().map(|problem| problem.error).collect(),
    })
}
