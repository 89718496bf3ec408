//! The hooks that create, count and query programs.

use std::ffi::{CStr, c_char, c_void};
use std::{ptr, slice};

use cl_sys::*;
use oclshim_core::base::limits::MAX_SOURCE_SIZE;
use oclshim_core::base::sort::sort_by_key;
use oclshim_core::base::until_nul;
use oclshim_core::model::{Bypass, Kind, Reason, Source};
use oclshim_core::opencl::{Device, Info, NativeProgram};

use super::stand_in::{Answerer, StandIn};
use super::{InfoBuffer, api, optionally, serves, tracked};

fn source(kind: Kind, parts: &[&[u8]]) -> Result<Source, Bypass> {
    if parts.iter().map(|part| part.len()).sum::<usize>() > MAX_SOURCE_SIZE {
        return Err(Bypass::new(Reason::UncertainSource, "the source is too large to be read"));
    }
    Source::new(kind, parts.concat(), b"").map_err(|error| Bypass::new(Reason::UncertainSource, error))
}

fn track<'a>(program: cl_program, kind: Kind, parts: impl FnOnce() -> Vec<&'a [u8]>) -> cl_program {
    if !program.is_null() {
        optionally(|| {
            serves().then(|| tracked::add_program(program, source(kind, &parts()).map(Into::into)))
        });
    }
    program
}

/// # Safety
/// `program` is null, or the driver has just made it from `size` bytes at `il`.
pub unsafe fn track_il(program: cl_program, il: *const c_void, size: usize) -> cl_program {
    // SAFETY: by the contract above.
    track(program, Kind::SpirV, || vec![unsafe { slice::from_raw_parts(il.cast(), size) }])
}

pub fn note_specialized(program: cl_program) {
    tracked::program(program)
        .and_then(|own| tracked::lock(&own.history).map(|mut history| history.is_specialized = true));
}

pub unsafe extern "system" fn clCreateProgramWithSource(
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

pub unsafe extern "system" fn clCreateProgramWithIL(
    context: cl_context,
    il: *const c_void,
    size: usize,
    code: *mut cl_int,
) -> cl_program {
    // SAFETY: the application's call, passed on. Its bytes are read only if the driver accepted them.
    unsafe { track_il(below!(clCreateProgramWithIL(context, il, size, code)), il, size) }
}

pub unsafe extern "system" fn clSetProgramSpecializationConstant(
    program: cl_program,
    id: cl_uint,
    size: usize,
    value: *const c_void,
) -> cl_int {
    note_specialized(program);
    // SAFETY: the application's call, passed on.
    unsafe { below!(clSetProgramSpecializationConstant(program, id, size, value)) }
}

pub unsafe extern "system" fn clRetainProgram(program: cl_program) -> cl_int {
    // SAFETY: the application's call, passed on.
    let code = unsafe { below!(clRetainProgram(program)) };
    if code == CL_SUCCESS {
        tracked::retain_program(program);
    }
    code
}

pub unsafe extern "system" fn clReleaseProgram(program: cl_program) -> cl_int {
    let _forgotten = tracked::release_program(program);
    // SAFETY: the application's call, passed on.
    unsafe { below!(clReleaseProgram(program)) }
}

pub unsafe extern "system" fn clGetProgramInfo(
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
    let asked = stand_in.as_ref().map_or(program, |stand_in| stand_in.loaded());
    // SAFETY: the application's call, answered or passed on; after success, its buffer holds the count.
    unsafe {
        let reply = InfoBuffer { capacity, value, needed };
        if let Some(code) = stand_in.as_ref().and_then(|stand_in| answer(stand_in, name, reply)) {
            return code;
        }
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

pub unsafe extern "system" fn clGetProgramBuildInfo(
    program: cl_program,
    device: cl_device_id,
    name: cl_uint,
    capacity: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> cl_int {
    let tracked = tracked::program(program);
    let stand_in = tracked.as_ref().and_then(|tracked| tracked.stand_in());
    // SAFETY: the application's call, answered or passed on; a tracked program is live.
    unsafe {
        let reported =
            || NativeProgram::borrow(api(), program).build_text(Device::from_raw(api(), device), name).ok();
        let own_flags = || tracked.filter(|_| name == CL_PROGRAM_BUILD_OPTIONS)?.own_flags(reported);
        let answerer = match &stand_in {
            Some(stand_in) => stand_in.build_info(device, name),
            None => own_flags().map_or(Answerer::Driver(program, device), |own| {
                Answerer::Stored([&own[..], b"\0"].concat())
            }),
        };
        match answerer {
            Answerer::Stored(answer) => InfoBuffer { capacity, value, needed }.send(&answer),
            Answerer::Driver(asked, device) => {
                below!(clGetProgramBuildInfo(asked, device, name, capacity, value, needed))
            }
        }
    }
}

/// Answers a `clGetProgramInfo` as the build from source would, where the loaded program would not.
///
/// # Safety
/// `reply` is the application's for that query.
unsafe fn answer(stand_in: &StandIn, name: cl_uint, reply: InfoBuffer) -> Option<cl_int> {
    // SAFETY: by the contract above, which for binaries means a pointer for each: null, or with room for it.
    unsafe {
        match name {
            CL_PROGRAM_BINARY_SIZES => {
                let sizes: Vec<_> =
                    stand_in.binaries()?.iter().map(|binary| binary.len().to_ne_bytes()).collect();
                Some(reply.send(sizes.as_flattened()))
            }
            CL_PROGRAM_BINARIES => {
                let binaries = stand_in.binaries()?;
                let size = binaries.len() * size_of::<*mut u8>();
                if !reply.value.is_null() && reply.capacity < size {
                    return Some(CL_INVALID_VALUE);
                }
                for (index, binary) in binaries.iter().enumerate().filter(|_| !reply.value.is_null()) {
                    let value = reply.value.cast::<*mut c_void>().add(index).read_unaligned();
                    InfoBuffer { capacity: binary.len(), value, needed: ptr::null_mut() }.send(binary);
                }
                Some(InfoBuffer { value: ptr::null_mut(), ..reply }.send(&vec![0; size]))
            }
            CL_PROGRAM_KERNEL_NAMES
                if stand_in.profile().binaries_reorder_kernels && stand_in.kernels.len() > 1 =>
            {
                let names = NativeProgram::borrow(api(), stand_in.loaded()).info(name).ok()?;
                let mut names: Vec<&[u8]> = until_nul(&names).split(|byte| *byte == b';').collect();
                sort_by_key(&mut names, |name| stand_in.place_of(name).unwrap_or(usize::MAX));
                Some(reply.send(&[&names.join(&b';')[..], b"\0"].concat()))
            }
            _ => None,
        }
    }
}
