//! Shares jobs out among worker processes, each minded by a thread.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::protocol::{self, Built, Job};
use super::queue::Queue;
use super::supervision::{TICK, VERB, Worker};
use crate::base::{Error, Result};
use crate::cache::{Caller, workers};
use crate::model::Identity;

pub const MAX_JOBS: usize = 256;
/// Each worker has a context, which on a GPU takes hundreds of megabytes.
const MOST_JOBS_BY_DEFAULT: usize = 8;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);

/// `None` means the default.
#[derive(Clone, Default)]
pub struct Pool {
    pub jobs: Option<NonZero<usize>>,
    /// For each program.
    pub timeout: Option<Duration>,
    pub command: Option<PathBuf>,
    /// In place of the process's.
    pub cache_dir: Option<PathBuf>,
}

#[derive(Default)]
pub struct Report {
    /// How many workers ran side by side.
    pub workers: usize,
    /// Why some jobs have no reply, if no worker could be had for them.
    pub shortfall: Option<Error>,
}

impl Pool {
    /// Calls `heard` on this thread with each job's index and reply, and between replies
    /// with nothing. When it gives false, the workers are stopped. None outlives the call.
    pub fn run(
        &self,
        devices: &[Identity],
        jobs: &[Job],
        mut heard: impl FnMut(Option<(usize, Result<Built>)>) -> bool,
    ) -> Report {
        let command = match workers::find_command(self.command.as_deref()) {
            _ if jobs.is_empty() => return Report::default(),
            Ok(command) => command,
            Err(error) => return Report { workers: 0, shortfall: Some(error) },
        };
        let cores = || thread::available_parallelism().map_or(1, NonZero::get).min(MOST_JOBS_BY_DEFAULT);
        let most = self.jobs.map_or_else(cores, NonZero::get).min(jobs.len());
        let timeout = self.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let (launch, greeting) =
            (workers::launch(&command, VERB, self.cache_dir.as_deref()), protocol::encode_devices(devices));

        let (queue, refusal) =
            (Mutex::new(Queue::new(jobs.iter().map(|job| &**job.recipe().first_source()))), Mutex::new(None));
        let (stop, running) = (AtomicBool::new(false), AtomicUsize::new(0));

        let mind_worker = |replies: mpsc::Sender<(usize, Result<Built>)>| {
            let mut is_first = true;
            while !queue.lock().is_empty() && !stop.load(Relaxed) {
                let mut worker = match Worker::start(&launch, &greeting, &stop, Caller::Batch) {
                    Ok(worker) => worker,
                    Err(error) => return *refusal.lock() = Some(error),
                };
                running.fetch_add(std::mem::take(&mut is_first).into(), Relaxed);
                while let Some(index) = { queue.lock().start(Instant::now()) }.filter(|_| !stop.load(Relaxed))
                {
                    let started = Instant::now();
                    let reply = worker.ask(&jobs[index].encode(), timeout);
                    queue.lock().finish(index, started.elapsed());
                    let is_dead = reply.is_err();
                    if replies.send((index, reply.and_then(|reply| reply))).is_err() || is_dead {
                        break;
                    }
                }
            }
        };
        let mut unanswered = jobs.len();
        thread::scope(|scope| {
            let (sender, replies) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, most) {
                let started = thread::Builder::new()
                    .name("oclshim-batch".into())
                    .spawn_scoped(scope, || mind_worker(sender));
                if let Err(cause) = started {
                    *refusal.lock() = Some(Error::io("start a thread for", &command, cause));
                }
            }
            while unanswered > 0 {
                let reply = match replies.recv_timeout(TICK) {
                    Err(RecvTimeoutError::Disconnected) => break,
                    reply => reply.ok(),
                };
                unanswered -= usize::from(reply.is_some());
                if !heard(reply) {
                    unanswered = 0;
                }
            }
            // Also ends a worker that is still starting when the others have done everything.
            stop.store(true, Relaxed);
        });
        Report { workers: running.into_inner(), shortfall: refusal.into_inner().filter(|_| unanswered > 0) }
    }
}
