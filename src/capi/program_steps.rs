//! `oclshim_program`, step by step: create, then build, or compile and link. Nothing here is cached.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use oclshim_core::base::{Result, Status};
use oclshim_core::model::{Kind, Source};
use oclshim_core::program::{Made, Program};

use super::arguments;
use super::constants::*;
use super::context::oclshim_context;
use super::device::oclshim_device;
use super::guard::{guard, produce};
use super::program::oclshim_program;
use super::source::oclshim_source;

fn create(context: oclshim_context, source: impl Into<Arc<Source>>) -> Result<oclshim_program> {
    oclshim_program::of(Program::create(&context.get()?.compiler, source.into())?)
}

/// Creates an unbuilt program, owned, from a source of any kind. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_create(
    context: oclshim_context,
    source: oclshim_source,
    program: *mut oclshim_program,
) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(program, || create(context, source.get()?)) }
}

/// Creates an unbuilt program, owned, from concatenated strings. As in OpenCL, a string ends at its
/// NUL if `sizes` is NULL or its size is 0. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_create_from_strings(
    context: oclshim_context,
    strings: *const *const c_char,
    sizes: *const usize,
    count: usize,
    program: *mut oclshim_program,
) -> Status {
    // SAFETY: the caller's arrays, the strings in them, and its output.
    unsafe {
        produce(program, || {
            let sizes = arguments::array(sizes, if sizes.is_null() { 0 } else { count }, "strings")?;
            let string = |(index, start): (usize, &*const c_char)| match sizes.get(index) {
                None | Some(0) => arguments::text(*start, OCLSHIM_MAX_SOURCE_SIZE, "a source string"),
                Some(size) => {
                    arguments::bytes(start.cast(), *size, OCLSHIM_MAX_SOURCE_SIZE, "a source string")
                }
            };
            let strings = arguments::filled_array(strings, count, "strings")?.iter().enumerate().map(string);
            create(context, Source::from_strings(strings)?)
        })
    }
}

/// Creates an unbuilt program, owned, from concatenated text files. Messages name each file and its
/// own lines. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_create_from_files(
    context: oclshim_context,
    paths: *const *const c_char,
    count: usize,
    program: *mut oclshim_program,
) -> Status {
    // SAFETY: the caller's array, the strings in it, and its output.
    unsafe {
        produce(program, || {
            let paths =
                arguments::filled_array(paths, count, "paths")?.iter().map(|path| arguments::path(*path));
            create(context, Source::from_files(&paths.collect::<Result<Vec<_>>>()?)?)
        })
    }
}

/// Creates an unbuilt program, owned, from one raw binary for each of `count` devices. NULL
/// `devices` means the context's, in order. `statuses`, unless NULL, gets a status for each
/// binary. A raw binary has no checksum, and a damaged one can crash the driver: prefer
/// `oclshim_program_read`. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_create_from_binaries(
    context: oclshim_context,
    devices: *const oclshim_device,
    binaries: *const *const c_void,
    sizes: *const usize,
    count: usize,
    statuses: *mut Status,
    program: *mut oclshim_program,
) -> Status {
    let mut each = vec![0; if count <= OCLSHIM_MAX_COUNT { count } else { 0 }];
    // SAFETY: the caller's arrays of `count` items, the bytes that they point to, and its output.
    unsafe {
        let status = produce(program, || {
            let devices = oclshim_device::list(devices, if devices.is_null() { 0 } else { count })?;
            let pairs = arguments::filled_array(binaries, count, "binaries")?
                .iter()
                .zip(arguments::array(sizes, count, "sizes")?);
            let binaries =
                pairs.map(|(start, size)| arguments::bytes(*start, *size, OCLSHIM_MAX_BLOB_SIZE, "a binary"));
            let binaries = binaries.collect::<Result<Vec<_>>>()?;
            oclshim_program::of(Program::from_binaries(
                &context.get()?.compiler,
                &devices,
                &binaries,
                &mut each,
            )?)
        });
        if each.iter().all(|own| *own == 0) {
            each.fill(status);
        }
        if !statuses.is_null() {
            statuses.copy_from_nonoverlapping(each.as_ptr(), each.len());
        }
        status
    }
}

/// Creates an unbuilt program, owned, from a file that holds a raw binary, for all of the
/// context's devices. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_create_from_binary_file(
    context: oclshim_context,
    path: *const c_char,
    program: *mut oclshim_program,
) -> Status {
    // SAFETY: the caller's string and output.
    unsafe { produce(program, || create(context, Source::from_file(Kind::Binary, arguments::path(path)?)?)) }
}

/// Creates an unbuilt program, owned, from a SPIR-V module. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_create_from_il(
    context: oclshim_context,
    il: *const c_void,
    size: usize,
    program: *mut oclshim_program,
) -> Status {
    // SAFETY: the caller's bytes and output.
    unsafe {
        produce(program, || {
            let il = arguments::bytes(il, size, OCLSHIM_MAX_SOURCE_SIZE, "the IL")?;
            create(context, Source::new(Kind::SpirV, il.to_vec(), b"")?)
        })
    }
}

/// Creates a program, owned, of the devices' built-in kernels. `names` are separated by
/// semicolons. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_create_from_builtin_kernels(
    context: oclshim_context,
    devices: *const oclshim_device,
    device_count: usize,
    names: *const c_char,
    program: *mut oclshim_program,
) -> Status {
    // SAFETY: the caller's array, string and output.
    unsafe {
        produce(program, || {
            let (devices, names) =
                (oclshim_device::list(devices, device_count)?, arguments::name(names, "the list of names")?);
            oclshim_program::of(Program::from_builtin_kernels(&context.get()?.compiler, &devices, names)?)
        })
    }
}

/// Builds a program in place. On failure, `oclshim_last_error` has each device's log, and the
/// program stays yours. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_build(
    program: oclshim_program,
    devices: *const oclshim_device,
    device_count: usize,
    flags: *const c_char,
) -> Status {
    // SAFETY: the caller's array and string.
    guard(|| unsafe { building(program, devices, device_count, flags) }?().map(drop))
}

/// Compiles a program in place, for `oclshim_program_link`. Each of `headers` is a text source,
/// which the program includes by its name, and which stays yours. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_compile(
    program: oclshim_program,
    devices: *const oclshim_device,
    device_count: usize,
    flags: *const c_char,
    headers: *const oclshim_source,
    header_count: usize,
) -> Status {
    // SAFETY: the caller's arrays and string.
    guard(|| unsafe { compiling(program, devices, device_count, flags, headers, header_count) }?().map(drop))
}

/// Links compiled programs and libraries into a new program, owned; with `-create-library` in
/// `flags`, into a library. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_link(
    context: oclshim_context,
    devices: *const oclshim_device,
    device_count: usize,
    flags: *const c_char,
    inputs: *const oclshim_program,
    input_count: usize,
    program: *mut oclshim_program,
) -> Status {
    // SAFETY: the caller's arrays, string and output.
    unsafe {
        produce(program, || {
            oclshim_program::of(linking(context, devices, device_count, flags, inputs, input_count)?()?)
        })
    }
}

// These copy a step's arguments, so that it can run now or on another thread.

/// # Safety
/// The pointers are as `oclshim_program_build` takes them.
pub(super) unsafe fn building(
    program: oclshim_program,
    devices: *const oclshim_device,
    device_count: usize,
    flags: *const c_char,
) -> Result<impl FnOnce() -> Made + Send + use<>> {
    let program = program.get()?;
    // SAFETY: by the contract above.
    let (devices, flags) =
        unsafe { (oclshim_device::list(devices, device_count)?, arguments::flags(flags)?.to_vec()) };
    Ok(move || program.build(&devices, &flags).map(|()| program))
}

/// # Safety
/// The pointers are as `oclshim_program_compile` takes them.
pub(super) unsafe fn compiling(
    program: oclshim_program,
    devices: *const oclshim_device,
    device_count: usize,
    flags: *const c_char,
    headers: *const oclshim_source,
    header_count: usize,
) -> Result<impl FnOnce() -> Made + Send + use<>> {
    let program = program.get()?;
    // SAFETY: by the contract above.
    let (devices, flags, headers) = unsafe {
        let headers = oclshim_source::list(headers, header_count, "headers")?;
        (oclshim_device::list(devices, device_count)?, arguments::flags(flags)?.to_vec(), headers)
    };
    Ok(move || program.compile(&devices, &flags, &headers).map(|()| program))
}

/// # Safety
/// The pointers are as `oclshim_program_link` takes them.
pub(super) unsafe fn linking(
    context: oclshim_context,
    devices: *const oclshim_device,
    device_count: usize,
    flags: *const c_char,
    inputs: *const oclshim_program,
    input_count: usize,
) -> Result<impl FnOnce() -> Made + Send + use<>> {
    let compiler = context.get()?.compiler.clone();
    // SAFETY: by the contract above.
    let (devices, flags, inputs) = unsafe {
        let inputs = arguments::filled_array(inputs, input_count, "programs to link")?;
        (oclshim_device::list(devices, device_count)?, arguments::flags(flags)?.to_vec(), inputs)
    };
    let inputs = inputs.iter().map(|input| input.get()).collect::<Result<Vec<_>>>()?;
    Ok(move || Program::link(&compiler, &devices, &flags, &inputs))
}
