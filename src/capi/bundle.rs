//! `oclshim_bundle`.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use oclshim_core::base::{Result, Status};
use oclshim_core::format::bundle::Bundle;
use oclshim_core::program::Program;

use super::arguments;
use super::context::oclshim_context;
use super::guard::{Buffer, guard, produce};
use super::handles::{Counted, HandleKind};
use super::program::{oclshim_program, oclshim_program_options};

static BUNDLES: Counted<Bundle> = Counted::new(HandleKind::Bundle);

/// Programs for many devices in one file, as `oclshim pack` makes it. Since 1.1.0, as is every
/// `oclshim_bundle_*` function.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oclshim_bundle {
    pub id: u64,
}

impl oclshim_bundle {
    fn of(bundle: Bundle) -> Result<Self> {
        Ok(oclshim_bundle { id: BUNDLES.insert(Arc::new(bundle))? })
    }
}

/// Opens a bundle, owned. The file stays open, and each part is read and checked when it is
/// needed. Needs no OpenCL. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_bundle_open_file(
    path: *const c_char,
    bundle: *mut oclshim_bundle,
) -> Status {
    // SAFETY: the caller's string and output.
    unsafe { produce(bundle, || oclshim_bundle::of(Bundle::open(arguments::path(path)?)?)) }
}

/// Opens a bundle that is in memory, owned. Unlike any other input, `bytes` are NOT copied: they
/// must stay as they are until the bundle is released. Programs that you got from it stay valid
/// after that. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_bundle_open(
    bytes: *const c_void,
    size: usize,
    bundle: *mut oclshim_bundle,
) -> Status {
    // SAFETY: the caller's output, and its bytes, which outlive the bundle as the header demands.
    unsafe {
        produce(bundle, || {
            oclshim_bundle::of(Bundle::in_memory(arguments::bytes(
                bytes,
                size,
                isize::MAX as usize,
                "the bundle",
            )?)?)
        })
    }
}

/// Gives the number of its named programs. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_bundle_count(bundle: oclshim_bundle, count: *mut usize) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(count, || Ok(BUNDLES.get(bundle.id)?.program_count())) }
}

/// Copies out the name of the program at `index`. They are sorted by name. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_bundle_name(
    bundle: oclshim_bundle,
    index: usize,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| Ok(BUNDLES.get(bundle.id)?.program_at(index)?.name))
}

/// Copies out the canonical flags that the program at `index` was packed with. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_bundle_flags(
    bundle: oclshim_bundle,
    index: usize,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| Ok(BUNDLES.get(bundle.id)?.program_at(index)?.flags))
}

/// Gives the built program, owned, that was packed with this name and these `flags`. `flags` may
/// be NULL if the name is there only once. Where no binary fits, it builds the bundle's source as
/// `oclshim_program_get` would. With no source it gives `OCLSHIM_ERROR_DEVICE_MISMATCH` or
/// `_DRIVER_MISMATCH`, and the last error lists the binaries that there are. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_bundle_program(
    bundle: oclshim_bundle,
    context: oclshim_context,
    name: *const c_char,
    flags: *const c_char,
    options: *const oclshim_program_options,
    program: *mut oclshim_program,
) -> Status {
    // SAFETY: the caller's strings, options and output.
    unsafe {
        produce(program, || {
            let (name, flags) = (arguments::name(name, "the program's name")?, arguments::flags(flags)?);
            let (bundle, options) = (BUNDLES.get(bundle.id)?, oclshim_program_options::read(options)?);
            oclshim_program::of(Program::from_bundle(&*context.get()?, &bundle, name, flags, &options)?)
        })
    }
}

/// Adds a reference, which you release. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_bundle_retain(bundle: oclshim_bundle) -> Status {
    guard(|| BUNDLES.retain(bundle.id))
}

/// Gives up a reference. Releasing none does nothing. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_bundle_release(bundle: oclshim_bundle) -> Status {
    guard(|| BUNDLES.release(bundle.id))
}
