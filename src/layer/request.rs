//! From an application's call to a request, or to the reason why it cannot be one.

use std::ffi::{CStr, c_char};
use std::slice;
use std::sync::Arc;
use std::time::Instant;

use cl_sys::*;
use oclshim_core::base::{Error, Result, quoted};
use oclshim_core::cache::{self, Caller, Policy, Request, Wanted};
use oclshim_core::compile::Compiler;
use oclshim_core::model::{Bypass, Reason, Step};
use oclshim_core::opencl::table::ProgramCallback;
use oclshim_core::opencl::{NativeProgram, Target};

use super::{guarded, serves, why_off};

/// What a build, a compile and a link all take. It lasts no longer than the call.
#[derive(Clone, Copy)]
pub struct BuildArguments {
    pub count: cl_uint,
    pub devices: *const cl_device_id,
    pub options: *const c_char,
    pub callback: ProgramCallback,
    pub user_data: *mut std::ffi::c_void,
}

/// `None` if the count and the pointer contradict each other.
///
/// # Safety
/// `start` is null, or has `count` items that outlive the result.
pub unsafe fn list<'a, T>(count: cl_uint, start: *const T) -> Option<&'a [T]> {
    match (count, start.is_null()) {
        (0, true) => Some(&[]),
        // SAFETY: by the contract above.
        (1.., false) => Some(unsafe { slice::from_raw_parts(start, count as usize) }),
        _ => None,
    }
}

impl BuildArguments {
    /// Empty for all. `None` if the call is malformed, which is for the driver to say.
    pub fn devices(&self) -> Option<&[cl_device_id]> {
        // SAFETY: the application's list, read as the driver would.
        unsafe { list(self.count, self.devices) }
            .filter(|_| self.callback.is_some() || self.user_data.is_null())
    }

    pub fn options(&self) -> Option<&[u8]> {
        // SAFETY: the application's string, read as the driver would.
        (!self.options.is_null()).then(|| unsafe { CStr::from_ptr(self.options) }.to_bytes())
    }

    /// In the application's order, which some answers repeat.
    pub fn targets(&self, compiler: &Compiler) -> Result<Vec<Target>, Bypass> {
        let devices = self.devices().unwrap_or_default();
        let target = |(index, device): (usize, &cl_device_id)| {
            let own = compiler.targets.iter().find(|target| target.device.raw() == *device);
            let odd = || Bypass::new(Reason::SomeDevices, "");
            own.filter(|_| !devices[..index].contains(device)).cloned().ok_or_else(odd)
        };
        if devices.is_empty() {
            Ok(compiler.targets.clone())
        } else {
            devices.iter().enumerate().map(target).collect()
        }
    }

    pub fn policy(&self, may_load: bool, is_rebuild: bool) -> Policy {
        Policy {
            wanted: if may_load { Wanted::Program } else { Wanted::Build },
            is_rebuild,
            keeps_in_memory: true,
            caller: Caller::Layer,
            has_callback: self.callback.is_some(),
            ..Policy::default()
        }
    }

    /// Counts and logs a call that went straight to the driver, for this reason or because the layer is off.
    pub fn report_unserved(&self, step: Step, why: Option<Bypass>, started: Instant) {
        guarded(|| {
            let why = why.or_else(why_off)?;
            let flags = self.options().map_or(String::new(), |flags| format!(" {}", quoted(flags)));
            serves().then(|| cache::report_unserved(format_args!("<{step}>{flags}"), why, started.elapsed()))
        });
    }
}

/// The program for the cache, unless its step failed. With a callback a driver may return
/// success for a failure, or before it has finished.
pub fn result_of(request: &Request, program: &NativeProgram, code: cl_int) -> Result<NativeProgram> {
    let is_well = |target: &Target| {
        matches!(program.build_state(target.device), Ok(CL_BUILD_SUCCESS | CL_BUILD_IN_PROGRESS))
    };
    match code == CL_SUCCESS && request.targets.iter().all(is_well) {
        true => program.duplicate(),
        false => Err(Error::driver(CL_BUILD_PROGRAM_FAILURE, "the application's call")),
    }
}

pub fn compiler_of(program: &NativeProgram) -> Option<Arc<Compiler>> {
    Compiler::new(program.context().ok()?).ok()
}
