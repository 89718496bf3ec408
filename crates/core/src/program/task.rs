//! Work that runs on a thread of its own, calls back once, and can be waited for.
//!
//! Drivers' own callbacks may block the caller, fire early or never fire, so they are not used.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::thread::{self, JoinHandle};

use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use super::Made;
use crate::base::{Error, Result};
use crate::os::process::ThreadId;

/// Compilers recurse deeply, and expect the stack of a main thread.
const STACK_SIZE: usize = 16 << 20;

#[derive(Default)]
pub struct Task {
    /// Set before the callback, with the thread that runs it.
    outcome: OnceCell<(Made, ThreadId)>,
    called_back: OnceCell<()>,
    thread: Mutex<Option<JoinHandle<()>>>,
}

impl Task {
    pub fn start(
        self: &Arc<Self>,
        work: impl FnOnce() -> Made + Send + 'static,
        callback: impl FnOnce(&Made) + Send + 'static,
    ) -> Result<()> {
        let task = self.clone();
        let run = move || {
            let outcome =
                catch_unwind(AssertUnwindSafe(work)).unwrap_or_else(|panic| Err(Error::from_panic(&*panic)));
            callback(&task.outcome.get_or_init(|| (outcome, ThreadId::current())).0);
            task.called_back.get_or_init(|| ());
        };
        let builder = thread::Builder::new().name("oclshim-build".into()).stack_size(STACK_SIZE);
        let mut thread = self.thread.lock();
        builder.spawn(run).map(|started| *thread = Some(started)).map_err(|cause| {
            Error::new(cl_sys::CL_OUT_OF_HOST_MEMORY, format!("cannot start a thread: {cause}"))
        })
    }

    pub fn is_done(&self) -> bool {
        self.called_back.get().is_some()
    }

    /// Waits until the thread has ended, unless it is the callback that asks. The caller may
    /// exit next, and a thread that is still releasing things would call a driver that is gone.
    pub fn wait(&self) -> Made {
        let (outcome, runner) = self.outcome.wait();
        if *runner != ThreadId::current() {
            // Held while joining, so that a second waiter waits too.
            let mut thread = self.thread.lock();
            thread.take().map(JoinHandle::join);
        }
        outcome.clone()
    }
}
