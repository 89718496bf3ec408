//! The worker's side: builds what it is sent, until its parent stops it or is gone.

use std::os::unix::net::UnixStream;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use cl_sys::{CL_DEVICE_NOT_FOUND, CL_DEVICE_TYPE_ALL};

use super::protocol::{self, Built, Request};
use super::replay;
use crate::cache;
use crate::constants::*;
use crate::context::{Context, ContextCore};
use crate::driver::{Device, process};
use crate::error::{Error, Result};
use crate::identity::Identity;
use crate::platform;
use crate::program::{Options, Order};
use crate::source::Source;

pub fn serve(socket: UnixStream) -> ! {
    let (sender, messages) = mpsc::channel();
    thread::scope(|scope| {
        // Always listening, so that the parent's death ends even a compiler that hangs.
        scope.spawn(|| {
            while protocol::receive(&socket).is_ok_and(|message| sender.send(message).is_ok()) {}
            process::end_own_group()
        });
        let reply = |reply: Result<Built>| _ = protocol::send(&socket, &protocol::encode_reply(&reply));
        let context = open(&messages.recv().unwrap_or_default());
        reply(context.clone().map(|_| Built::default()));
        if let Ok(context) = context {
            messages.iter().for_each(|message| reply(answer(&context.core, &message)));
        }
        process::end_own_group()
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

fn answer(core: &Arc<ContextCore>, message: &[u8]) -> Result<Built> {
    core.targets[0].device.platform()?.past_the_layer(|| match Request::decode(message)? {
        Request::Build { source, flags, bypass_cache } => build(core, &source, &flags, bypass_cache),
        Request::Replay(recorded) => {
            replay::replay(core, &recorded).map(|provenance| Built { provenance, entries: Vec::new() })
        }
    })
}

fn build(core: &Arc<ContextCore>, source: &Arc<Source>, flags: &[u8], bypass_cache: bool) -> Result<Built> {
    let Order { job, plan, flags, .. } =
        Order::new(core, source, flags, &Options { bypass_cache, ..Options::default() })?;
    let obtained = cache::obtain(&job, &plan, &plan.take_turn(), || job.build())?;
    // What the cache would not export still has to reach the parent, unless its binary would be wrong.
    let is_racing = obtained.provenance.bypass_reason() == OCLSHIM_BYPASS_WAIT_EXPIRED;
    let export = || {
        let keys = plan.keys().map_or_else(|| vec![Default::default(); job.targets.len()], Vec::from);
        job.export(&obtained.native, &keys, Duration::ZERO).ok()
    };
    let entries = match obtained.loaded.clone().or(obtained.exported.clone()) {
        None if !is_racing && cache::unstorable(&job, &flags).is_none() => export(),
        entries => entries,
    };
    Ok(Built { provenance: obtained.provenance, entries: entries.unwrap_or_default() })
}
