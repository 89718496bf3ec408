//! `oclshim_context`.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use oclshim_core::base::{Result, Status};
use oclshim_core::model::{Flags, opencv};
use oclshim_core::opencl::{Info, NativeContext, devices_of, loader};
use oclshim_core::program::Context;
use oclshim_core::settings::{self, ContextSettings, Listener};

use super::device::oclshim_device;
use super::guard::{Buffer, guard, produce};
use super::handles::{Counted, HandleKind};
use super::{ClContext, arguments};

pub(super) static CONTEXTS: Counted<Context> =
    Counted::with_one_handle_each(HandleKind::Context, |context| Some(&context.handle));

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

/// As `oclshim_context_default`, owned. If the default context has yet to be made and
/// `OCLSHIM_DEVICE` is unset, `selector` chooses its device (see `oclshim_device_select`).
/// Thread-safe.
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
                adopted.compiler.native.release_other_reference();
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
    unsafe { produce(native, || Ok(context.get()?.compiler.native.raw().cast())) }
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
        .fill(|| oclshim_device::all(devices_of(&context.get()?.compiler.targets)))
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
    unsafe { Buffer::bytes(buffer, capacity, needed) }.fill(|| context.get()?.compiler.native.info(query))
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
    out.fill(|| Ok(opencv::prefix(&context.get()?.compiler.targets[0].identity, &Flags::parse(flags?)?)))
}

/// Called with each line that `OCLSHIM_LOG` would get about a context's programs, without its
/// newline, on the thread that asked. It must not ask for a program, and must not throw.
/// `line` is valid only during the call. Since 1.1.0.
pub type oclshim_log_callback = Option<unsafe extern "C" fn(line: *const c_char, user_data: *mut c_void)>;

/// One context's own cache folder and log. Since 1.1.0.
#[repr(C)]
pub struct oclshim_cache_options {
    /// `sizeof(oclshim_cache_options)`.
    pub size: usize,
    /// Its cache folder. Default: the process's.
    pub dir: *const c_char,
    /// NULL, or called for each request, whether or not the process has a log.
    pub log: oclshim_log_callback,
    /// Passed to `log`.
    pub user_data: *mut c_void,
}

/// Gives a context its own cache folder and log, as a library in someone else's process needs.
/// They replace its earlier ones, and last until its last release; NULL undoes them. A request
/// that is under way may still call the earlier log. Thread-safe. Since 1.1.0.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_context_set_cache(
    context: oclshim_context,
    options: *const oclshim_cache_options,
) -> Status {
    // SAFETY: the caller's options and the string in them, and a callback that takes a C string and its data.
    guard(|| unsafe {
        let options = arguments::options(
            options,
            std::mem::offset_of!(oclshim_cache_options, user_data) + size_of::<usize>(),
        )?;
        let dir = arguments::optional_name(options.dir, "the path")?.filter(|dir| !dir.is_empty());
        let user_data = options.user_data.expose_provenance();
        let log = options.log.map(|callback| -> Listener {
            Arc::new(move |line| {
                callback(
                    [line, "\0"].concat().as_ptr().cast(),
                    std::ptr::with_exposed_provenance_mut(user_data),
                )
            })
        });
        context.get()?.set_settings(ContextSettings {
            dir: dir.map(settings::folder_named).transpose()?,
            listener: log,
        });
        Ok(())
    })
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
