//! A program's kernels.

use std::sync::Arc;

use cl_sys::*;

use super::object::{Program, not_built};
use crate::base::{Error, Result, quoted};
use crate::model::Kind;
use crate::opencl::{Device, Info, NativeKernel, NativeProgram, Target};

impl Program {
    /// The driver's program, if it is safe to ask for its kernels.
    pub(super) fn executable(&self) -> Result<Arc<NativeProgram>> {
        let (target, native) = (self.built_targets()?.remove(0), self.native()?);
        if target.profile.crashes_without_executable {
            self.check_linked(target.device)?;
            if self.is_unbuilt_binary(&target)? {
                return Err(not_built());
            }
        }
        Ok(native)
    }

    /// Not for every driver ahead of time: Oclgrind calls built SPIR an object, and runs it.
    fn check_linked(&self, device: Device) -> Result<()> {
        let what = match u64::from(self.native()?.binary_type(device)) {
            CL_PROGRAM_BINARY_TYPE_COMPILED_OBJECT => "a compiled object",
            CL_PROGRAM_BINARY_TYPE_LIBRARY => "a library",
            _ => return Ok(()),
        };
        Err(Error::new(CL_INVALID_PROGRAM_EXECUTABLE, format!("the program is {what}; link it first")))
    }

    fn is_unbuilt_binary(&self, Target { device, profile, .. }: &Target) -> Result<bool> {
        if !profile.calls_binaries_built {
            return Ok(self.native()?.build_state(*device)? != CL_BUILD_SUCCESS);
        }
        // Only its log shows a build through the native handle.
        let is_binary =
            self.source.as_ref().is_none_or(|source| matches!(source.kind(), Kind::Binary | Kind::Spir));
        Ok(is_binary
            && self.state().last_build.is_none()
            && device.number(CL_DEVICE_TYPE)? & CL_DEVICE_TYPE_CPU != 0
            && self.raw_log(*device)?.is_empty())
    }

    /// Separated by semicolons.
    pub fn kernel_names(&self) -> Result<Vec<u8>> {
        let _no_build = self.replaced.read_recursive();
        let native = self.executable()?;
        Ok(self.kernel_order().map_or_else(|| native.kernel_names(), Ok)?.join(&b';'))
    }

    pub fn kernel(&self, name: &[u8]) -> Result<NativeKernel> {
        let _no_build = self.replaced.read_recursive();
        let native = self.executable()?;
        native.kernel(name).inspect(|kernel| self.collect(&native, &[kernel])).or_else(|error| {
            self.check_linked(self.device_or_first(None)?)?;
            let names = (error.status == CL_INVALID_KERNEL_NAME).then(|| self.kernel_names());
            let Some(Ok(names)) = names else { return Err(error) };
            let has = if names.is_empty() { "none".into() } else { quoted(&names) };
            Err(Error::new(error.status, format!("the program has no kernel {}; it has {has}", quoted(name))))
        })
    }

    pub fn kernels(&self) -> Result<Vec<NativeKernel>> {
        let _no_build = self.replaced.read_recursive();
        let native = self.executable()?;
        self.kernel_order()
            .map_or_else(|| native.kernels(), |names| names.iter().map(|name| native.kernel(name)).collect())
            .inspect(|kernels| self.collect(&native, &Vec::from_iter(kernels)))
    }

    /// Not after a build through the native handle, whose code is not the entries'.
    fn collect(&self, native: &NativeProgram, created: &[&NativeKernel]) {
        let state = self.state();
        if let Some(collector) = state.collector.as_ref().filter(|_| state.last_build().is_some()) {
            let _ = collector.lock().add(native, state.loaded.is_none(), created);
        }
    }

    pub(super) fn kernel_order(&self) -> Option<Vec<Vec<u8>>> {
        self.state().loaded.as_ref()?.kernel_order.clone()
    }
}
