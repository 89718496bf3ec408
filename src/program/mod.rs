//! Programs, and what can be asked of one. The submodules make them.

mod build;
mod create;
mod kernels;
mod one_call;
pub mod shared;
mod stored;

use std::sync::Arc;
use std::sync::atomic::AtomicU64;

use cl_sys::*;
use parking_lot::{Mutex, RwLock};

pub use build::{check_flags, failure};
pub use one_call::{Options, Order};

use crate::cache::Provenance;
use crate::context::{self, ContextCore};
use crate::diagnostics;
use crate::driver::{Device, Info, NativeProgram};
use crate::error::{Error, Result};
use crate::flags::Flags;
use crate::identity::{Target, devices_of};
use crate::registry::Registry;
use crate::source::{Kind, Source};
use crate::{opencv, status::OCLSHIM_ERROR_NOT_FOUND};

static PROGRAMS: Registry<Program> = Registry::new();

pub struct Program {
    state: Mutex<Arc<State>>,
    /// Written while building or exporting, and read while using what a build frees. Holds
    /// the `cl_program`s that a rebuild replaced, which callers may still have.
    replaced: RwLock<Vec<Arc<NativeProgram>>>,
    pub core: Arc<ContextCore>,
    /// The devices that it may be built for.
    pub targets: Vec<Target>,
    source: Option<Arc<Source>>,
    rebuild: Rebuild,
    /// The latest C handle, so that one program has one handle.
    pub(crate) handle: AtomicU64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rebuild {
    Allowed,
    /// Completes "cannot be built again, because it ...".
    Refused(&'static str),
}

#[derive(Clone)]
struct State {
    native: Arc<NativeProgram>,
    last_build: Option<LastBuild>,
    /// For a program loaded from stored binaries: the log of the build that made them, by target.
    stored_logs: Option<Vec<Vec<u8>>>,
    provenance: Provenance,
}

/// What drivers misreport about a build: rusticl forgets a binary's flags, PoCL
/// adds its own, and PoCL claims success for devices that were left out.
#[derive(Clone)]
struct LastBuild {
    flags: Flags,
    /// What the driver's variables added to them.
    injected_flags: Vec<u8>,
    devices: Vec<Device>,
    /// The driver's account of the flags. If it changes, someone built through the native handle.
    reported_flags: Vec<u8>,
}

impl LastBuild {
    fn new(native: &NativeProgram, flags: Flags, targets: &[Target]) -> LastBuild {
        let reported_flags =
            native.build_text(targets[0].device, CL_PROGRAM_BUILD_OPTIONS).unwrap_or_default();
        LastBuild {
            flags,
            injected_flags: stored::injected_flags(targets),
            devices: devices_of(targets),
            reported_flags,
        }
    }
}

impl State {
    fn unbuilt(native: NativeProgram) -> State {
        State {
            native: Arc::new(native),
            last_build: None,
            stored_logs: None,
            provenance: Provenance::default(),
        }
    }

    fn built(native: NativeProgram, flags: Flags, targets: &[Target]) -> State {
        State { last_build: Some(LastBuild::new(&native, flags, targets)), ..State::unbuilt(native) }
    }

    fn last_build(&self) -> Option<&LastBuild> {
        self.last_build.as_ref().filter(|build| {
            self.native.build_text(build.devices[0], CL_PROGRAM_BUILD_OPTIONS).unwrap_or_default()
                == build.reported_flags
        })
    }
}

impl Program {
    fn register(
        core: &Arc<ContextCore>,
        targets: Vec<Target>,
        source: Option<Arc<Source>>,
        rebuild: Rebuild,
        state: State,
    ) -> Arc<Program> {
        let address = state.native.raw() as usize;
        let (state, replaced, handle) = (Mutex::new(Arc::new(state)), RwLock::default(), AtomicU64::new(0));
        let program = Program { state, replaced, core: core.clone(), targets, source, rebuild, handle };
        PROGRAMS.insert(address, &Arc::new(program))
    }

    pub fn find(raw: cl_program) -> Option<Arc<Program>> {
        PROGRAMS.find(raw as usize)
    }

    fn state(&self) -> Arc<State> {
        self.state.lock().clone()
    }

    pub fn raw(&self) -> cl_program {
        self.state.lock().native.raw()
    }

    pub fn provenance(&self) -> Provenance {
        self.state().provenance.clone()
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
    fn device_or_first(&self, device: Option<Device>) -> Result<Device> {
        let built = || self.state().last_build.as_ref().map(|build| build.devices[0]);
        let device = device.or_else(built).unwrap_or(self.targets[0].device);
        if self.index_of(device).is_none() {
            context::choose(&self.core.targets, &[device])?;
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
        match &state.stored_logs {
            _ if self.left_out(&state, device) => Ok(CL_BUILD_NONE),
            // An object that was read back is compiled, though the driver has not been asked to.
            Some(_) => Ok(CL_BUILD_SUCCESS),
            None => state.native.build_state(device),
        }
    }

    /// The log as the driver wrote it.
    fn raw_log(&self, device: Device) -> Result<Vec<u8>> {
        let state = self.state();
        match (&state.stored_logs, self.index_of(device)) {
            (Some(logs), Some(index)) => Ok(logs[index].clone()),
            // PoCL 3.1 fails the query for a program that was never built.
            _ if self.build_state(Some(device))? == CL_BUILD_NONE => Ok(Vec::new()),
            _ => state.native.build_text(device, CL_PROGRAM_BUILD_LOG),
        }
    }

    pub fn log(&self, device: Option<Device>) -> Result<Vec<u8>> {
        let _no_build = self.replaced.read_recursive();
        Ok(diagnostics::relocate(&self.raw_log(self.device_or_first(device)?)?, self.source.as_deref()))
    }

    pub fn flags(&self) -> Result<Flags> {
        let state = self.state();
        match state.last_build() {
            Some(build) => Ok(build.flags.clone()),
            None => {
                Flags::parse(&state.native.build_text(self.device_or_first(None)?, CL_PROGRAM_BUILD_OPTIONS)?)
            }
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
            CL_PROGRAM_SOURCE if state.stored_logs.is_some() => {
                Ok([self.source_bytes(Kind::Text), b"\0"].concat())
            }
            CL_PROGRAM_IL if state.stored_logs.is_some() => Ok(self.source_bytes(Kind::SpirV).to_vec()),
            CL_PROGRAM_BINARY_SIZES => {
                let _no_build = self.replaced.write();
                self.built_targets()?;
                state.native.info(name)
            }
            CL_PROGRAM_NUM_KERNELS | CL_PROGRAM_KERNEL_NAMES => {
                let _no_build = self.replaced.read_recursive();
                self.executable()?.info(name)
            }
            _ => state.native.info(name),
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
            _ => self.state().native.build_info(device, name),
        }
    }

    /// The devices that have a binary, or an error if there are none.
    fn built_targets(&self) -> Result<Vec<Target>> {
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

    fn binaries(&self) -> Result<Vec<(Target, Vec<u8>)>> {
        let built = self.built_targets()?;
        // PoCL does not give back even the binary that it was given, until that is built.
        let explain = |error: Error| if error.status == CL_INVALID_PROGRAM { not_built() } else { error };
        let binaries = self.state().native.binaries(&devices_of(&built)).map_err(explain)?;
        Ok(built.into_iter().zip(binaries).collect())
    }

    /// Empty for a device that was left out of the build.
    pub fn binary(&self, device: Option<Device>) -> Result<Vec<u8>> {
        let device = self.device_or_first(device)?;
        let _no_build = self.replaced.write();
        let found = self.binaries()?.into_iter().find(|(target, _)| target.device == device);
        Ok(found.map(|(_, binary)| binary).unwrap_or_default())
    }

    /// The program that `raw` stands for, if it is in `context`, or in any.
    pub fn find_in(context: Option<&ContextCore>, raw: cl_program) -> Result<Arc<Program>> {
        let belongs = |program: &Arc<Program>| {
            context.is_none_or(|core| core.native.raw() == program.core.native.raw())
        };
        let unknown = || Error::new(OCLSHIM_ERROR_NOT_FOUND, "oclshim has no program for this cl_program");
        Program::find(raw).filter(belongs).ok_or_else(unknown)
    }
}

fn not_built() -> Error {
    Error::new(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built, or its build failed")
}

impl Drop for Program {
    fn drop(&mut self) {
        for native in self.replaced.get_mut().iter().chain([&self.state.get_mut().native]) {
            PROGRAMS.forget(native.raw() as usize);
        }
    }
}
