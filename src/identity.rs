//! Which device and driver a binary is for.

use std::sync::Arc;

use cl_sys::*;

use crate::driver::quirks::Family;
use crate::driver::{Device, Info};
use crate::error::Result;
use crate::format::envelope::{Reader, Writer};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub platform: String,
    pub vendor: String,
    pub device: String,
    pub address_bits: u64,
    pub platform_version: String,
    pub device_version: String,
    pub driver_version: String,
    /// Each is a macro that the source may test.
    pub extensions: String,
}

impl Identity {
    pub fn of(device: Device) -> Result<Identity> {
        let platform = device.platform()?;
        Ok(Identity {
            platform: platform.text(CL_PLATFORM_NAME)?,
            vendor: device.text(CL_DEVICE_VENDOR)?,
            device: device.text(CL_DEVICE_NAME)?,
            address_bits: device.number(CL_DEVICE_ADDRESS_BITS)?,
            platform_version: platform.text(CL_PLATFORM_VERSION)?,
            device_version: device.text(CL_DEVICE_VERSION)?,
            driver_version: device.text(CL_DRIVER_VERSION)?,
            extensions: device.text(CL_DEVICE_EXTENSIONS)?,
        })
    }

    pub fn family(&self) -> Family {
        Family::of(&self.platform)
    }

    /// Whether it is the same hardware, whatever the driver.
    pub fn same_device(&self, other: &Identity) -> bool {
        (&self.vendor, &self.device, self.address_bits) == (&other.vendor, &other.device, other.address_bits)
    }

    pub fn write(&self, out: &mut Writer) {
        out.bytes(&self.platform).bytes(&self.vendor).bytes(&self.device).number(self.address_bits);
        out.bytes(&self.platform_version).bytes(&self.device_version).bytes(&self.driver_version);
        out.bytes(&self.extensions);
    }

    pub fn read(input: &mut Reader) -> Result<Identity> {
        Ok(Identity {
            platform: input.text()?,
            vendor: input.text()?,
            device: input.text()?,
            address_bits: input.number()?,
            platform_version: input.text()?,
            device_version: input.text()?,
            driver_version: input.text()?,
            extensions: input.text()?,
        })
    }
}

/// A device to build for.
#[derive(Clone)]
pub struct Target {
    pub device: Device,
    pub identity: Arc<Identity>,
}

impl Target {
    pub fn all(devices: &[Device]) -> Result<Vec<Target>> {
        devices.iter().map(|&device| Ok(Target { device, identity: Identity::of(device)?.into() })).collect()
    }
}

pub fn devices_of(targets: &[Target]) -> Vec<Device> {
    targets.iter().map(|target| target.device).collect()
}
