//! A written program: all that is needed to check it and load it.

use std::sync::Arc;

use super::envelope::Format;
use crate::base::limits::MAX_BLOB_SIZE;
use crate::base::{Result, check_limit};
use crate::model::{BLOB_MAGIC, Flags, Identity, Source};

pub static FORMAT: Format = Format { magic: BLOB_MAGIC, version: 1, noun: "program" };

pub struct Blob {
    pub flags: Flags,
    /// What the driver's variables added to them.
    pub injected_flags: Vec<u8>,
    /// A `CL_PROGRAM_BINARY_TYPE_*`.
    pub binary_type: u32,
    pub source: Option<Arc<Source>>,
    /// Never empty.
    pub binaries: Vec<DeviceBinary>,
}

pub struct DeviceBinary {
    pub identity: Identity,
    pub log: Vec<u8>,
    pub binary: Vec<u8>,
}

impl Blob {
    pub fn encode(&self) -> Result<Vec<u8>> {
        let mut out = FORMAT.writer();
        out.bytes(self.flags.canonical()).bytes(&self.injected_flags).number(self.binary_type.into());
        out.optional(self.source.as_ref(), |out, source| _ = out.source(source));
        out.list(&self.binaries, |out, device| {
            device.identity.write(out);
            out.bytes(&device.log).bytes(&device.binary);
        });
        let bytes = out.finish();
        check_limit("the size of the written program", bytes.len(), MAX_BLOB_SIZE)?;
        Ok(bytes)
    }

    pub fn decode(bytes: &[u8]) -> Result<Blob> {
        let blob = FORMAT.decode(bytes, |input| {
            Ok(Blob {
                flags: Flags::parse(input.bytes()?).map_err(|error| input.damaged(&error.message))?,
                injected_flags: input.bytes()?.to_vec(),
                binary_type: input.number()? as u32,
                source: input.optional(|input| input.source().map(Arc::new))?,
                binaries: input.list(|input| {
                    let identity = Identity::read(input)?;
                    Ok(DeviceBinary {
                        identity,
                        log: input.bytes()?.to_vec(),
                        binary: input.bytes()?.to_vec(),
                    })
                })?,
            })
        })?;
        if blob.binaries.is_empty() || blob.binaries.iter().any(|device| device.binary.is_empty()) {
            return Err(FORMAT.damaged("it lacks a binary"));
        }
        Ok(blob)
    }
}
