//! Finding platforms, and reading their extension lists.

use cl_sys::{CL_DEVICE_TYPE_ALL, CL_INVALID_DEVICE_TYPE, cl_device_type};

use super::table::CL_PLATFORM_NOT_FOUND_KHR;
use super::{Device, Platform, loader};
use crate::base::{Error, Result};
use crate::driver::INSTALL_ADVICE;
use crate::os::environment;

/// Every platform. Having none is an error that says what to install.
pub fn all() -> Result<Vec<Platform>> {
    let platforms = Platform::all(loader::api()?)?;
    if !platforms.is_empty() {
        return Ok(platforms);
    }
    let mut message = format!("no OpenCL platform was found; {INSTALL_ADVICE}");
    if let Some(vendors) = environment::variable("OCL_ICD_VENDORS") {
        message += &format!("; OCL_ICD_VENDORS limits the search to {}", vendors.display());
    }
    Err(Error::new(CL_PLATFORM_NOT_FOUND_KHR, message))
}

pub fn devices(platform: Platform, types: cl_device_type) -> Result<Vec<Device>> {
    // Drivers disagree on whether a meaningless type is an error or an empty list.
    const KNOWN_TYPES: cl_device_type = 0x1f;
    if types == 0 || (types != CL_DEVICE_TYPE_ALL && types & !KNOWN_TYPES != 0) {
        return Err(Error::new(CL_INVALID_DEVICE_TYPE, format!("{types:#x} is not a device type")));
    }
    platform.devices(types)
}

/// The list with exactly one space between names.
pub fn tidy_extensions(list: &str) -> String {
    list.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub fn has_extension(list: &str, name: &[u8]) -> bool {
    list.split_whitespace().any(|extension| extension.as_bytes() == name)
}
