//! The OpenCL loader layer, which gives an unmodified application the cache.
//!
//! `clBuildProgram` cannot return a new handle. So on a hit the application's program stays
//! unbuilt, and a hidden one, loaded from the cache, stands in for it in every call that needs
//! the build. Each hook's pointers are the application's, under OpenCL's rules for that call.

#![allow(non_snake_case)]

/// Calls the next layer, or the driver. A hook is installed only where that function exists.
macro_rules! below {
    ($function:ident($($argument:expr),*)) => {
        super::api().$function().expect("a hook has a function below it")($($argument),*)
    };
}

mod build;
mod callback;
mod extensions;
mod init;
mod kernels;
mod link;
mod programs;
mod request;
mod stand_in;
mod step;
mod tracked;
mod vendor;

use std::cell::Cell;
use std::ffi::c_void;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use cl_sys::*;
use init::api;
use oclshim_core::model::{Bypass, Reason};
use oclshim_core::opencl::table::*;
use oclshim_core::os::process;

static FAULTED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static PASS_THROUGH: Cell<cl_uint> = const { Cell::new(0) };
}

/// Why the layer leaves everything to the driver, if it does.
fn why_off() -> Option<Bypass> {
    let forked = || process::is_forked_child().then_some("in a forked child");
    let why = FAULTED.load(Relaxed).then_some("after an internal fault").or_else(forked)?;
    Some(Bypass::new(Reason::Disabled, why))
}

/// Runs work that only serves the cache. After one panic, all such work is skipped.
fn optionally<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    if why_off().is_some() {
        return None;
    }
    // From here on, a forked child may inherit one of our locks held. A parent that only lists the platforms never
    // gets here.
    process::note_opencl_started();
    guarded(work)
}

fn guarded<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    catch_unwind(AssertUnwindSafe(work)).inspect_err(|_| FAULTED.store(true, Relaxed)).ok()?
}

/// False for the library's own calls, and where another copy of the layer will see the call.
fn serves() -> bool {
    PASS_THROUGH.get() == 0 && !extensions::has_copy_below()
}

/// Where a `clGet*Info` call wants its answer.
#[derive(Clone, Copy)]
struct InfoBuffer {
    capacity: usize,
    value: *mut c_void,
    needed: *mut usize,
}

impl InfoBuffer {
    /// # Safety
    /// `value` is null or has room for `capacity` bytes, and `needed` is null or writable.
    unsafe fn send(self, answer: &[u8]) -> cl_int {
        if !self.value.is_null() && self.capacity < answer.len() {
            return CL_INVALID_VALUE;
        }
        // SAFETY: by the contract above.
        unsafe {
            if !self.value.is_null() {
                self.value.cast::<u8>().copy_from_nonoverlapping(answer.as_ptr(), answer.len());
            }
            if !self.needed.is_null() {
                self.needed.write(answer.len());
            }
        }
        CL_SUCCESS
    }
}

/// Each hook with its slot. Launching a kernel goes through none of them.
fn hooks() -> Vec<(usize, *const c_void)> {
    macro_rules! table {
        ($($module:ident::$name:ident),* $(,)?) => {
            vec![$((slot::$name, $module::$name as signature::$name as *const c_void)),*]
        };
    }
    table![
        programs::clCreateProgramWithSource,
        programs::clCreateProgramWithIL,
        programs::clRetainProgram,
        programs::clReleaseProgram,
        programs::clGetProgramInfo,
        programs::clGetProgramBuildInfo,
        programs::clSetProgramSpecializationConstant,
        build::clBuildProgram,
        build::clCompileProgram,
        link::clLinkProgram,
        kernels::clCreateKernel,
        kernels::clCreateKernelsInProgram,
        kernels::clCloneKernel,
        kernels::clRetainKernel,
        kernels::clReleaseKernel,
        kernels::clGetKernelInfo,
        kernels::clGetKernelArgInfo,
        extensions::clGetExtensionFunctionAddress,
        extensions::clGetExtensionFunctionAddressForPlatform,
    ]
}
