//! Shares jobs out among worker processes, each of which a thread waits for.

use std::num::NonZero;
use std::path::PathBuf;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc::{self, RecvTimeoutError};
use std::thread;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::order::Order;
use super::protocol::{Ask, Built, Job};
use super::supervisor::{Supervisor, cancelled, compiler_command};
use crate::base::status::{OCLSHIM_ERROR_COMPILER_CRASHED, OCLSHIM_ERROR_IO};
use crate::base::{Error, Result};
use crate::model::Identity;
use crate::os::CommandLine;
use crate::settings::{ContextSettings, Settings};
use crate::storage::remote;
use crate::worker::{self, Connection, Parent, Role, TICK};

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
    /// Whether to compile more than the caller needs, so that the entries serve another machine.
    pub adds_driver_files: bool,
}

#[derive(Default)]
pub struct Report {
    /// How many workers ran side by side.
    pub workers: usize,
    /// Why no worker could be started, if some jobs have no reply for that reason.
    pub shortfall: Option<Error>,
}

impl Pool {
    /// Calls `heard` on this thread with each job's index and reply, and with `None` while waiting. When it returns
    /// false, the workers are stopped. No worker outlives the call.
    pub fn run(
        &self,
        devices: &[Identity],
        jobs: &[Job],
        mut heard: impl FnMut(Option<(usize, Result<Built>)>) -> bool,
    ) -> Report {
        let program = match worker::find_command(self.command.as_deref()) {
            _ if jobs.is_empty() => return Report::default(),
            Ok(program) => program,
            Err(error) => return Report { workers: 0, shortfall: Some(error) },
        };
        let cores = || thread::available_parallelism().map_or(1, NonZero::get).min(MOST_JOBS_BY_DEFAULT);
        let most = self.jobs.map_or_else(cores, NonZero::get).min(jobs.len());
        let timeout = self.timeout.unwrap_or(DEFAULT_TIMEOUT);
        let settings = Settings::of_context(&ContextSettings { dir: self.cache_dir.clone(), listener: None });
        let mut command = worker::command(Role::Batch, program, &settings);
        remote::pass_on_to(&mut command, &settings, false);
        let open = Ask::Open { devices: devices.into(), timeout, adds_driver_files: self.adds_driver_files };

        let (queue, refusal) =
            (Mutex::new(Order::new(jobs.iter().map(|job| &**job.recipe().first_source()))), Mutex::new(None));
        let (stop, running) = (AtomicBool::new(false), AtomicUsize::new(0));

        let use_worker = |replies: mpsc::Sender<(usize, Result<Built>)>| {
            let mut is_first = true;
            while !queue.lock().is_empty() && !stop.load(Relaxed) {
                let worker = match BatchWorker::start(&command, &open, &stop) {
                    Ok(worker) => worker,
                    Err(error) => return *refusal.lock() = Some(error),
                };
                running.fetch_add(std::mem::take(&mut is_first).into(), Relaxed);
                while let Some(index) = { queue.lock().start(Instant::now()) }.filter(|_| !stop.load(Relaxed))
                {
                    let started = Instant::now();
                    let reply = worker.ask(&Ask::Run(jobs[index].clone()));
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
                    .spawn_scoped(scope, || use_worker(sender));
                if let Err(cause) = started {
                    *refusal.lock() = Some(Error::io("start a thread for", &command.program, cause));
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

/// A batch's worker, as its parent sees it.
struct BatchWorker<'a> {
    /// `None` once the worker has been stopped.
    connection: Option<Connection>,
    stop: &'a AtomicBool,
}

impl<'a> BatchWorker<'a> {
    fn start(command: &CommandLine, open: &Ask, stop: &'a AtomicBool) -> Result<BatchWorker<'a>> {
        let worker = BatchWorker { connection: Some(worker::start(command)?), stop };
        let useless =
            |error: Error| error.about(format_args!("{} is no use as a worker", command.program.display()));
        worker.ask(open).flatten().map(|_| worker).map_err(useless)
    }

    /// After the outer error, the worker is of no more use.
    fn ask(&self, ask: &Ask) -> Result<Result<Built>> {
        let connection = self.connection.as_ref().expect("it is taken only when the worker is dropped");
        let reply = connection.ask(ask, || if self.stop.load(Relaxed) { Err(cancelled()) } else { Ok(()) });
        reply.map_err(|error| match error.status {
            OCLSHIM_ERROR_IO => Error::new(OCLSHIM_ERROR_COMPILER_CRASHED, "the worker's process died"),
            _ => error,
        })
    }
}

impl Drop for BatchWorker<'_> {
    fn drop(&mut self) {
        self.connection.take().map(|connection| connection.tell(&Ask::Stop));
    }
}

/// The worker's side. Returns when the parent has stopped it, or is gone.
pub fn serve(parent: Parent) -> Result<()> {
    let Some(Ask::Open { devices, timeout, adds_driver_files }) = parent.receive() else { return Ok(()) };
    let (settings, has_stopped, (sender, jobs)) =
        (Settings::even_if_malformed(), AtomicBool::new(false), mpsc::channel());
    thread::scope(|scope| {
        scope.spawn(|| {
            while let Some(Ask::Run(job)) = parent.receive() {
                let _ = sender.send(job);
            }
            has_stopped.store(true, Relaxed);
            drop(sender);
        });
        let keep_going = &mut |_| !has_stopped.load(Relaxed);
        // A stop gets no reply: the parent waits for this process to end.
        let reply = |reply: Result<Built>| _ = (!has_stopped.load(Relaxed)).then(|| parent.reply(&reply));
        let supervisor = compiler_command(&settings)
            .and_then(|command| Supervisor::new(command, &settings, devices, timeout));
        match supervisor.and_then(|mut supervisor| supervisor.start(keep_going).map(|()| supervisor)) {
            Ok(mut supervisor) => {
                reply(Ok(Built::default()));
                jobs.iter().for_each(|job| reply(supervisor.run(job, adds_driver_files, keep_going).0));
            }
            Err(error) => reply(Err(error)),
        }
    });
    Ok(())
}
