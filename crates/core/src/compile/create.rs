//! From a source or a binary to a driver's program that is not yet built.

use cl_sys::*;

use super::Compiler;
use crate::base::{Error, Result, Status};
use crate::model::{Kind, Source, binary_fault};
use crate::opencl::{Info, NativeProgram, Target, platform};

impl Compiler {
    /// The driver's program for `source`. Binaries are given to `targets` only.
    pub(crate) fn native_program(&self, source: &Source, targets: &[Target]) -> Result<NativeProgram> {
        let require =
            |supports: &dyn Fn(&Target) -> bool, what: &str| match targets.iter().find(|t| !supports(t)) {
                Some(target) => {
                    Err(Error::unsupported(format!("{} does not take {what}", target.identity.device)))
                }
                None => Ok(()),
            };
        let as_binary = || {
            let binaries: Vec<_> = targets.iter().map(|target| (target, source.bytes())).collect();
            self.native_from_binaries(&binaries, &mut vec![0; binaries.len()])
        };
        let native = match source.kind() {
            Kind::Text => self.native.program_from_text(source.bytes()),
            Kind::Binary => as_binary(),
            Kind::Spir => {
                let takes_spir =
                    |target: &Target| platform::has_extension(&target.identity.extensions, b"cl_khr_spir");
                require(&takes_spir, "SPIR").and_then(|()| as_binary())
            }
            Kind::SpirV => {
                let takes_il =
                    |t: &Target| t.device.text(CL_DEVICE_IL_VERSION).is_ok_and(|il| il.contains("SPIR-V"));
                require(&takes_il, "SPIR-V").and_then(|()| self.native.program_from_il(source.bytes()))
            }
        };
        native.map_err(|error| error.about(source.label()))
    }

    pub(crate) fn native_from_binaries(
        &self,
        binaries: &[(&Target, &[u8])],
        statuses: &mut [Status],
    ) -> Result<NativeProgram> {
        let mut refusal = None;
        for ((Target { identity, .. }, binary), status) in binaries.iter().zip(&mut *statuses) {
            let is_fatal = identity.family().aborts_on(&identity.driver_version, binary);
            let fault = binary_fault(binary).or(is_fatal.then_some("the binary is not one of this driver's"));
            *status = if fault.is_some() { CL_INVALID_BINARY } else { CL_SUCCESS };
            refusal = refusal.or(fault.map(|fault| Error::new(*status, fault).about(&identity.device)));
        }
        refusal.map_or(Ok(()), Err)?;
        let own: Vec<_> =
            binaries.iter().map(|(target, binary)| super::mended(binary, target.device)).collect();
        let binaries: Vec<_> =
            binaries.iter().zip(&own).map(|((target, _), binary)| (target.device, &**binary)).collect();
        self.native.program_from_binaries(&binaries, statuses)
    }
}
