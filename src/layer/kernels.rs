//! The hooks that create, count and query kernels.

use std::borrow::Cow;
use std::ffi::{c_char, c_void};
use std::{ptr, slice};

use cl_sys::*;
use oclshim_core::base::sort::sort_by_key;
use oclshim_core::compile::describe_kernel;
use oclshim_core::format::{Answer, KernelDetails};
use oclshim_core::opencl::{NativeKernel, NativeProgram};

use super::stand_in::StandIn;
use super::{InfoBuffer, api, optionally, tracked};

pub unsafe extern "system" fn clCreateKernel(
    program: cl_program,
    name: *const c_char,
    code: *mut cl_int,
) -> cl_kernel {
    let stand_in = tracked::stand_in(program);
    let maker = stand_in.as_ref().map_or(program, |stand_in| stand_in.loaded());
    // SAFETY: the application's call, passed on.
    let kernel = unsafe { below!(clCreateKernel(maker, name, code)) };
    stand_in.as_ref().inspect(|stand_in| tracked::add_kernel(kernel, stand_in));
    if !kernel.is_null() {
        // SAFETY: the driver has just made the one from the other.
        unsafe { collect(program, maker, stand_in.is_none(), &[kernel]) };
    }
    kernel
}

/// Adds the answers to these kernels' queries to the cache entries of the application's `program`.
///
/// # Safety
/// They are live, and were created from `maker`, which is that program or stands for it.
unsafe fn collect(program: cl_program, maker: cl_program, is_from_source: bool, kernels: &[cl_kernel]) {
    optionally(|| {
        let tracked = tracked::program(program)?;
        // A build's callback may create kernels while another thread holds the history's lock.
        let mut history = tracked.history.try_lock()?;
        // SAFETY: by the contract above.
        let (maker, kernels) = unsafe {
            (
                NativeProgram::borrow(api(), maker),
                kernels.iter().map(|kernel| NativeKernel::borrow(api(), *kernel)),
            )
        };
        let kernels = Vec::from_iter(kernels);
        history
            .collector
            .as_mut()?
            .add(&maker, is_from_source, &Vec::from_iter(kernels.iter().map(|kernel| &**kernel)))
            .ok()
    });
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
        if code == CL_SUCCESS && !kernels.is_null() && tracked::program(program).is_some() {
            below!(clCreateKernelsInProgram(maker, 0, ptr::null_mut(), &mut made));
            let made = slice::from_raw_parts_mut(kernels, made.min(room) as usize);
            collect(program, maker, stand_in.is_none(), made);
            if let Some(stand_in) = stand_in {
                made.iter().for_each(|kernel| tracked::add_kernel(*kernel, &stand_in));
                sort_by_key(made, |kernel| place(&stand_in, *kernel).unwrap_or(usize::MAX));
            }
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
    let reply = InfoBuffer { capacity, value, needed };
    // SAFETY: the application's call, answered or passed on.
    unsafe {
        let answer = |stand_in: &StandIn| match name {
            CL_KERNEL_PROGRAM => Some(Ok(stand_in.original().addr().to_ne_bytes().to_vec())),
            CL_KERNEL_ATTRIBUTES => Some(
                details(stand_in, kernel, stand_in.profile().binaries_lose_attributes)?.attributes.clone(),
            ),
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
    let reply = InfoBuffer { capacity, value, needed };
    // SAFETY: the application's call, answered or passed on.
    unsafe {
        let ask = || below!(clGetKernelArgInfo(kernel, index, name, capacity, value, needed));
        // The entry may come from a build with NULL flags where this one has "", or the reverse.
        let stand_in = tracked::kernel(kernel).filter(|it| !it.profile().load_flags_decide_argument_info);
        let Some(stand_in) = stand_in else { return ask() };
        let details = details(&stand_in, kernel, stand_in.profile().binaries_lose_argument_info);
        let query = name.wrapping_sub(CL_KERNEL_ARG_ADDRESS_QUALIFIER) as usize;
        let answer = || details.as_ref()?.arguments.get(index as usize)?.get(query).cloned();
        let lacked_info = || details.as_ref()?.arguments.first()?.first()?.as_ref().err();
        repeat(answer(), reply).unwrap_or_else(|| match ask() {
            CL_KERNEL_ARG_INFO_NOT_AVAILABLE
                if stand_in.profile().always_has_argument_info && lacked_info().is_none() =>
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
    stand_in.place_of(&unsafe { NativeKernel::borrow(api(), kernel) }.name().ok()?)
}

/// What the kernel would answer if it had been built from source. If the entry lacks that and `binary_may_differ`,
/// the source is built to find out, and the entry is updated.
///
/// # Safety
/// `kernel` is live.
unsafe fn details(
    stand_in: &StandIn,
    kernel: cl_kernel,
    binary_may_differ: bool,
) -> Option<Cow<'_, KernelDetails>> {
    // SAFETY: by the contract above.
    let name = unsafe { NativeKernel::borrow(api(), kernel) }.name().ok()?;
    let stored = stand_in.place_of(&name).and_then(|place| stand_in.kernels[place].details.as_ref());
    let from_source = || {
        let program = stand_in.kept_build_from_source()?;
        let kernel = program.kernel(&name).ok()?;
        // SAFETY: both were just made.
        unsafe { collect(stand_in.original(), program.raw(), true, &[kernel.raw()]) };
        describe_kernel(&kernel, &stand_in.shares[0].target).ok()?.details
    };
    stored.map(Cow::Borrowed).or_else(|| binary_may_differ.then(|| optionally(from_source))?.map(Cow::Owned))
}

/// Gives what the kernel that was built from source gave, value or error.
///
/// # Safety
/// As for [`InfoBuffer::send`].
unsafe fn repeat(stored: Option<Answer>, reply: InfoBuffer) -> Option<cl_int> {
    // SAFETY: by the contract above.
    Some(stored?.map_or_else(|code| code, |value| unsafe { reply.send(&value) }))
}
