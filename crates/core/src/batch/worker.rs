//! The worker's side: builds what it is sent, until its parent stops it or is gone.

use std::path::Path;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use cl_sys::{CL_DEVICE_NOT_FOUND, CL_DEVICE_TYPE_ALL};

use super::protocol::{self, Built, Job};
use super::replay;
use crate::base::{Error, Result};
use crate::cache;
use crate::cache::{Caller, Obtained, Policy, Request};
use crate::compile::Compiler;
use crate::format::frame;
use crate::model::{Bypass, Identity, Reason, Recipe};
use crate::opencl::{Device, platform};
use crate::os::child;
use crate::program::Context;

/// Returns only if there is no parent to serve.
pub fn serve() -> Result<std::convert::Infallible> {
    let socket =
        child::channel_to_parent().map_err(|cause| Error::io("use", Path::new("standard input"), cause))?;
    let (sender, messages) = mpsc::channel();
    thread::scope(|scope| {
        // Always listening, so that the parent's death ends even a compiler that hangs.
        scope.spawn(|| {
            while frame::receive(&socket).is_ok_and(|message| sender.send(message).is_ok()) {}
            child::end_own_group()
        });
        let reply = |reply: Result<Built>| _ = frame::send(&socket, &protocol::encode_reply(&reply));
        let context = open(&messages.recv().unwrap_or_default());
        reply(context.clone().map(|_| Built::default()));
        if let Ok(context) = context {
            messages.iter().for_each(|message| reply(answer(&context.compiler, &message)));
        }
        child::end_own_group()
    })
}

/// A context with a device like each of the parent's, in the same order.
fn open(greeting: &[u8]) -> Result<Arc<Context>> {
    let wanted = protocol::decode_devices(greeting)?;
    let platforms = platform::all()?;
    let find = |wanted: &Identity| {
        let mut devices =
            platforms.iter().flat_map(|platform| platform.devices(CL_DEVICE_TYPE_ALL).unwrap_or_default());
        let unseen = || Error::new(CL_DEVICE_NOT_FOUND, format!("it cannot see {}", wanted.device));
        devices.find(|device| Identity::of(*device).is_ok_and(|found| found == *wanted)).ok_or_else(unseen)
    };
    Context::create(&wanted.iter().map(find).collect::<Result<Vec<Device>>>()?)
}

fn answer(compiler: &Arc<Compiler>, message: &[u8]) -> Result<Built> {
    let (recorded, caller, build_time) = match Job::decode(message)? {
        Job::Build { recipe, bypass_cache } => return build(compiler, recipe, bypass_cache),
        Job::Replay(recorded) => (recorded, Caller::Batch, None),
        Job::Store { recorded, build_time } => (recorded, Caller::Background, Some(build_time)),
    };
    replay::replay(compiler, &recorded, caller, build_time)
}

fn build(compiler: &Arc<Compiler>, recipe: Arc<Recipe>, bypass_cache: bool) -> Result<Built> {
    let policy = Policy {
        caller: Caller::Batch,
        bypass: bypass_cache.then(|| Bypass::new(Reason::Requested, "")),
        ..Policy::default()
    };
    let request = Request::new(compiler.clone(), compiler.targets.clone(), recipe, policy);
    let Obtained { native, outcome, mut entries } = cache::get(&request, Request::build)?;
    // What the cache would not export still has to reach the parent, unless its binary would be wrong.
    if entries.is_empty()
        && outcome.reason() != Some(Reason::WaitExpired)
        && request.lost_in_binary().is_none()
    {
        entries = native.and_then(|native| request.export(&native, Duration::ZERO).ok()).unwrap_or_default();
    }
    Ok(Built { outcome, entries })
}
