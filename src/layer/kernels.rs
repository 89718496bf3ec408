//! The hooks that create, count and query kernels.

use std::ffi::{c_char, c_void};
use std::ptr;

use cl_sys::*;

use super::Reply;
use super::tracked::{self, StandIn};
use crate::driver::{Info, NativeKernel, until_nul};
use crate::format::entry::{Answer, KernelFacts};

pub unsafe extern "C" fn clCreateKernel(
    program: cl_program,
    name: *const c_char,
    code: *mut cl_int,
) -> cl_kernel {
    let stand_in = tracked::stand_in(program);
    let maker = stand_in.as_ref().map_or(program, |stand_in| stand_in.hidden.raw());
    // SAFETY: the application's call, passed on.
    let kernel = unsafe { below!(clCreateKernel(maker, name, code)) };
    stand_in.inspect(|stand_in| tracked::add_kernel(kernel, stand_in));
    kernel
}

pub unsafe extern "C" fn clCreateKernelsInProgram(
    program: cl_program,
    room: cl_uint,
    kernels: *mut cl_kernel,
    count: *mut cl_uint,
) -> cl_int {
    let stand_in = tracked::stand_in(program);
    let maker = stand_in.as_ref().map_or(program, |stand_in| stand_in.hidden.raw());
    // SAFETY: the application's call, passed on; after success, its array holds that many kernels.
    unsafe {
        let code = below!(clCreateKernelsInProgram(maker, room, kernels, count));
        let mut made = 0;
        if let Some(stand_in) = stand_in.filter(|_| code == CL_SUCCESS && !kernels.is_null()) {
            below!(clCreateKernelsInProgram(maker, 0, ptr::null_mut(), &mut made));
            (0..made.min(room) as usize)
                .for_each(|index| tracked::add_kernel(*kernels.add(index), &stand_in));
        }
        code
    }
}

pub unsafe extern "C" fn clCloneKernel(kernel: cl_kernel, code: *mut cl_int) -> cl_kernel {
    // SAFETY: the application's call, passed on.
    let clone = unsafe { below!(clCloneKernel(kernel, code)) };
    tracked::kernel(kernel).inspect(|stand_in| tracked::add_kernel(clone, stand_in));
    clone
}

pub unsafe extern "C" fn clRetainKernel(kernel: cl_kernel) -> cl_int {
    // SAFETY: the application's call, passed on.
    let code = unsafe { below!(clRetainKernel(kernel)) };
    if code == CL_SUCCESS {
        tracked::retain_kernel(kernel);
    }
    code
}

pub unsafe extern "C" fn clReleaseKernel(kernel: cl_kernel) -> cl_int {
    let _forgotten = tracked::release_kernel(kernel);
    // SAFETY: the application's call, passed on.
    unsafe { below!(clReleaseKernel(kernel)) }
}

pub unsafe extern "C" fn clGetKernelInfo(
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
            CL_KERNEL_PROGRAM => Some(Ok(stand_in.original.raw().addr().to_ne_bytes().to_vec())),
            CL_KERNEL_ATTRIBUTES => Some(facts(stand_in, kernel)?.attributes.clone()),
            _ => None,
        };
        let stored = tracked::kernel(kernel).and_then(|stand_in| answer(&stand_in));
        repeat(stored, reply)
            .unwrap_or_else(|| below!(clGetKernelInfo(kernel, name, capacity, value, needed)))
    }
}

pub unsafe extern "C" fn clGetKernelArgInfo(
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
        repeat(answer(&stand_in), reply).unwrap_or_else(|| match ask() {
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE if stand_in.family.always_has_argument_info() => {
                CL_INVALID_VALUE
            }
            code => code,
        })
    }
}

/// # Safety
/// `kernel` is live.
unsafe fn facts(stand_in: &StandIn, kernel: cl_kernel) -> Option<&KernelFacts> {
    // SAFETY: by the contract above.
    let name = unsafe { NativeKernel::borrow(super::api(), kernel) }.info(CL_KERNEL_FUNCTION_NAME).ok()?;
    stand_in.kernels.iter().find(|facts| facts.name == until_nul(&name))
}

/// Gives what the kernel that was built from source gave, value or error.
///
/// # Safety
/// As for [`Reply::send`].
unsafe fn repeat(stored: Option<Answer>, reply: Reply) -> Option<cl_int> {
    // SAFETY: by the contract above.
    Some(stored?.map_or_else(|code| code, |value| unsafe { reply.send(&value) }))
}
