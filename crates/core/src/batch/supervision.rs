//! One worker process, as its parent sees it.

use std::io::{self, ErrorKind, Read};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use super::protocol::{self, Built};
use crate::base::status::{OCLSHIM_ERROR_COMPILER_CRASHED, OCLSHIM_ERROR_TIMEOUT};
use crate::base::{Error, Result, quoted};
use crate::cache::Caller;
use crate::format::frame;
use crate::os::{Child, Launch, child};

/// The verb that makes the command a worker.
pub const VERB: &str = "batch-worker";
/// How soon a wait notices that it has been cancelled.
pub const TICK: Duration = Duration::from_millis(50);
/// A driver may take seconds to start, when many processes start it at once.
const START_TIMEOUT: Duration = Duration::from_secs(60);
/// As good as for ever, and safe to add to the clock.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(365 * 24 * 3600);

pub struct Worker<'a> {
    child: Child,
    cancelled: &'a AtomicBool,
    caller: Caller,
    deadline: Instant,
}

impl<'a> Worker<'a> {
    /// Gives a worker that has answered `greeting`.
    pub fn start(
        launch: &Launch,
        greeting: &[u8],
        cancelled: &'a AtomicBool,
        caller: Caller,
    ) -> Result<Worker<'a>> {
        let child = Child::start(launch, TICK, START_TIMEOUT)
            .map_err(|cause| Error::io("start", launch.program, cause))?;
        let mut worker = Worker { child, cancelled, caller, deadline: Instant::now() };
        let answer = worker.ask(greeting, START_TIMEOUT).and_then(|answer| answer);
        let useless =
            |error: Error| error.about(format_args!("{} is no use as a worker", launch.program.display()));
        answer.map(|_| worker).map_err(useless)
    }

    /// After the outer error, the worker is of no more use.
    pub fn ask(&mut self, request: &[u8], timeout: Duration) -> Result<Result<Built>> {
        self.deadline = Instant::now() + timeout.min(LONGEST_TIMEOUT);
        match frame::send(&self.child.channel, request).and_then(|()| frame::receive(&mut *self)) {
            Ok(reply) => protocol::decode_reply(&reply),
            Err(_) if self.cancelled.load(Relaxed) => Err(super::cancelled()),
            Err(cause) if matches!(cause.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock) => {
                let message =
                    format!("the compiler did not finish in {} s, and was stopped", timeout.as_secs_f64());
                Err(Error::new(OCLSHIM_ERROR_TIMEOUT, message))
            }
            Err(_) => Err(self.explain_death()),
        }
    }

    fn explain_death(&mut self) -> Error {
        let status = self.child.end();
        let how = status.map_or(String::new(), |status| format!(" ({status})"));
        let last_words =
            self.child.last_line().map_or(String::new(), |line| format!(", saying {}", quoted(&line)));
        let message = format!("the compiler's process died{how}{last_words}");
        // One in the background is the first to be killed when memory is short.
        match self.caller == Caller::Background && status.is_some_and(child::was_killed) {
            true => Error::unsupported(message),
            false => Error::new(OCLSHIM_ERROR_COMPILER_CRASHED, message),
        }
    }

    /// A worker in the background gets only idle time, and an application may leave none for hours.
    /// So the time in which it could have run, and was not let, is added to its deadline.
    fn read_for_a_tick(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let activity = |child: &Child| (self.caller == Caller::Background).then(|| child.activity())?;
        let (started, before) = (Instant::now(), activity(&self.child));
        let result = self.child.channel.read(buffer);
        if let (Some((_, before)), Some((true, after))) = (before, activity(&self.child)) {
            self.deadline += started.elapsed().saturating_sub(after.saturating_sub(before));
        }
        result
    }
}

/// Waits until the deadline, or until the batch is cancelled.
impl Read for Worker<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.read_for_a_tick(buffer) {
                Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                other => return other,
            }
            if self.cancelled.load(Relaxed) || Instant::now() >= self.deadline {
                return Err(ErrorKind::TimedOut.into());
            }
            // The compiler's own children may hold the socket open after it has died.
            if !self.child.is_running() {
                return Ok(0);
            }
        }
    }
}
