//! The worker of a queue of pending stores. It runs at a low priority, and nobody waits for it.

use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::runner::{self, Pending, Runner, was_left};
use crate::base::Result;
use crate::model::Key;
use crate::os::{detached, process};
use crate::settings::Settings;
use crate::storage::{Folder, PendingKind};
use crate::worker::{Parent, TICK};

/// On drivers that compile a kernel at its launch, a store waits this long for the application to launch its
/// kernels or to end.
const TIME_FOR_LAUNCHES: Duration = Duration::from_secs(2);
/// A stored program is built again for new launches no more often than this.
const TIME_BETWEEN_UPDATES: Duration = Duration::from_secs(10);
const TIME_BETWEEN_LOOKS: Duration = Duration::from_secs(1);
/// A worker gives up its slot after this many jobs, so that other queues get a turn.
const JOBS_FOR_ONE_SLOT: usize = 32;

pub fn serve(parent: Parent) -> Result<()> {
    let Some(queue) = parent.receive::<Key>() else { return Ok(()) };
    let settings = Settings::current()?;
    let Some(folder) = Folder::open(settings.dir()?)? else { return Ok(()) };
    let mut lock = folder.lock_pending(PendingKind::QueueLock, &[queue])?;
    parent.reply(&());
    drop(parent);
    detached::lower_priority();

    let problems = Mutex::default();
    let open_work =
        || runner::list(&folder, Some(&queue), true).filter(|pending| !was_left(&problems, pending));
    let is_being_finished = || !folder.held(PendingKind::Finishing).is_empty();
    while lock.is_some() {
        let all = Vec::from_iter(open_work());
        if all.is_empty() {
            // A job that was queued just before the lock was released has started no worker, so look again.
            drop(lock);
            lock = open_work()
                .next()
                .and_then(|_| folder.lock_pending(PendingKind::QueueLock, &[queue]).ok()?);
            continue;
        }
        let applications = Vec::from_iter(
            all.iter().filter(|one| one.application_is_running).map(|one| one.store.application_id),
        );
        let due = Vec::from_iter(all.into_iter().filter(is_due).take(JOBS_FOR_ONE_SLOT));
        if due.is_empty() || is_being_finished() {
            wait_for_news(&folder, &applications);
        } else if let Some(_slot) = folder.take_slot()? {
            let mut runner = Runner::new(&settings, &folder, &problems);
            for pending in due.into_iter().take_while(|_| !is_being_finished()) {
                // A process that waits for the stores does them at its own priority, which matters on a busy machine.
                let started = Instant::now();
                let is_starved = |waited: Duration| waited > 5 * TICK && waited > started.elapsed() / 3;
                if !runner.run(pending, &mut |waited| !(is_starved(waited) && is_being_finished())) {
                    thread::sleep(TICK);
                }
            }
        } else {
            thread::sleep(5 * TICK);
        }
    }
    Ok(())
}

fn is_due(pending: &Pending) -> bool {
    let delay = if pending.is_stored { TIME_BETWEEN_UPDATES } else { TIME_FOR_LAUNCHES };
    let may_launch = pending.application_is_running && pending.store.application_cache.is_some();
    pending.has_work && (!may_launch || pending.file.age() >= delay)
}

/// Returns early if a job comes or goes, or an application ends.
fn wait_for_news(folder: &Folder, applications: &[u32]) {
    let (started, jobs) = (Instant::now(), folder.pending_files(PendingKind::Job));
    loop {
        thread::sleep(2 * TICK);
        if started.elapsed() > TIME_BETWEEN_LOOKS
            || !applications.iter().all(|id| process::is_running(*id))
            || folder.pending_files(PendingKind::Job) != jobs
        {
            return;
        }
    }
}
