//! A device with its identity.

use std::sync::Arc;

use cl_sys::*;

use super::platform::has_extension;
use super::{Device, Info};
use crate::base::{Error, Result};
use crate::driver::{Profile, profile_of};
use crate::inputs::driver_build;
use crate::model::Identity;
use crate::os::cpu;

impl Identity {
    pub fn of(device: Device) -> Result<Identity> {
        let platform = device.platform()?;
        let reported = Identity {
            platform: platform.text(CL_PLATFORM_NAME)?,
            vendor: device.text(CL_DEVICE_VENDOR)?,
            device: device.text(CL_DEVICE_NAME)?,
            address_bits: device.number(CL_DEVICE_ADDRESS_BITS)?,
            platform_version: platform.text(CL_PLATFORM_VERSION)?,
            device_version: device.text(CL_DEVICE_VERSION)?,
            driver_version: device.text(CL_DRIVER_VERSION)?,
            extensions: device.text(CL_DEVICE_EXTENSIONS)?,
            ..Identity::default()
        };
        let profile = profile_of(&reported);
        let hardware = hardware(device, &reported.extensions, profile);
        Ok(Identity {
            hardware,
            driver_build: driver_build(profile, platform.address_in_driver()),
            ..reported
        })
    }
}

/// What tells devices of one name apart.
fn hardware(device: Device, extensions: &str, profile: &Profile) -> String {
    if device.number(CL_DEVICE_TYPE).is_ok_and(|types| types & CL_DEVICE_TYPE_CPU != 0) {
        return if profile.compiles_for_host_cpu { cpu::features() } else { String::new() };
    }
    let known =
        profile.generation_queries.iter().filter(|(name, _)| has_extension(extensions, name.as_bytes()));
    let answers = known.flat_map(|(_, queries)| *queries).filter_map(|query| device.number(*query).ok());
    Vec::from_iter(answers.map(|number| number.to_string())).join(".")
}

/// A device to build for.
#[derive(Clone)]
pub struct Target {
    pub device: Device,
    pub identity: Arc<Identity>,
    pub profile: &'static Profile,
}

impl Target {
    pub fn all(devices: &[Device]) -> Result<Vec<Target>> {
        let target = |&device| {
            let identity = Identity::of(device)?;
            Ok(Target { device, profile: profile_of(&identity), identity: identity.into() })
        };
        devices.iter().map(target).collect()
    }
}

pub fn devices_of(targets: &[Target]) -> Vec<Device> {
    targets.iter().map(|target| target.device).collect()
}

/// Those of `targets` that `devices` lists, each once and in the targets' order; all if it is empty.
pub fn choose_targets(targets: &[Target], devices: &[Device]) -> Result<Vec<Target>> {
    let is_foreign = |device: &Device| targets.iter().all(|target| target.device != *device);
    if let Some(index) = devices.iter().position(is_foreign) {
        let message = format!("device {index} of those given is not one of this context's or program's");
        return Err(Error::new(CL_INVALID_DEVICE, message));
    }
    let is_chosen = |target: &&Target| devices.is_empty() || devices.contains(&target.device);
    Ok(targets.iter().filter(is_chosen).cloned().collect())
}

/// Devices with the same identity share their entries, so each identity is listed once.
pub fn distinct_identities(targets: &[Target]) -> Vec<Identity> {
    let mut distinct: Vec<Identity> = Vec::new();
    for Target { identity, .. } in targets {
        distinct.extend((!distinct.contains(identity)).then(|| Identity::clone(identity)));
    }
    distinct
}
