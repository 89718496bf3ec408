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
mod kernels;
mod programs;
mod tracked;

use std::cell::Cell;
use std::ffi::{CStr, c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::{AtomicBool, AtomicPtr, Ordering::Relaxed};
use std::{ptr, slice};

use cl_sys::*;
use once_cell::sync::OnceCell;

use crate::cache::report;
use crate::driver::table::*;
use crate::driver::{process, quirks};

static BELOW: OnceCell<Api> = OnceCell::new();
/// The table that the loader is given.
static OWN: OnceCell<Vec<AtomicPtr<c_void>>> = OnceCell::new();
static FAULTED: AtomicBool = AtomicBool::new(false);

thread_local! {
    static PASS_THROUGH: Cell<cl_uint> = const { Cell::new(0) };
}

fn api() -> &'static Api {
    BELOW.get().expect("hooks are handed out only once the table below is known")
}

/// Runs work that only serves the cache. After one panic, all such work is skipped.
fn optionally<T>(work: impl FnOnce() -> Option<T>) -> Option<T> {
    if FAULTED.load(Relaxed) || process::is_forked_child() {
        return None;
    }
    catch_unwind(AssertUnwindSafe(work)).inspect_err(|_| FAULTED.store(true, Relaxed)).ok()?
}

/// Where a `clGet*Info` call wants its answer.
#[derive(Clone, Copy)]
struct Reply {
    capacity: usize,
    value: *mut c_void,
    needed: *mut usize,
}

impl Reply {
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

/// Tells the loader about this layer.
///
/// # Safety
/// The last three arguments are as for any `clGet*Info`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clGetLayerInfo(
    name: cl_uint,
    capacity: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> cl_int {
    let answer: &[u8] = match name {
        CL_LAYER_API_VERSION => &CL_LAYER_API_VERSION_100.to_ne_bytes(),
        CL_LAYER_NAME => b"oclshim\0",
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: by the contract above.
    unsafe { Reply { capacity, value, needed }.send(answer) }
}

/// Takes the dispatch table below, and gives ours. The loader fills our gaps from the former.
///
/// # Safety
/// `target` has `count` entries that stay valid, and the outputs are writable.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn clInitLayer(
    count: cl_uint,
    target: *const *const c_void,
    own_count: *mut cl_uint,
    own: *mut *const *const c_void,
) -> cl_int {
    if target.is_null() || own_count.is_null() || own.is_null() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: by the contract above.
    let target = unsafe { slice::from_raw_parts(target, count as usize) };
    let below = |slot: usize| target.get(slot).copied().unwrap_or(ptr::null());
    // A stand-in that we could not follow through every call of OpenCL 1.0 would show.
    if hooks().iter().any(|(slot, _)| *slot <= slot::clGetKernelInfo && below(*slot).is_null()) {
        return CL_INVALID_VALUE;
    }
    // The hooks cannot tell two loaders apart, so only the first gets them.
    // SAFETY: a dispatch table holds each function at its slot.
    if BELOW.set(unsafe { Api::new(|_, slot| below(slot)) }).is_err() {
        return CL_INVALID_OPERATION;
    }
    let table = OWN.get_or_init(|| target.iter().map(|_| AtomicPtr::default()).collect());
    for (slot, hook) in hooks().into_iter().filter(|(slot, _)| !below(*slot).is_null()) {
        table[slot].store(hook.cast_mut(), Relaxed);
    }
    optionally(|| {
        process::note_opencl_started();
        quirks::remember_variables();
        report::tally("layer", "");
        None::<()>
    });
    // SAFETY: by the contract above.
    unsafe {
        own_count.write(count);
        own.write(table.as_ptr().cast());
    }
    CL_SUCCESS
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
        build::clLinkProgram,
        kernels::clCreateKernel,
        kernels::clCreateKernelsInProgram,
        kernels::clCloneKernel,
        kernels::clRetainKernel,
        kernels::clReleaseKernel,
        kernels::clGetKernelInfo,
        kernels::clGetKernelArgInfo,
        self::clGetExtensionFunctionAddress,
    ]
}

extern "C" fn set_pass_through(enable: cl_uint) -> cl_uint {
    PASS_THROUGH.replace(enable)
}

/// Of several stacked copies of oclshim, the one nearest the driver answers, and does the caching.
unsafe extern "C" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the application's string, passed on.
    unsafe {
        let found = api().clGetExtensionFunctionAddress().map_or(ptr::null_mut(), |find| find(name));
        match found.is_null() && !name.is_null() && CStr::from_ptr(name) == PASS_THROUGH_NAME {
            true => set_pass_through as SetPassThrough as *mut c_void,
            false => found,
        }
    }
}
