//! Which device and driver a binary is for.

use serde::{Deserialize, Serialize};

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
}

impl Identity {
    /// Whether it is the same hardware, whatever the driver.
    pub fn same_device(&self, other: &Identity) -> bool {
        (&self.vendor, &self.device, self.address_bits) == (&other.vendor, &other.device, other.address_bits)
    }
}
