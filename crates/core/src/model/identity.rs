//! Which device and driver a binary is for.

use serde::{Deserialize, Serialize};

use super::Key;

#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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
    /// What the device's name may leave open: a CPU's features, or a GPU's generation.
    pub hardware: String,
    /// A hash that tells builds of the driver and its compiler apart.
    pub driver_build: Option<Key>,
}

impl Identity {
    /// Whether `device` can load a binary that was made for this identity. A rebuilt driver of the same version
    /// can. Blobs, and bundles of version 1, do not record the hardware.
    pub fn can_serve(&self, device: &Identity) -> bool {
        let hardware = if self.hardware.is_empty() { String::new() } else { device.hardware.clone() };
        *self == Identity { hardware, driver_build: self.driver_build, ..device.clone() }
    }

    /// Whether it is the same hardware, whatever the driver.
    pub fn same_device(&self, other: &Identity) -> bool {
        (&self.vendor, &self.device, self.address_bits) == (&other.vendor, &other.device, other.address_bits)
    }
}
