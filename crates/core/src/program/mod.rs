//! Programs, and what can be asked of one. The submodules make them.

mod build;
mod bundled;
mod context;
mod create;
mod kernels;
mod memo;
mod one_call;
mod state;
mod stored;
mod task;

use std::borrow::Cow;
use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Weak};

use cl_sys::*;
pub use context::Context;
pub(crate) use one_call::Call;
pub use one_call::{Options, clear_memory};
use parking_lot::{Mutex, RwLock};
use state::{LastBuild, Loaded, State};
pub use task::Task;

use crate::base::status::OCLSHIM_ERROR_NOT_FOUND;
use crate::base::{Error, Registry, Result};
use crate::compile::{Compiler, mended, relocate};
use crate::model::{Flags, Kind, Outcome, Source, opencv};
use crate::opencl::{Device, Info, NativeProgram, Target, choose_targets, devices_of};

/// A program, or why there is none.
pub type Made = Result<Arc<Program>>;

static PROGRAMS: Registry<Program> = Registry::new();

pub struct Program {
    this: Weak<Program>,
    state: Mutex<Arc<State>>,
    /// Written while building or exporting, and read while using what a build frees. Holds
    /// the `cl_program`s that a rebuild replaced, which callers may still have.
    replaced: RwLock<Vec<Arc<NativeProgram>>>,
    pub compiler: Arc<Compiler>,
    /// The devices that it may be built for.
    pub targets: Vec<Target>,
    source: Option<Arc<Source>>,
    rebuild: Rebuild,
    /// The latest C handle, so that one program has one handle.
    pub handle: AtomicU64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Rebuild {
    Allowed,
    /// Completes "cannot be built again, because it ...".
    Refused(&'static str),
}

impl Program {
    fn register(
        compiler: &Arc<Compiler>,
        targets: Vec<Target>,
        source: Option<Arc<Source>>,
        rebuild: Rebuild,
        state: State,
    ) -> Arc<Program> {
        let address = state.native.get().map(|native| native.raw() as usize);
        let (state, replaced, handle) = (Mutex::new(Arc::new(state)), RwLock::default(), AtomicU64::new(0));
        let compiler = compiler.clone();
        let program = Arc::new_cyclic(|this| Program {
            this: this.clone(),
            state,
            replaced,
            compiler,
            targets,
            source,
            rebuild,
            handle,
        });
        address.map(|address| PROGRAMS.insert(address, &program)).unwrap_or(program)
    }

    pub fn find(raw: cl_program) -> Option<Arc<Program>> {
        PROGRAMS.find(raw as usize)
    }

    fn state(&self) -> Arc<State> {
        self.state.lock().clone()
    }

    /// The driver's program, loaded now if that was left until later.
    fn native(&self) -> Result<Arc<NativeProgram>> {
        let state = self.state();
        let load = || {
            let (recipe, entries) = state.deferred().ok_or_else(not_built)?;
            // As on any hit, a binary that the driver refuses costs a build, and fails nothing.
            let loaded = self.compiler.load_entries(recipe, entries, &self.targets);
            let native = loaded.or_else(|_| self.compiler.make(recipe, &[], &self.targets))?;
            self.this.upgrade().map(|this| PROGRAMS.insert(native.raw() as usize, &this));
            Ok(Arc::new(native))
        };
        state.native.get_or_try_init(load).cloned()
    }

    pub fn raw(&self) -> Result<cl_program> {
        Ok(self.native()?.raw())
    }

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
    fn device_or_first(&self, device: Option<Device>) -> Result<Device> {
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
    fn raw_log(&self, device: Device) -> Result<Vec<u8>> {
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
        Ok(relocate(&self.raw_log(self.device_or_first(device)?)?, self.source.as_deref()))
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
                self.built_targets()?;
                self.native()?.info(name)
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

    fn binaries<'a>(&self, state: &'a State) -> Result<Vec<(Target, Cow<'a, [u8]>)>> {
        if let Some((_, entries)) = state.deferred() {
            let binaries = entries.iter().map(|entry| entry.binary().into());
            return Ok(self.targets.iter().cloned().zip(binaries).collect());
        }
        let built = self.built_targets()?;
        // PoCL does not give back even the binary that it was given, until that is built.
        let explain = |error: Error| if error.status == CL_INVALID_PROGRAM { not_built() } else { error };
        let binaries = self.native()?.binaries(&devices_of(&built)).map_err(explain)?;
        Ok(built.into_iter().zip(binaries.into_iter().map(Cow::Owned)).collect())
    }

    /// Lends the binary, since a copy shows in a warm start. Empty for a device that was left out of the build.
    pub fn with_binary(&self, device: Option<Device>, take: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
        let device = self.device_or_first(device)?;
        let _no_build = self.replaced.write();
        let state = self.state();
        let found = self.binaries(&state)?.into_iter().find(|(target, _)| target.device == device);
        take(&mended(&found.map(|(_, binary)| binary).unwrap_or_default(), device))
    }

    /// The program that `raw` stands for, if it is in `context`, or in any.
    pub fn find_in(context: Option<&Compiler>, raw: cl_program) -> Result<Arc<Program>> {
        let belongs = |program: &Arc<Program>| {
            context.is_none_or(|compiler| compiler.native.raw() == program.compiler.native.raw())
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
        for native in self.replaced.get_mut().iter().chain(self.state.get_mut().native.get()) {
            PROGRAMS.forget(native.raw() as usize);
        }
    }
}
