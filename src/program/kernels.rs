//! A program's kernels.

use std::sync::Arc;

use cl_sys::*;

use super::{Program, not_built};
use crate::driver::{Device, Info, NativeKernel, NativeProgram, until_nul};
use crate::error::{Error, Result, quoted};
use crate::source::Kind;

impl Program {
    /// The driver's program, if it is safe to ask for its kernels.
    pub(super) fn executable(&self) -> Result<Arc<NativeProgram>> {
        let (target, native) = (self.built_targets()?.remove(0), self.state().native.clone());
        if target.identity.family().crashes_without_executable() {
            self.check_linked(target.device)?;
            if self.is_unbuilt_binary(target.device)? {
                return Err(not_built());
            }
        }
        Ok(native)
    }

    /// Not for every driver ahead of time: Oclgrind calls built SPIR an object, and runs it.
    fn check_linked(&self, device: Device) -> Result<()> {
        let what = match u64::from(self.state().native.binary_type(device)) {
            CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT => "a compiled object",
            CL_PROGRAM_BINARY_TYPE_LIBRARY => "a library",
            _ => return Ok(()),
        };
        Err(Error::new(CL_INVALID_PROGRAM_EXECUTABLE, format!("the program is {what}; link it first")))
    }

    /// Intel's CPU runtime reports success from the start; only its log shows a build through the native handle.
    fn is_unbuilt_binary(&self, device: Device) -> Result<bool> {
        let is_binary =
            self.source.as_ref().is_none_or(|source| matches!(source.kind(), Kind::Binary | Kind::Spir));
        Ok(is_binary
            && self.state().last_build.is_none()
            && device.number(CL_DEVICE_TYPE)? & CL_DEVICE_TYPE_CPU != 0
            && self.raw_log(device)?.is_empty())
    }

    /// Separated by semicolons.
    pub fn kernel_names(&self) -> Result<Vec<u8>> {
        let _no_build = self.replaced.read_recursive();
        let native = self.executable()?;
        // OpenCL 1.1 lacks the query.
        if let Ok(names) = native.info(CL_PROGRAM_KERNEL_NAMES) {
            return Ok(until_nul(&names).strip_suffix(b";").unwrap_or(until_nul(&names)).to_vec());
        }
        let name = |kernel: &NativeKernel| kernel.text(CL_KERNEL_FUNCTION_NAME);
        Ok(native.kernels()?.iter().map(name).collect::<Result<Vec<_>>>()?.join(";").into())
    }

    pub fn kernel(&self, name: &[u8]) -> Result<NativeKernel> {
        let _no_build = self.replaced.read_recursive();
        self.executable()?.kernel(name).or_else(|error| {
            self.check_linked(self.device_or_first(None)?)?;
            let names = (error.status == CL_INVALID_KERNEL_NAME).then(|| self.kernel_names());
            let Some(Ok(names)) = names else { return Err(error) };
            let has = if names.is_empty() { "none".into() } else { quoted(&names) };
            Err(Error::new(error.status, format!("the program has no kernel {}; it has {has}", quoted(name))))
        })
    }

    pub fn kernels(&self) -> Result<Vec<NativeKernel>> {
        let _no_build = self.replaced.read_recursive();
        self.executable()?.kernels()
    }
}
