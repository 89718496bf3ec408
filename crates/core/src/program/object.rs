//! A program, and the `cl_program` behind it.

use std::sync::atomic::AtomicU64;
use std::sync::{Arc, Weak};

use cl_sys::*;
use parking_lot::{Mutex, RwLock};

use super::state::State;
use crate::base::status::OCLSHIM_ERROR_NOT_FOUND;
use crate::base::{Error, Result, WeakTable};
use crate::cache::{self, Request};
use crate::compile::Compiler;
use crate::model::Source;
use crate::opencl::{NativeProgram, Target};

/// A program, or why there is none.
pub type Made = Result<Arc<Program>>;

pub(super) static PROGRAMS: WeakTable<Program> = WeakTable::new();

pub struct Program {
    this: Weak<Program>,
    pub(super) state: Mutex<Arc<State>>,
    /// Locked for writing during a build or an export, and for reading while using anything that a build frees. It
    /// holds the `cl_program`s that a rebuild replaced, which callers may still have.
    pub(super) replaced: RwLock<Vec<Arc<NativeProgram>>>,
    pub compiler: Arc<Compiler>,
    /// The devices that it may be built for.
    pub targets: Vec<Target>,
    pub(super) source: Option<Arc<Source>>,
    pub(super) rebuild: Rebuild,
    /// The latest C handle, so that one program has one handle.
    pub handle: AtomicU64,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Rebuild {
    Allowed,
    /// Completes "cannot be built again, because it ...".
    Refused(&'static str),
}

impl Program {
    pub(super) fn register(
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

    pub(super) fn state(&self) -> Arc<State> {
        self.state.lock().clone()
    }

    /// The driver's program, loaded now if that was left until later.
    pub(super) fn native(&self) -> Result<Arc<NativeProgram>> {
        let state = self.state();
        let load = || {
            let request = state.deferred.as_ref().ok_or_else(not_built)?;
            let native =
                request.load(&state.entries).map(Arc::new).or_else(|_| self.replace_refused(request))?;
            self.this.upgrade().map(|this| PROGRAMS.insert(native.raw() as usize, &this));
            Ok(native)
        };
        state.native.get_or_try_init(load).cloned()
    }

    /// As on any hit, a binary that the driver refuses costs a build, and its entry is replaced.
    fn replace_refused(&self, refused: &Request) -> Result<Arc<NativeProgram>> {
        // A read-only cache cannot remove the entry, so the search skips it.
        let _ = cache::remove(&refused.plan.keys, &refused.plan.settings);
        let (request, _copies) = refused.with_the_same_headers()?;
        let obtained = cache::get(&request, cache::build)?;
        let state = State::obtained(&Arc::new(request), obtained)?;
        let native = state.native.get().cloned().ok_or_else(not_built)?;
        *self.state.lock() = state.into();
        Ok(native)
    }

    pub fn raw(&self) -> Result<cl_program> {
        Ok(self.native()?.raw())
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

pub(super) fn not_built() -> Error {
    Error::new(CL_INVALID_PROGRAM_EXECUTABLE, "the program has not been built, or its build failed")
}

impl Drop for Program {
    fn drop(&mut self) {
        for native in self.replaced.get_mut().iter().chain(self.state.get_mut().native.get()) {
            PROGRAMS.forget(native.raw() as usize);
        }
    }
}
