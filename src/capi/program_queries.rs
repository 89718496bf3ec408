//! What can be asked of an `oclshim_program`.

use std::ffi::{c_char, c_void};

use oclshim_core::base::Status;
use oclshim_core::model::Kind;
use oclshim_core::opencl::devices_of;
use oclshim_core::program::Context;

use super::constants::{OCLSHIM_BYPASS_NONE, OCLSHIM_MISS_NONE};
use super::context::oclshim_context;
use super::device::oclshim_device;
use super::enums::Constant;
use super::guard::{Buffer, guard, produce};
use super::program::oclshim_program;
use super::source::oclshim_source;

/// Gives its context, owned. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_context(
    program: oclshim_program,
    context: *mut oclshim_context,
) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(context, || oclshim_context::of(Context::around(program.get()?.compiler.clone()))) }
}

/// Copies out the devices that it is, or may be, built for. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_devices(
    program: oclshim_program,
    devices: *mut oclshim_device,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::new(devices, capacity, needed) }
        .fill(|| oclshim_device::all(devices_of(&program.get()?.targets)))
}

/// Gives the source that it was made from, owned, also after a cache hit or a read; none if that
/// is not known, as for a linked program. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_source(
    program: oclshim_program,
    source: *mut oclshim_source,
) -> Status {
    // SAFETY: the caller's output.
    unsafe {
        produce(source, || {
            program.get()?.made_from().map_or(Ok(oclshim_source { id: 0 }), oclshim_source::of)
        })
    }
}

/// Copies out its source text, also after a cache hit or a read; "" if it was not made from text.
/// Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_text(
    program: oclshim_program,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| Ok(program.get()?.source_bytes(Kind::Text).to_vec()))
}

/// Copies out the SPIR-V or SPIR that it was made from; 0 bytes if it was not. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_il(
    program: oclshim_program,
    buffer: *mut c_void,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::bytes(buffer, capacity, needed) }.fill(|| Ok(program.get()?.il().to_vec()))
}

/// Copies out the driver's raw binary for `device`; 0 bytes if the build left that device out.
/// With no device: the first that it was built for. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_binary(
    program: oclshim_program,
    device: oclshim_device,
    buffer: *mut c_void,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    let buffer = unsafe { Buffer::bytes(buffer, capacity, needed) };
    guard(|| program.get()?.with_binary(device.optional()?, |binary| buffer.put(binary)))
}

/// Copies out the names of its kernels, separated by semicolons. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_kernel_names(
    program: oclshim_program,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| program.get()?.kernel_names())
}

/// Copies out the canonical form of the flags that it was last built with. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_flags(
    program: oclshim_program,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| Ok(program.get()?.flags()?.canonical().to_vec()))
}

/// Copies out the flags to build its raw binary with: its own, less those that describe SPIR.
/// On some drivers a binary that is built without them gives other results. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_binary_flags(
    program: oclshim_program,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| program.get()?.binary_flags())
}

/// For a caller that needs a `cl_program` of its own: gives 1 if it should load this program's binary on all
/// its devices, and 0 if it should build the source again, because the binary would lose something or asking
/// for it would compile. Thread-safe. Since 1.2.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_prefers_binary(
    program: oclshim_program,
    prefers: *mut i32,
) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(prefers, || Ok(program.get()?.binary_can_stand_in()?.into())) }
}

/// Copies out the text by which OpenCV tells stored programs apart, with canonical flags:
/// "opencl=<vendor>--<device>--<driver>", a newline, and "buildflags=<flags>". Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_opencv_prefix(
    program: oclshim_program,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| program.get()?.prefix())
}

/// Copies out the build log for `device`, with your file names and lines, also after a cache hit
/// or a read. With no device: the first that it was built for. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_build_log(
    program: oclshim_program,
    device: oclshim_device,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| program.get()?.log(device.optional()?))
}

/// Gives the `OCLSHIM_BUILD_*` state for `device`. With no device: the first that it was built
/// for. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_build_state(
    program: oclshim_program,
    device: oclshim_device,
    state: *mut i32,
) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(state, || program.get()?.build_state(device.optional()?)) }
}

/// Copies out the bytes that `clGetProgramInfo` gives for `query`, answering for a loaded
/// program as its first build did. For `CL_PROGRAM_BINARIES`, use `oclshim_program_binary`.
/// Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_info(
    program: oclshim_program,
    query: u32,
    buffer: *mut c_void,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::bytes(buffer, capacity, needed) }.fill(|| program.get()?.info(query))
}

/// Copies out the bytes that `clGetProgramBuildInfo` gives for `device` and `query`, likewise.
/// With no device: the first that it was built for. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_build_info(
    program: oclshim_program,
    device: oclshim_device,
    query: u32,
    buffer: *mut c_void,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::bytes(buffer, capacity, needed) }
        .fill(|| program.get()?.build_info(device.optional()?, query))
}

/// Gives the `OCLSHIM_ORIGIN_*` that says where it came from. A shared program keeps the origin
/// that it had for its first caller; `OCLSHIM_COUNTER_MEMORY_HITS` counts later callers.
/// Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_origin(program: oclshim_program, origin: *mut u32) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(origin, || Ok(program.get()?.outcome().origin.to_c())) }
}

/// Gives the `OCLSHIM_BYPASS_*` reason why it was not stored in the cache. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_bypass_reason(program: oclshim_program, reason: *mut u32) -> Status {
    // SAFETY: the caller's output.
    unsafe {
        produce(reason, || Ok(program.get()?.outcome().reason().map_or(OCLSHIM_BYPASS_NONE, Constant::to_c)))
    }
}

/// Copies out that reason in words, naming the file, flag or setting; "" if there is none.
/// Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_bypass_message(
    program: oclshim_program,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| Ok(program.get()?.outcome().bypass.map(|why| why.to_string()).unwrap_or_default()))
}

/// Gives the `OCLSHIM_MISS_*` cause why the cache did not have the program when it was made.
/// Thread-safe. Since 1.2.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_miss_cause(program: oclshim_program, cause: *mut u32) -> Status {
    // SAFETY: the caller's output.
    unsafe {
        produce(cause, || {
            Ok(program.get()?.outcome().miss.map_or(OCLSHIM_MISS_NONE, |miss| miss.cause.to_c()))
        })
    }
}

/// Copies out that cause in words, naming each header, flag or variable that differs; "" if there
/// is none. Thread-safe. Since 1.2.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_miss_message(
    program: oclshim_program,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| Ok(program.get()?.outcome().miss.map(|miss| miss.message).unwrap_or_default()))
}
