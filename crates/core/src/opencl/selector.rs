//! Chooses a device by `<platform>:<types>:<name or index>`, the syntax of `OPENCV_OPENCL_DEVICE`.

use cl_sys::*;

use super::{Device, Info, Platform, platform};
use crate::base::status::OCLSHIM_ERROR_INVALID_SETTING;
use crate::base::{Error, Result, quoted};
use crate::os::parse;

pub const VARIABLE: &str = "OCLSHIM_DEVICE";

/// A device type and, for GPUs, whether it must or must not share the host's memory.
type TypeFilter = (cl_device_type, Option<bool>);

/// The default device, and why it is that one. `fallback` stands in for an unset variable.
pub fn default_device(fallback: &str) -> Result<(Device, String)> {
    if let Some(selector) = parse::variable(VARIABLE) {
        let selector = selector.to_string_lossy();
        let device = select(&selector).map_err(|error| error.about(VARIABLE))?;
        return Ok((device, format!("{VARIABLE} is {}", quoted(selector.as_bytes()))));
    }
    let device = select(fallback)?;
    let why = match device.number(CL_DEVICE_TYPE)? & CL_DEVICE_TYPE_GPU {
        _ if !fallback.is_empty() => "the caller selected it",
        0 => "it is the first device, there is no GPU, and OCLSHIM_DEVICE is not set",
        _ => "it is the first GPU, and OCLSHIM_DEVICE is not set",
    };
    Ok((device, why.into()))
}

pub fn select(selector: &str) -> Result<Device> {
    let shown = quoted(selector.as_bytes());
    if selector == "disabled" {
        return Err(Error::new(CL_DEVICE_NOT_FOUND, "OpenCL is turned off by the selector `disabled`"));
    }
    let malformed = |fault: String| {
        let message = format!(
            "the device selector {shown} {fault}; write <platform>:<type>:<name or index>, such as `:GPU:0`"
        );
        Error::new(OCLSHIM_ERROR_INVALID_SETTING, message)
    };
    // A device's name may hold colons, as AMD's do.
    let mut fields = selector.splitn(3, ':');
    let [platform_part, types, name] = [(); 3].map(|()| fields.next().unwrap_or_default());
    // One digit is an index; more are part of a name, such as 4090.
    let index = name.parse::<usize>().ok().filter(|_| name.len() == 1);
    let wanted = match types {
        "" if index.is_some() => vec![(CL_DEVICE_TYPE_ALL, None)],
        "" => vec![(CL_DEVICE_TYPE_GPU, None), (CL_DEVICE_TYPE_ALL, None)],
        _ => types.split('|').map(parse_type).collect::<Result<_, _>>().map_err(malformed)?,
    };

    let platforms = platform::all()?;
    let contains = |object: &dyn Info, query, part| object.text(query).is_ok_and(|name| name.contains(part));
    let named = platforms.iter().filter(|platform| contains(*platform, CL_PLATFORM_NAME, platform_part));
    let candidates =
        |wanted: TypeFilter| named.clone().flat_map(move |platform| usable_devices(platform, wanted));
    let mut candidates = wanted.into_iter().flat_map(candidates);
    let found = match index {
        Some(index) => candidates.nth(index),
        None => candidates.find(|device| contains(device, CL_DEVICE_NAME, name)),
    };
    found.ok_or_else(|| {
        let wanted = if selector.is_empty() { "is available".into() } else { format!("matches {shown}") };
        Error::new(CL_DEVICE_NOT_FOUND, format!("no device {wanted}; found {}", inventory(&platforms)))
    })
}

fn parse_type(name: &str) -> Result<TypeFilter, String> {
    Ok(match name.to_ascii_lowercase().as_str() {
        "gpu" => (CL_DEVICE_TYPE_GPU, None),
        "dgpu" => (CL_DEVICE_TYPE_GPU, Some(false)),
        "igpu" => (CL_DEVICE_TYPE_GPU, Some(true)),
        "cpu" => (CL_DEVICE_TYPE_CPU, None),
        "accelerator" => (CL_DEVICE_TYPE_ACCELERATOR, None),
        "all" => (CL_DEVICE_TYPE_ALL, None),
        _ => {
            let name = quoted(name.as_bytes());
            return Err(format!(
                "has the type {name}, which is not GPU, dGPU, iGPU, CPU, ACCELERATOR or ALL"
            ));
        }
    })
}

/// One broken driver must not hide the others' devices, so errors count as none.
fn usable_devices(platform: &Platform, (types, unified): TypeFilter) -> Vec<Device> {
    let is = |device: &Device, query| device.number(query).is_ok_and(|value| value != 0);
    let mut devices = platform.devices(types).unwrap_or_default();
    devices.retain(|device| {
        is(device, CL_DEVICE_AVAILABLE)
            && unified.is_none_or(|unified| unified == is(device, CL_DEVICE_HOST_UNIFIED_MEMORY))
    });
    devices
}

fn inventory(platforms: &[Platform]) -> String {
    let describe = |platform: &Platform| {
        let devices = platform.devices(CL_DEVICE_TYPE_ALL).unwrap_or_default();
        let names: Vec<String> =
            devices.iter().filter_map(|device| device.text(CL_DEVICE_NAME).ok()).collect();
        let names = if names.is_empty() { "no device".into() } else { names.join(", ") };
        format!("{} [{names}]", platform.text(CL_PLATFORM_NAME).unwrap_or_default())
    };
    platforms.iter().map(describe).collect::<Vec<_>>().join(", ")
}
