//! A device's identity, as blobs and keys have it.

use super::envelope::{Reader, Writer};
use crate::base::Result;
use crate::model::Identity;

impl Identity {
    pub(crate) fn write(&self, out: &mut Writer) {
        out.bytes(&self.platform).bytes(&self.vendor).bytes(&self.device).number(self.address_bits);
        out.bytes(&self.platform_version).bytes(&self.device_version).bytes(&self.driver_version);
        out.bytes(&self.extensions);
    }

    pub(crate) fn read(input: &mut Reader) -> Result<Identity> {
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
