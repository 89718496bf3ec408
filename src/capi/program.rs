//! `oclshim_program`: its handle, getting one in one call, and writing and reading it.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use oclshim_core::base::{Error, Result, Status};
use oclshim_core::opencl::{NativeProgram, loader};
use oclshim_core::os::files;
use oclshim_core::program::{Options, Program};

use super::constants::*;
use super::context::{CONTEXTS, oclshim_context};
use super::device::oclshim_device;
use super::guard::{Buffer, guard, produce};
use super::handles::{self, Counted, HandleKind};
use super::source::{SOURCES, oclshim_source};
use super::{ClKernel, ClProgram, arguments};

pub(super) static PROGRAMS: Counted<Program> =
    Counted::with_one_handle_each(HandleKind::Program, |program| Some(&program.handle));

/// An OpenCL program. It keeps its context's `cl_context` alive.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oclshim_program {
    pub id: u64,
}

impl oclshim_program {
    #[inline]
    pub(super) fn of(program: Arc<Program>) -> Result<Self> {
        Ok(oclshim_program { id: PROGRAMS.insert(program)? })
    }

    pub(super) fn get(self) -> Result<Arc<Program>> {
        PROGRAMS.get(self.id)
    }
}

/// Options for getting or reading a built program.
#[repr(C)]
pub struct oclshim_program_options {
    /// `sizeof(oclshim_program_options)`.
    pub size: usize,
    /// The devices to build for; with none, all of the context's.
    pub devices: *const oclshim_device,
    pub device_count: usize,
    /// Any of `OCLSHIM_PROGRAM_*`.
    pub bits: u64,
}

impl oclshim_program_options {
    /// # Safety
    /// `options` is null or the caller's struct.
    #[inline]
    pub(super) unsafe fn read(options: *const Self) -> Result<Options> {
        // SAFETY: by the contract above.
        let options =
            unsafe { arguments::options(options, std::mem::offset_of!(Self, bits) + size_of::<u64>()) }?;
        let mut unread = options.bits;
        let mut take = |bit: u64| {
            unread &= !bit;
            options.bits & bit != 0
        };
        let read = Options {
            // SAFETY: the caller's array.
            devices: unsafe { oclshim_device::list(options.devices, options.device_count) }?,
            bypass_cache: take(OCLSHIM_PROGRAM_BYPASS_CACHE),
            unshared: take(OCLSHIM_PROGRAM_UNSHARED),
            opencv_flags: take(OCLSHIM_PROGRAM_OPENCV_FLAGS),
            remember: take(OCLSHIM_PROGRAM_REMEMBER),
            load_later: take(OCLSHIM_PROGRAM_LOAD_LATER),
        };
        match unread {
            0 => Ok(read),
            _ => Err(Error::unsupported(format!("this release does not know the option bits {unread:#x}"))),
        }
    }
}

/// Gives a built program, owned: from memory, from the disk cache, or by building `source`.
/// On failure, `oclshim_last_error` has the log. Other callers may get the same program, so it
/// cannot be built again unless you ask for `OCLSHIM_PROGRAM_UNSHARED`. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_get(
    context: oclshim_context,
    source: oclshim_source,
    flags: *const c_char,
    options: *const oclshim_program_options,
    program: *mut oclshim_program,
) -> Status {
    // SAFETY: the caller's string, options and output.
    unsafe {
        produce(program, || {
            let (flags, options) = (arguments::flags(flags)?, oclshim_program_options::read(options)?);
            let table = handles::lock();
            let lent = table.peek(&CONTEXTS, context.id).zip(table.peek(&SOURCES, source.id));
            if let Some(known) =
                lent.and_then(|(context, source)| Program::get_again(context, source, flags, &options))
            {
                return Ok(oclshim_program { id: PROGRAMS.insert_and_unlock(table, known)? });
            }
            drop(table);
            oclshim_program::of(Program::get(&*context.get()?, &source.get()?, flags, &options)?)
        })
    }
}

/// Creates a `cl_kernel`, which you release with `clReleaseKernel`. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_create_kernel(
    program: oclshim_program,
    name: *const c_char,
    kernel: *mut *mut ClKernel,
) -> Status {
    // SAFETY: the caller's string and output.
    unsafe {
        produce(kernel, || {
            Ok(program.get()?.kernel(arguments::name(name, "the kernel's name")?)?.into_raw().cast())
        })
    }
}

/// Creates a `cl_kernel` for each of its kernels, which you release with `clReleaseKernel`. After a
/// size query or a short buffer there are none to release. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_create_kernels(
    program: oclshim_program,
    kernels: *mut *mut ClKernel,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    let out = unsafe { Buffer::new(kernels, capacity, needed) };
    guard(|| {
        let made = program.get()?.kernels()?;
        if !out.wants(made.len())? {
            return Ok(());
        }
        out.put(&made.into_iter().map(|kernel| kernel.into_raw().cast()).collect::<Vec<_>>())
    })
}

/// Copies out a built, compiled or linked program as one checksummed blob, with its devices,
/// driver, flags, source and log. Running a kernel can make the next blob larger. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_write(
    program: oclshim_program,
    buffer: *mut c_void,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::bytes(buffer, capacity, needed) }.fill(|| program.get()?.write())
}

/// Writes that blob to a file, which ends up with its old contents or all of the new. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_write_file(program: oclshim_program, path: *const c_char) -> Status {
    // SAFETY: the caller's string.
    guard(|| files::write(unsafe { arguments::path(path) }?, &program.get()?.write()?))
}

/// Reads a blob that oclshim or OpenCV 3 wrote, and gives the built program, owned. `flags` are
/// those that it must have been built with. The driver sees nothing of a blob that gives
/// `OCLSHIM_ERROR_DAMAGED`, `_NEWER_FORMAT`, `_FLAGS_MISMATCH`, `_DEVICE_MISMATCH` or
/// `_DRIVER_MISMATCH`. Unless `options` names devices, the program is for those of the context that
/// the blob has a binary for. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_read(
    context: oclshim_context,
    blob: *const c_void,
    size: usize,
    flags: *const c_char,
    options: *const oclshim_program_options,
    program: *mut oclshim_program,
) -> Status {
    // SAFETY: the caller's bytes, string, options and output.
    unsafe {
        produce(program, || {
            let blob = arguments::bytes(blob, size, OCLSHIM_MAX_BLOB_SIZE, "the blob")?;
            let (flags, options) = (arguments::flags(flags)?, oclshim_program_options::read(options)?);
            oclshim_program::of(Program::read(&context.get()?.compiler, blob, flags, &options)?)
        })
    }
}

/// As `oclshim_program_read`, owned, from a file. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_read_file(
    context: oclshim_context,
    path: *const c_char,
    flags: *const c_char,
    options: *const oclshim_program_options,
    program: *mut oclshim_program,
) -> Status {
    // SAFETY: the caller's strings, options and output.
    unsafe {
        produce(program, || {
            let (context, path) = (context.get()?, arguments::path(path)?);
            let (flags, options) = (arguments::flags(flags)?, oclshim_program_options::read(options)?);
            let read =
                Program::read(&context.compiler, &files::read(path, OCLSHIM_MAX_BLOB_SIZE)?, flags, &options);
            oclshim_program::of(read.map_err(|error| error.about(path.display()))?)
        })
    }
}

/// Gives the handle, owned, of a valid `cl_program`; one that has a handle gets the same one.
/// `ownership` is an `OCLSHIM_ADOPT_*`. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_adopt(
    native: *mut ClProgram,
    ownership: u32,
    program: *mut oclshim_program,
) -> Status {
    // SAFETY: the caller's output, its live program, and with `takes` its reference.
    unsafe {
        produce(program, || {
            let (native, takes) =
                (arguments::non_null(native, "the cl_program")?, arguments::takes_reference(ownership)?);
            let api = loader::api()?;
            let handle = oclshim_program::of(Program::adopt(NativeProgram::retain(api, native)?)?)?;
            drop(takes.then(|| NativeProgram::take(api, native)));
            Ok(handle)
        })
    }
}

/// Gives the handle, owned, that `context` has for a `cl_program`, or
/// `OCLSHIM_ERROR_NOT_FOUND`. With no context it looks in all. `native` is only compared, so it
/// may be stale. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_find(
    context: oclshim_context,
    native: *mut ClProgram,
    program: *mut oclshim_program,
) -> Status {
    let find = || {
        let (context, native) = (context.optional()?, arguments::non_null(native, "the cl_program")?);
        oclshim_program::of(Program::find_in(context.as_ref().map(|context| &*context.compiler), native)?)
    };
    // SAFETY: the caller's output.
    unsafe { produce(program, find) }
}

/// Gives the `cl_program`, borrowed: retain it to keep it longer than the handle. Do not build
/// a shared program through it. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_program_native(
    program: oclshim_program,
    native: *mut *mut ClProgram,
) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(native, || Ok(program.get()?.raw()?.cast())) }
}

/// 1 if both live handles are the same program, else 0. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_program_equal(a: oclshim_program, b: oclshim_program) -> i32 {
    (a.id == b.id).into()
}

/// Removes a program from the cache; an `OCLSHIM_FORGET_*` says from which parts of it. Your handle
/// stays yours, and goes on working. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_program_forget(program: oclshim_program, extent: u32) -> Status {
    guard(|| match extent {
        OCLSHIM_FORGET_IN_CONTEXT | OCLSHIM_FORGET_EVERYWHERE => {
            program.get()?.forget(extent == OCLSHIM_FORGET_EVERYWHERE)
        }
        other => Err(Error::argument(format!("{other} is not an OCLSHIM_FORGET_* value"))),
    })
}

/// Adds a reference, which you release. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_program_retain(program: oclshim_program) -> Status {
    guard(|| PROGRAMS.retain(program.id))
}

/// Gives up a reference. Releasing none does nothing. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_program_release(program: oclshim_program) -> Status {
    guard(|| PROGRAMS.release(program.id))
}
