//! What can be asked of a program. A loaded one answers as its build from source did.

use std::sync::Arc;

use cl_sys::*;

use super::object::{Program, not_built};
use super::state::{LastBuild, State};
use crate::base::Result;
use crate::compile::relocate;
use crate::model::{Flags, Kind, Outcome, Source, opencv};
use crate::opencl::{Device, Info, Target, choose_targets};

impl Program {
    pub fn outcome(&self) -> Outcome {
        self.state().outcome.clone()
    }

    pub fn made_from(&self) -> Option<Arc<Source>> {
        self.source.clone()
    }

    /// Empty for a program that was not made from this kind of source.
    pub fn source_bytes(&self, kind: Kind) -> &[u8] {
        self.source.as_deref().filter(|source| source.kind() == kind).map_or(&[], Source::bytes)
    }

    pub fn il(&self) -> &[u8] {
        Some(self.source_bytes(Kind::SpirV))
            .filter(|il| !il.is_empty())
            .unwrap_or(self.source_bytes(Kind::Spir))
    }

    /// Checks that `device` is one of the context's. `None` is the first that was built for.
    pub(super) fn device_or_first(&self, device: Option<Device>) -> Result<Device> {
        let built = || self.state().last_build.as_ref().map(|build| build.devices[0]);
        let device = device.or_else(built).unwrap_or(self.targets[0].device);
        if self.index_of(device).is_none() {
            choose_targets(&self.compiler.targets, &[device])?;
        }
        Ok(device)
    }

    fn index_of(&self, device: Device) -> Option<usize> {
        self.targets.iter().position(|target| target.device == device)
    }

    /// Whether our last build was for other devices only.
    fn left_out(&self, state: &State, device: Device) -> bool {
        let omits = |build: &LastBuild| !build.devices.contains(&device);
        self.index_of(device).is_none()
            || (state.last_build.as_ref().is_some_and(omits) && state.last_build().is_some())
    }

    pub fn build_state(&self, device: Option<Device>) -> Result<cl_build_status> {
        let (device, state) = (self.device_or_first(device)?, self.state());
        match &state.loaded {
            _ if self.left_out(&state, device) => Ok(CL_BUILD_NONE),
            // An object that was read back is compiled, though the driver has not been asked to.
            Some(_) => Ok(CL_BUILD_SUCCESS),
            None => self.native()?.build_state(device),
        }
    }

    /// The log as the driver wrote it.
    pub(super) fn raw_log(&self, device: Device) -> Result<Vec<u8>> {
        let state = self.state();
        match (&state.loaded, self.index_of(device)) {
            (Some(loaded), Some(index)) => Ok(loaded.logs[index].clone()),
            // PoCL 3.1 fails the query for a program that was never built.
            _ if self.build_state(Some(device))? == CL_BUILD_NONE => Ok(Vec::new()),
            _ => self.native()?.build_text(device, CL_PROGRAM_BUILD_LOG),
        }
    }

    pub fn log(&self, device: Option<Device>) -> Result<Vec<u8>> {
        let _no_build = self.replaced.read_recursive();
        Ok(relocate(
            &self.raw_log(self.device_or_first(device)?)?,
            self.source.as_deref(),
            self.targets[0].profile,
        ))
    }

    pub fn flags(&self) -> Result<Flags> {
        let state = self.state();
        match state.last_build() {
            Some(build) => Ok(build.flags.clone()),
            None => Flags::parse(
                &self.native()?.build_text(self.device_or_first(None)?, CL_PROGRAM_BUILD_OPTIONS)?,
            ),
        }
    }

    /// The flags to load its binary with.
    pub fn binary_flags(&self) -> Result<Vec<u8>> {
        let kind = self.source.as_ref().map_or(Kind::Binary, |source| source.kind());
        Ok(kind.flags_for_binary(&self.flags()?))
    }

    pub fn prefix(&self) -> Result<Vec<u8>> {
        let first_built = self.index_of(self.device_or_first(None)?).unwrap_or_default();
        Ok(opencv::prefix(&self.targets[first_built].identity, &self.flags()?))
    }

    /// `clGetProgramInfo`, answering for a loaded program as the build from source did.
    pub fn info(&self, name: cl_uint) -> Result<Vec<u8>> {
        let state = self.state();
        match name {
            CL_PROGRAM_SOURCE if state.loaded.is_some() => {
                Ok([self.source_bytes(Kind::Text), b"\0"].concat())
            }
            CL_PROGRAM_IL if state.loaded.is_some() => Ok(self.source_bytes(Kind::SpirV).to_vec()),
            CL_PROGRAM_BINARY_SIZES => {
                let _no_build = self.replaced.write();
                let binaries = self.binaries(&state)?;
                let size = |target: &Target| {
                    binaries
                        .iter()
                        .find(|(own, _)| own.device == target.device)
                        .map_or(0, |(_, binary)| binary.len())
                };
                Ok(self.targets.iter().flat_map(|target| size(target).to_ne_bytes()).collect())
            }
            CL_PROGRAM_KERNEL_NAMES if self.kernel_order().is_some() => {
                Ok([&self.kernel_names()?[..], b"\0"].concat())
            }
            CL_PROGRAM_NUM_KERNELS | CL_PROGRAM_KERNEL_NAMES => {
                let _no_build = self.replaced.read_recursive();
                self.executable()?.info(name)
            }
            _ => self.native()?.info(name),
        }
    }

    /// `clGetProgramBuildInfo`, likewise.
    pub fn build_info(&self, device: Option<Device>, name: cl_uint) -> Result<Vec<u8>> {
        let device = self.device_or_first(device)?;
        match name {
            CL_PROGRAM_BUILD_LOG => {
                let _no_build = self.replaced.read_recursive();
                Ok([&self.raw_log(device)?[..], b"\0"].concat())
            }
            CL_PROGRAM_BUILD_STATUS => Ok(self.build_state(Some(device))?.to_ne_bytes().to_vec()),
            _ => self.native()?.build_info(device, name),
        }
    }

    /// The devices that have a binary, or an error if there are none.
    pub(super) fn built_targets(&self) -> Result<Vec<Target>> {
        // A program made from binaries has them before it is built; so may an adopted one.
        let state = self.state();
        let from_binary = self.source.as_ref().is_none_or(|source| source.kind() == Kind::Binary);
        let holds_binary = from_binary && state.last_build.is_none();
        let mut built = Vec::new();
        for target in &self.targets {
            match self.build_state(Some(target.device))? {
                CL_BUILD_SUCCESS => built.push(target.clone()),
                CL_BUILD_NONE if holds_binary => built.push(target.clone()),
                _ => {}
            }
        }
        if built.is_empty() { Err(not_built()) } else { Ok(built) }
    }
}
