//! `oclshim_context`.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use super::device::oclshim_device;
use super::guard::{Buffer, guard, produce};
use super::handles::{Counted, Kind};
use super::{ClContext, arguments};
use crate::context::Context;
use crate::driver::{Info, NativeContext, loader};
use crate::error::Result;
use crate::flags::Flags;
use crate::identity::devices_of;
use crate::opencv;
use crate::status::Status;

pub(super) static CONTEXTS: Counted<Context> =
    Counted::with_one_handle_each(Kind::Context, |context| Some(&context.handle));

/// An OpenCL context, and the built programs that its callers share.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oclshim_context {
    pub id: u64,
}

impl oclshim_context {
    pub(super) fn of(context: Arc<Context>) -> Result<Self> {
        Ok(oclshim_context { id: CONTEXTS.insert(context)? })
    }

    #[inline]
    pub(super) fn get(self) -> Result<Arc<Context>> {
        CONTEXTS.get(self.id)
    }

    pub(super) fn optional(self) -> Result<Option<Arc<Context>>> {
        (self.id != 0).then(|| self.get()).transpose()
    }
}

/// Gives the process's default context, owned. It is made on first use, for the device that
/// `OCLSHIM_DEVICE` selects; unset, that is the first GPU, else any device. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_context_default(context: *mut oclshim_context) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(context, || oclshim_context::of(Context::default("")?)) }
}

/// As `oclshim_context_default`, owned, with `selector` (see `oclshim_device_select`) standing
/// in for an unset `OCLSHIM_DEVICE` if the default has yet to be made. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_context_default_with_selector(
    selector: *const c_char,
    context: *mut oclshim_context,
) -> Status {
    // SAFETY: the caller's string and output.
    unsafe {
        produce(context, || {
            oclshim_context::of(Context::default(&String::from_utf8_lossy(arguments::name(
                selector,
                "the selector",
            )?))?)
        })
    }
}

/// Gives the default context, owned, or none if it has yet to be made. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_context_peek_default(context: *mut oclshim_context) -> Status {
    // SAFETY: the caller's output.
    unsafe {
        produce(context, || {
            Context::peek_default().map_or(Ok(oclshim_context { id: 0 }), oclshim_context::of)
        })
    }
}

/// Replaces the default context, keeping a reference of its own. With none, the next use makes
/// a new one. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_context_set_default(context: oclshim_context) -> Status {
    guard(|| context.optional().map(Context::set_default))
}

/// Creates a context, owned, for one or more devices of one platform. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_context_create(
    devices: *const oclshim_device,
    device_count: usize,
    context: *mut oclshim_context,
) -> Status {
    // SAFETY: the caller's array and output.
    unsafe {
        produce(context, || {
            oclshim_context::of(Context::create(&oclshim_device::list(devices, device_count)?)?)
        })
    }
}

/// Gives the handle, owned, of a valid `cl_context`; one that has a handle gets the same one.
/// `ownership` is an `OCLSHIM_ADOPT_*`. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_context_adopt(
    native: *mut ClContext,
    ownership: u32,
    context: *mut oclshim_context,
) -> Status {
    // SAFETY: the caller's output, its live context, and with `takes` its reference.
    unsafe {
        produce(context, || {
            let (native, takes) =
                (arguments::non_null(native, "the cl_context")?, arguments::takes_reference(ownership)?);
            let adopted = Context::adopt(NativeContext::retain(loader::api()?, native)?)?;
            let handle = oclshim_context::of(adopted.clone())?;
            if takes {
                adopted.core.native.release_other_reference();
            }
            Ok(handle)
        })
    }
}

/// Gives the `cl_context`, borrowed: retain it to keep it longer than the handle. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_context_native(
    context: oclshim_context,
    native: *mut *mut ClContext,
) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(native, || Ok(context.get()?.core.native.raw().cast())) }
}

/// 1 if both live handles are the same context, else 0. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_context_equal(a: oclshim_context, b: oclshim_context) -> i32 {
    (a.id == b.id).into()
}

/// Copies out its devices. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_context_devices(
    context: oclshim_context,
    devices: *mut oclshim_device,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::new(devices, capacity, needed) }
        .fill(|| oclshim_device::all(devices_of(&context.get()?.core.targets)))
}

/// Copies out the bytes that `clGetContextInfo` gives for `query`. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_context_info(
    context: oclshim_context,
    query: u32,
    buffer: *mut c_void,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::bytes(buffer, capacity, needed) }.fill(|| context.get()?.core.native.info(query))
}

/// Copies out the prefix that a program built here with `flags` would have; see
/// `oclshim_program_opencv_prefix`. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_context_opencv_prefix(
    context: oclshim_context,
    flags: *const c_char,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's string and buffer.
    let (flags, out) = unsafe { (arguments::flags(flags), Buffer::text(buffer, capacity, needed)) };
    out.fill(|| Ok(opencv::prefix(&context.get()?.core.targets[0].identity, &Flags::parse(flags?)?)))
}

/// Adds a reference, which you release. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_context_retain(context: oclshim_context) -> Status {
    guard(|| CONTEXTS.retain(context.id))
}

/// Gives up a reference. Releasing none does nothing. With the last one, it lets go of the
/// programs that it shares; those that you hold go on working. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_context_release(context: oclshim_context) -> Status {
    guard(|| CONTEXTS.release(context.id))
}
