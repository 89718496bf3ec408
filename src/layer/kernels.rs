//! The hooks that create, count and query kernels.

use std::ffi::{c_char, c_void};
use std::{ptr, slice};

use cl_sys::*;
use oclshim_core::base::until_nul;
use oclshim_core::format::{Answer, KernelFacts};
use oclshim_core::opencl::{Info, NativeKernel};

use super::Reply;
use super::stand_in::StandIn;
use super::tracked;

pub unsafe extern "system" fn clCreateKernel(
    program: cl_program,
    name: *const c_char,
    code: *mut cl_int,
) -> cl_kernel {
    let stand_in = tracked::stand_in(program);
    let maker = stand_in.as_ref().map_or(program, |stand_in| stand_in.loaded());
    // SAFETY: the application's call, passed on.
    let kernel = unsafe { below!(clCreateKernel(maker, name, code)) };
    stand_in.inspect(|stand_in| tracked::add_kernel(kernel, stand_in));
    kernel
}

pub unsafe extern "system" fn clCreateKernelsInProgram(
    program: cl_program,
    room: cl_uint,
    kernels: *mut cl_kernel,
    count: *mut cl_uint,
) -> cl_int {
    let stand_in = tracked::stand_in(program);
    let maker = stand_in.as_ref().map_or(program, |stand_in| stand_in.loaded());
    // SAFETY: the application's call, passed on; after success, its array holds that many kernels.
    unsafe {
        let code = below!(clCreateKernelsInProgram(maker, room, kernels, count));
        let mut made = 0;
        if let Some(stand_in) = stand_in.filter(|_| code == CL_SUCCESS && !kernels.is_null()) {
            below!(clCreateKernelsInProgram(maker, 0, ptr::null_mut(), &mut made));
            let made = slice::from_raw_parts_mut(kernels, made.min(room) as usize);
            made.iter().for_each(|kernel| tracked::add_kernel(*kernel, &stand_in));
            made.sort_by_cached_key(|kernel| place(&stand_in, *kernel).unwrap_or(usize::MAX));
        }
        code
    }
}

pub unsafe extern "system" fn clCloneKernel(kernel: cl_kernel, code: *mut cl_int) -> cl_kernel {
    // SAFETY: the application's call, passed on.
    let clone = unsafe { below!(clCloneKernel(kernel, code)) };
    tracked::kernel(kernel).inspect(|stand_in| tracked::add_kernel(clone, stand_in));
    clone
}

pub unsafe extern "system" fn clRetainKernel(kernel: cl_kernel) -> cl_int {
    // SAFETY: the application's call, passed on.
    let code = unsafe { below!(clRetainKernel(kernel)) };
    if code == CL_SUCCESS {
        tracked::retain_kernel(kernel);
    }
    code
}

pub unsafe extern "system" fn clReleaseKernel(kernel: cl_kernel) -> cl_int {
    let _forgotten = tracked::release_kernel(kernel);
    // SAFETY: the application's call, passed on.
    unsafe { below!(clReleaseKernel(kernel)) }
}

pub unsafe extern "system" fn clGetKernelInfo(
    kernel: cl_kernel,
    name: cl_uint,
    capacity: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> cl_int {
    let reply = Reply { capacity, value, needed };
    // SAFETY: the application's call, answered or passed on.
    unsafe {
        let answer = |stand_in: &StandIn| match name {
            CL_KERNEL_PROGRAM => Some(Ok(stand_in.original().addr().to_ne_bytes().to_vec())),
            CL_KERNEL_ATTRIBUTES => Some(facts(stand_in, kernel)?.attributes.clone()),
            _ => None,
        };
        let stored = tracked::kernel(kernel).and_then(|stand_in| answer(&stand_in));
        repeat(stored, reply)
            .unwrap_or_else(|| below!(clGetKernelInfo(kernel, name, capacity, value, needed)))
    }
}

pub unsafe extern "system" fn clGetKernelArgInfo(
    kernel: cl_kernel,
    index: cl_uint,
    name: cl_uint,
    capacity: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> cl_int {
    let reply = Reply { capacity, value, needed };
    // SAFETY: the application's call, answered or passed on.
    unsafe {
        let answer = |stand_in: &StandIn| {
            let query = name.wrapping_sub(CL_KERNEL_ARG_ADDRESS_QUALIFIER) as usize;
            facts(stand_in, kernel)?.arguments.get(index as usize)?.get(query).cloned()
        };
        let ask = || below!(clGetKernelArgInfo(kernel, index, name, capacity, value, needed));
        let Some(stand_in) = tracked::kernel(kernel) else { return ask() };
        let lacked_info = || facts(&stand_in, kernel)?.arguments.first()?.first()?.as_ref().err();
        repeat(answer(&stand_in), reply).unwrap_or_else(|| match ask() {
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE
                if stand_in.identity.always_has_argument_info() && lacked_info().is_none() =>
            {
                CL_INVALID_VALUE
            }
            code => code,
        })
    }
}

/// # Safety
/// `kernel` is live.
unsafe fn place(stand_in: &StandIn, kernel: cl_kernel) -> Option<usize> {
    // SAFETY: by the contract above.
    let name = unsafe { NativeKernel::borrow(super::api(), kernel) }.info(CL_KERNEL_FUNCTION_NAME).ok()?;
    stand_in.place_of(until_nul(&name))
}

/// # Safety
/// `kernel` is live.
unsafe fn facts(stand_in: &StandIn, kernel: cl_kernel) -> Option<&KernelFacts> {
    // SAFETY: by the contract above.
    Some(&stand_in.kernels[unsafe { place(stand_in, kernel) }?])
}

/// Gives what the kernel that was built from source gave, value or error.
///
/// # Safety
/// As for [`Reply::send`].
unsafe fn repeat(stored: Option<Answer>, reply: Reply) -> Option<cl_int> {
    // SAFETY: by the contract above.
    Some(stored?.map_or_else(|code| code, |value| unsafe { reply.send(&value) }))
}
