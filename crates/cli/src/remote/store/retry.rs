//! Retries and time limits, which are the same for every kind of store.

use std::sync::{Arc, mpsc};
use std::thread;
use std::time::{Duration, Instant};

use backon::{BlockingRetryable, ExponentialBuilder};
use oclshim_core::base::Result;
use oclshim_core::storage::remote::timed_out;

use super::interface::{Store, is_passing, passing_fault};

/// How long a request may take, and how often it is tried. Pauses double, with jitter.
#[derive(Clone, Copy)]
pub struct Limit {
    time: Duration,
    first_pause: Duration,
    retries: usize,
}

impl Limit {
    /// For a request that an application waits for. Its pauses add up to about half a second.
    pub fn brief(time: Duration) -> Limit {
        Limit { time, first_pause: Duration::from_millis(50), retries: 3 }
    }

    /// For all others. Their pauses add up to about twelve seconds.
    pub fn patient(time: Duration) -> Limit {
        Limit { time, first_pause: Duration::from_millis(250), retries: 5 }
    }
}

/// A store whose calls are retried, and end at one deadline whatever they are waiting for.
#[derive(Clone, Copy)]
pub struct Retrying<'a> {
    store: &'a Arc<dyn Store>,
    limit: Limit,
    deadline: Instant,
}

impl Retrying<'_> {
    pub fn new(store: &Arc<dyn Store>, limit: Limit) -> Retrying<'_> {
        Retrying { store, limit, deadline: Instant::now() + limit.time }
    }

    /// A call that is late is left running, since one into a hung mount cannot be interrupted.
    pub fn run<T: Send + 'static>(
        &self,
        call: impl Fn(&dyn Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let left = self.deadline.saturating_duration_since(Instant::now());
        // Half of the time is kept for the attempts, so that the store's error is reported and not a timeout.
        let pauses = ExponentialBuilder::new()
            .with_min_delay(self.limit.first_pause)
            .with_max_times(self.limit.retries)
            .with_total_delay(Some(left / 2))
            .with_jitter();
        let (store, deadline, (sender, result)) = (self.store.clone(), self.deadline, mpsc::channel());
        let attempts = move || {
            let is_worth_retrying = |error: &_| is_passing(error) && Instant::now() < deadline;
            let _ = sender.send((|| call(&*store)).retry(pauses).when(is_worth_retrying).call());
        };
        thread::Builder::new().spawn(attempts).map_err(passing_fault)?;
        result.recv_timeout(left).unwrap_or_else(|_| Err(timed_out()))
    }
}
