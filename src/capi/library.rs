//! Versions, errors and flags: what needs no handle.

use std::ffi::c_char;

use oclshim_core::base::{Status, status};
use oclshim_core::model::Flags;
use oclshim_core::opencl::platform;
use oclshim_core::os::text;

use super::arguments;
use super::constants::OCLSHIM_VERSION;
use super::guard::{Buffer, guard, guard_pure};

/// The library's release, to compare with `OCLSHIM_VERSION`. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_version() -> u32 {
    OCLSHIM_VERSION
}

/// The library's release as text, such as "1.0.0". Never freed. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_version_string() -> *const c_char {
    concat!(env!("CARGO_PKG_VERSION"), "\0").as_ptr().cast()
}

/// Succeeds if there is an OpenCL loader and a platform; otherwise the last error says what
/// to install. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_check_opencl() -> Status {
    guard(|| platform::all().map(drop))
}

/// The calling thread's last failure in words, with the build log where there is one; "" if
/// there has been none. The library owns it, until this thread's next failure. Thread-safe,
/// and works in a static destructor.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_last_error() -> *const c_char {
    text::thread_pair().0
}

/// Only the build log of the calling thread's last failure; "" if it has none. Owned and
/// thread-safe as `oclshim_last_error` is.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_last_build_log() -> *const c_char {
    text::thread_pair().1
}

/// The name of any OpenCL or oclshim status, such as "CL_INVALID_PLATFORM". The text for an
/// unknown one has its number. Never NULL, never freed. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_status_name(status: Status) -> *const c_char {
    status::meaning(status).0.as_ptr()
}

/// A plain sentence on any OpenCL or oclshim status. Never NULL, never freed. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_status_description(status: Status) -> *const c_char {
    status::meaning(status).1.as_ptr()
}

/// Copies out the canonical form of `flags`. Two strings share one only if they must give the
/// same program. Needs no OpenCL. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_flags_canonicalize(
    flags: *const c_char,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's string and buffer.
    let (flags, out) = unsafe { (arguments::flags(flags), Buffer::text(buffer, capacity, needed)) };
    guard_pure(|| out.put(Flags::parse(flags?)?.canonical()))
}
