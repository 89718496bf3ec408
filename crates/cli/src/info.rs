//! `oclshim info`.

use std::process::ExitCode;

use cl_sys::*;
use oclshim_core::base::{Error, Result};
use oclshim_core::opencl::{Device, Info, Platform, platform, selector};
use oclshim_core::os::library::DOOR_REMEDY;
use serde_json::{Value, json};

use crate::layer::Door;
use crate::{cache, layer, output, verdict};

const NO_DOOR: &str =
    "neither the layer nor the forwarder works with this OpenCL loader, so `oclshim run` has no effect";

/// What is missing, each with what to do about it.
#[derive(Default)]
struct Problems(Vec<String>);

impl Problems {
    fn note<T>(&mut self, result: Result<T>) -> Option<T> {
        result
            .map_err(|error| self.0.extend(Some(error.to_string()).filter(|new| !self.0.contains(new))))
            .ok()
    }
}

pub fn info(json: bool) -> Result<ExitCode> {
    let mut problems = Problems::default();
    let platforms = problems.note(platform::all()).unwrap_or_default();
    let default = (!platforms.is_empty()).then(|| problems.note(selector::default_device(""))).flatten();
    let described: Value =
        platforms.iter().filter_map(|platform| problems.note(describe_platform(platform))).collect();
    let cache_is_usable = problems.note(oclshim_core::cache::check()).is_some();
    problems.note(crate::remote::check());
    let stats = problems.note(cache::stats());
    let library = problems.note(layer::find_library());
    let mut works =
        |door| problems.note(layer::works(library.as_ref().filter(|_| !platforms.is_empty())?, door));
    let runs = works(Door::Layer);
    let door = Door::for_command(None).ok();
    let door_works = if door == Some(Door::Forwarder) { works(Door::Forwarder) } else { runs };
    if door_works == Some(false) {
        problems.note(Err::<(), _>(Error::unsupported(format!("{NO_DOOR}; {DOOR_REMEDY}"))));
    }
    let report = json!({
        "version": clap::crate_version!(),
        "platforms": described,
        "default_device": default.as_ref().map(|(device, why)| json!({ "name": device.text(CL_DEVICE_NAME).ok(), "why": why })),
        "cache": stats,
        "layer": { "library": library.map(|path| path.display().to_string()), "loader_runs_layers": runs },
        "run": { "door": door.filter(|_| door_works == Some(true)).map(Door::name) },
        "problems": problems.0,
    });
    output::report(&report, json)?;
    // Only `run` needs the layer, so a missing layer is no failure.
    Ok(verdict(default.is_some() && cache_is_usable))
}

fn describe_platform(platform: &Platform) -> Result<Value> {
    let name = platform.text(CL_PLATFORM_NAME)?;
    let devices = platform.devices(CL_DEVICE_TYPE_ALL).map_err(|error| error.about(&name))?;
    let describe = |device: &Device| {
        // The first index that selects this device; the selector skips devices that are unavailable.
        let selectors = (0..10).map(|index| format!("{name}::{index}"));
        let selector = selectors
            .into_iter()
            .find(|selector| selector::select(selector).is_ok_and(|found| found == *device));
        Ok(json!({
            "name": device.text(CL_DEVICE_NAME)?,
            "type": type_name(device.number(CL_DEVICE_TYPE)?),
            "vendor": device.text(CL_DEVICE_VENDOR)?,
            "version": device.text(CL_DEVICE_VERSION)?,
            "driver": device.text(CL_DRIVER_VERSION)?,
            "selector": selector,
        }))
    };
    Ok(json!({
        "name": name,
        "version": platform.text(CL_PLATFORM_VERSION)?,
        "devices": devices.iter().map(describe).collect::<Result<Value>>()?,
    }))
}

fn type_name(types: cl_device_type) -> &'static str {
    let names = [
        (CL_DEVICE_TYPE_GPU, "GPU"),
        (CL_DEVICE_TYPE_CPU, "CPU"),
        (CL_DEVICE_TYPE_ACCELERATOR, "accelerator"),
    ];
    names.into_iter().find(|(bit, _)| types & bit != 0).map_or("custom", |(_, name)| name)
}
