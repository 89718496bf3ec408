//! A device's identity, as blobs and bundles have it.

use super::envelope::{Reader, Writer};
use crate::base::Result;
use crate::model::Identity;

impl Identity {
    /// The fields that the driver reports as text.
    pub(crate) fn write(&self, out: &mut Writer) {
        out.bytes(&self.platform).bytes(&self.vendor).bytes(&self.device).number(self.address_bits);
        out.bytes(&self.platform_version).bytes(&self.device_version).bytes(&self.driver_version);
        out.bytes(&self.extensions);
    }

    /// The other fields, which blobs do not have.
    pub(crate) fn write_details(&self, out: &mut Writer) {
        out.bytes(&self.hardware).optional(self.driver_build, |out, build| _ = out.bytes(build));
    }

    pub(crate) fn read_details(self, input: &mut Reader) -> Result<Identity> {
        Ok(Identity { hardware: input.text()?, driver_build: input.optional(Reader::key)?, ..self })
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
            ..Identity::default()
        })
    }
}
