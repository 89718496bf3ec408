//! The compiler's process: it builds what it is sent, until its parent ends it or is gone.

use std::sync::{Arc, mpsc};
use std::thread;

use cl_sys::{CL_DEVICE_NOT_FOUND, CL_DEVICE_TYPE_ALL};

use super::protocol::{Ask, Built, Job};
use super::replay;
use crate::base::{Error, Result};
use crate::cache::{self, Caller, Obtained, Policy, Request, WorkerTask};
use crate::compile::Compiler;
use crate::model::{Bypass, Identity, Reason, Recipe};
use crate::opencl::{Device, platform};
use crate::os::child;
use crate::program::Context;
use crate::worker::Parent;

pub fn serve(parent: Parent) -> ! {
    let (sender, asks) = mpsc::channel();
    thread::scope(|scope| {
        // Always listening, so that the parent's death ends even a compiler that hangs.
        scope.spawn(|| {
            while parent.receive().is_some_and(|ask| sender.send(ask).is_ok()) {}
            child::end_own_group()
        });
        if let Ok(Ask::Open { devices, .. }) = asks.recv() {
            let context = open(&devices);
            parent.reply(&context.clone().map(|_| Built::default()));
            while let (Ok(ask), Ok(context)) = (asks.recv(), &context) {
                parent.reply(&match ask {
                    Ask::Run(job) => run(&context.compiler, job),
                    Ask::AddDriverFiles { entries, may_compile } => {
                        let added = cache::add_driver_files(&context.compiler, &entries, may_compile);
                        added.map(|(entries, compiler_is_spent)| Built {
                            entries,
                            compiler_is_spent,
                            ..Built::default()
                        })
                    }
                    Ask::Open { .. } | Ask::Stop => break,
                });
            }
        }
        child::end_own_group()
    })
}

/// A context with a device like each of these, in the same order.
fn open(wanted: &[Identity]) -> Result<Arc<Context>> {
    let platforms = platform::all()?;
    let find = |wanted: &Identity| {
        let mut devices =
            platforms.iter().flat_map(|platform| platform.devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
        let unseen = || Error::new(CL_DEVICE_NOT_FOUND, format!("it cannot see {}", wanted.device));
        devices.find(|device| Identity::of(*device).is_ok_and(|found| found == *wanted)).ok_or_else(unseen)
    };
    Context::create(&wanted.iter().map(find).collect::<Result<Vec<Device>>>()?)
}

fn run(compiler: &Arc<Compiler>, job: Job) -> Result<Built> {
    match job {
        Job::Build { recipe, bypass_cache } => build(compiler, recipe, bypass_cache),
        Job::Replay(recorded) => replay::recording(compiler, recorded),
        Job::Store(store) => replay::pending_store(compiler, *store),
    }
}

fn build(compiler: &Arc<Compiler>, recipe: Arc<Recipe>, bypass_cache: bool) -> Result<Built> {
    let policy = Policy {
        caller: Caller::BatchWorker(WorkerTask::default()),
        bypass: bypass_cache.then(|| Bypass::new(Reason::Requested, "")),
        ..Policy::default()
    };
    let request = Request::new(compiler.clone(), compiler.targets.clone(), recipe, policy);
    cache::get(&request, cache::build).map(|Obtained { outcome, entries, .. }| Built {
        outcome,
        entries,
        ..Built::default()
    })
}
