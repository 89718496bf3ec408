//! Shares requests out among worker processes, each minded by a thread.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::child::{self, TICK, Worker};
use super::protocol::{self, Built, Request};
use super::queue::Queue;
use crate::error::{Error, Result};
use crate::identity::Identity;

pub const MAX_JOBS: usize = 256;
/// Each worker has a context, which on a GPU takes hundreds of megabytes.
const MOST_JOBS_BY_DEFAULT: usize = 8;
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(600);
/// As good as for ever, and safe to add to the clock.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

/// `None` means the default.
#[derive(Clone, Default)]
pub struct Pool {
    pub jobs: Option<NonZero<usize>>,
    /// For each program.
    pub timeout: Option<Duration>,
    pub command: Option<PathBuf>,
}

#[derive(Default)]
pub struct Report {
    /// How many workers ran side by side.
    pub workers: usize,
    /// Why some requests have no reply, if no worker could be had for them.
    pub shortfall: Option<Error>,
}

impl Pool {
    /// Calls `heard` on this thread with each request's index and reply, and between replies
    /// with nothing. When it gives false, the workers are stopped. None outlives the call.
    pub fn run(
        &self,
        devices: &[Identity],
        requests: &[Request],
        mut heard: impl FnMut(Option<(usize, Result<Built>)>) -> bool,
    ) -> Report {
        let command = match child::find_command(self.command.as_deref()) {
            _ if requests.is_empty() => return Report::default(),
            Ok(command) => command,
            Err(error) => return Report { workers: 0, shortfall: Some(error) },
        };
        let cores = || thread::available_parallelism().map_or(1, NonZero::get).min(MOST_JOBS_BY_DEFAULT);
        let jobs = self.jobs.map_or_else(cores, NonZero::get).min(requests.len());
        let timeout = self.timeout.unwrap_or(DEFAULT_TIMEOUT).min(LONGEST_TIMEOUT);
        let greeting = protocol::encode_devices(devices);

        let (queue, refusal) =
            (Mutex::new(Queue::new(requests.iter().map(Request::source))), Mutex::new(None));
        let (stop, workers) = (AtomicBool::new(false), AtomicUsize::new(0));

        let mind_worker = |replies: mpsc::Sender<(usize, Result<Built>)>| {
            let mut is_first = true;
            while !queue.lock().is_empty() && !stop.load(Relaxed) {
                let mut worker = match Worker::start(&command, &greeting, &stop) {
                    Ok(worker) => worker,
                    Err(error) => return *refusal.lock() = Some(error),
                };
                workers.fetch_add(std::mem::take(&mut is_first).into(), Relaxed);
                while let Some(index) = { queue.lock().start(Instant::now()) }.filter(|_| !stop.load(Relaxed))
                {
                    let started = Instant::now();
                    let reply = worker.ask(&requests[index].encode(), timeout);
                    queue.lock().finish(index, started.elapsed());
                    let is_dead = reply.is_err();
                    if replies.send((index, reply.and_then(|reply| reply))).is_err() || is_dead {
                        break;
                    }
                }
            }
        };
        let mut unanswered = requests.len();
        thread::scope(|scope| {
            let (sender, replies) = mpsc::channel();
            for sender in std::iter::repeat_n(sender, jobs) {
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
        Report { workers: workers.into_inner(), shortfall: refusal.into_inner().filter(|_| unanswered > 0) }
    }
}
