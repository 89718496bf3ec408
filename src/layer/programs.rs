//! The hooks that create, count and query programs.

use std::ffi::{CStr, c_char, c_void};
use std::slice;

use cl_sys::*;

use super::tracked::{self, History, StandIn};
use super::{PASS_THROUGH, Reply, optionally};
use crate::constants::OCLSHIM_MAX_SOURCE_SIZE;
use crate::source::{Kind, Source};

/// A source that the core refuses, such as one with a NUL inside, stays untracked and so uncached.
fn track<'a>(program: cl_program, kind: Kind, parts: impl FnOnce() -> Vec<&'a [u8]>) -> cl_program {
    if !program.is_null() && PASS_THROUGH.get() == 0 {
        optionally(|| {
            let parts = Some(parts()).filter(|parts| {
                parts.iter().map(|part| part.len()).sum::<usize>() <= OCLSHIM_MAX_SOURCE_SIZE
            })?;
            // rusticl aborts on exporting an empty source.
            let source =
                Source::new(kind, parts.concat(), b"").ok().filter(|source| !source.bytes().is_empty())?;
            tracked::add_program(program, source);
            Some(())
        });
    }
    program
}

pub unsafe extern "C" fn clCreateProgramWithSource(
    context: cl_context,
    count: cl_uint,
    strings: *mut *const c_char,
    sizes: *const usize,
    code: *mut cl_int,
) -> cl_program {
    // SAFETY: the application's call, passed on. Its arrays are read only if the driver accepted them.
    unsafe {
        let string =
            |index: usize| match (*strings.add(index), if sizes.is_null() { 0 } else { *sizes.add(index) }) {
                (start, 0) => CStr::from_ptr(start).to_bytes(),
                (start, size) => slice::from_raw_parts(start.cast(), size),
            };
        let program = below!(clCreateProgramWithSource(context, count, strings, sizes, code));
        track(program, Kind::Text, || (0..count as usize).map(string).collect())
    }
}

pub unsafe extern "C" fn clCreateProgramWithIL(
    context: cl_context,
    il: *const c_void,
    size: usize,
    code: *mut cl_int,
) -> cl_program {
    // SAFETY: the application's call, passed on. Its bytes are read only if the driver accepted them.
    unsafe {
        let program = below!(clCreateProgramWithIL(context, il, size, code));
        track(program, Kind::SpirV, || vec![slice::from_raw_parts(il.cast(), size)])
    }
}

pub unsafe extern "C" fn clSetProgramSpecializationConstant(
    program: cl_program,
    id: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    if let Some(tracked) = tracked::program(program) {
        *tracked.history.lock() = History::Specialized;
    }
    // SAFETY: the application's call, passed on.
    unsafe { below!(clSetProgramSpecializationConstant(program, id, size, value)) }
}

pub unsafe extern "C" fn clRetainProgram(program: cl_program) -> cl_int {
    // SAFETY: the application's call, passed on.
    let code = unsafe { below!(clRetainProgram(program)) };
    if code == CL_SUCCESS {
        tracked::retain_program(program);
    }
    code
}

pub unsafe extern "C" fn clReleaseProgram(program: cl_program) -> cl_int {
    let _forgotten = tracked::release_program(program);
    // SAFETY: the application's call, passed on.
    unsafe { below!(clReleaseProgram(program)) }
}

pub unsafe extern "C" fn clGetProgramInfo(
    program: cl_program,
    name: cl_uint,
    capacity: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> cl_int {
    let stand_in = match name {
        CL_PROGRAM_REFERENCE_COUNT
        | CL_PROGRAM_CONTEXT
        | CL_PROGRAM_NUM_DEVICES
        | CL_PROGRAM_DEVICES
        | CL_PROGRAM_SOURCE
        | CL_PROGRAM_IL => None,
        _ => tracked::stand_in(program),
    };
    let asked = stand_in.as_ref().map_or(program, |stand_in| stand_in.hidden.raw());
    // SAFETY: the application's call, passed on; after success, its buffer holds the count.
    unsafe {
        let code = below!(clGetProgramInfo(asked, name, capacity, value, needed));
        if name == CL_PROGRAM_REFERENCE_COUNT
            && code == CL_SUCCESS
            && !value.is_null()
            && let Some(tracked) = tracked::program(program)
        {
            let count = value.cast::<cl_uint>();
            count.write_unaligned(
                count.read_unaligned().saturating_add_signed(tracked.reference_correction()),
            );
        }
        code
    }
}

pub unsafe extern "C" fn clGetProgramBuildInfo(
    program: cl_program,
    device: cl_device_id,
    name: cl_uint,
    capacity: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> cl_int {
    let stand_in = tracked::stand_in(program);
    let asked = stand_in.as_ref().map_or(program, |stand_in| stand_in.hidden.raw());
    // SAFETY: the application's call, answered or passed on.
    unsafe {
        match stand_in.as_ref().and_then(|stand_in| lost_text(stand_in, device, name)) {
            Some(text) => Reply { capacity, value, needed }.send(&[text, b"\0"].concat()),
            None => below!(clGetProgramBuildInfo(asked, device, name, capacity, value, needed)),
        }
    }
}

/// The answer of the build from source, where the hidden program would give another.
fn lost_text(stand_in: &StandIn, device: cl_device_id, name: cl_uint) -> Option<&[u8]> {
    let (_, log) = stand_in.logs.iter().find(|(own, _)| *own == device.addr())?;
    match name {
        CL_PROGRAM_BUILD_LOG => Some(log),
        // Other drivers respell a binary's options just as they do a source's.
        CL_PROGRAM_BUILD_OPTIONS if stand_in.family.binaries_forget_flags() => stand_in.options.as_deref(),
        _ => None,
    }
}
