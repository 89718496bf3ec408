//! From a source or a binary to a driver's program that is not yet built.

use cl_sys::*;

use super::Compiler;
use crate::base::{Error, Result};
use crate::model::{Kind, Source};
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
            self.program_from_binaries(&binaries, false, &mut vec![0; binaries.len()])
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
}
