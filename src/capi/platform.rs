//! `oclshim_platform`.

use std::ffi::{CString, c_char, c_void};

use cl_sys::*;
use oclshim_core::base::status::{OCLSHIM_ERROR_NO_LOADER, OCLSHIM_ERROR_NOT_FOUND};
use oclshim_core::base::{Error, Result, Status, quoted};
use oclshim_core::opencl::platform::{has_extension, tidy_extensions};
use oclshim_core::opencl::table::{CL_PLATFORM_ICD_SUFFIX_KHR, CL_PLATFORM_NOT_FOUND_KHR};
use oclshim_core::opencl::{Info, Platform, platform};

use super::device::oclshim_device;
use super::guard::{self, Buffer, produce, produce_pair};
use super::handles::{HandleKind, Permanent};
use super::{ClPlatform, arguments};

static PLATFORMS: Permanent<Platform> = Permanent::new(HandleKind::Platform);

/// An OpenCL platform. It lasts as long as the process, and needs no release.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oclshim_platform {
    pub id: u64,
}

impl oclshim_platform {
    pub(super) fn of(platform: Platform) -> Self {
        oclshim_platform { id: PLATFORMS.intern(platform) }
    }

    fn get(self) -> Result<Platform> {
        PLATFORMS.get(self.id)
    }
}

/// Copies out every platform. With no loader or no driver the list is empty, the call succeeds,
/// and `oclshim_last_error` is replaced by what to install. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_platform_list(
    platforms: *mut oclshim_platform,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::new(platforms, capacity, needed) }.fill(|| match platform::all() {
        Err(why) if matches!(why.status, OCLSHIM_ERROR_NO_LOADER | CL_PLATFORM_NOT_FOUND_KHR) => {
            guard::remember(&why);
            Ok(Vec::new())
        }
        listed => Ok(listed?.into_iter().map(oclshim_platform::of).collect()),
    })
}

/// Gives the handle of a `cl_platform_id`. One that the loader does not list is an error.
/// Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_platform_adopt(
    native: *mut ClPlatform,
    platform: *mut oclshim_platform,
) -> Status {
    let adopt = || {
        let native = arguments::non_null(native, "the cl_platform_id")?;
        let found = platform::all()?.into_iter().find(|listed| listed.raw() == native);
        let unlisted =
            || Error::new(CL_INVALID_PLATFORM, "the cl_platform_id is not one that the loader lists");
        found.map(oclshim_platform::of).ok_or_else(unlisted)
    };
    // SAFETY: the caller's output.
    unsafe { produce(platform, adopt) }
}

/// Gives the `cl_platform_id`, which you do not release. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_platform_native(
    platform: oclshim_platform,
    native: *mut *mut ClPlatform,
) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(native, || Ok(platform.get()?.raw().cast())) }
}

/// 1 if both are the same platform, else 0. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_platform_equal(a: oclshim_platform, b: oclshim_platform) -> i32 {
    (a.id == b.id).into()
}

/// Copies out its name. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_platform_name(
    platform: oclshim_platform,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| platform.get()?.text(CL_PLATFORM_NAME))
}

/// Copies out its vendor. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_platform_vendor(
    platform: oclshim_platform,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| platform.get()?.text(CL_PLATFORM_VENDOR))
}

/// Copies out "FULL_PROFILE" or "EMBEDDED_PROFILE". Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_platform_profile(
    platform: oclshim_platform,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| platform.get()?.text(CL_PLATFORM_PROFILE))
}

/// Copies out the suffix of its extension functions, such as "NV". Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_platform_icd_suffix(
    platform: oclshim_platform,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| platform.get()?.text(CL_PLATFORM_ICD_SUFFIX_KHR))
}

/// Copies out its version, such as "OpenCL 3.0 CUDA". Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_platform_version(
    platform: oclshim_platform,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| platform.get()?.text(CL_PLATFORM_VERSION))
}

/// Gives the numbers in the platform's OpenCL version. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_platform_version_numbers(
    platform: oclshim_platform,
    major: *mut u32,
    minor: *mut u32,
) -> Status {
    // SAFETY: the caller's outputs.
    unsafe { produce_pair(major, minor, || platform.get()?.version()) }
}

/// Copies out the names of its extensions, one space apart. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_platform_extensions(
    platform: oclshim_platform,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| Ok(tidy_extensions(&platform.get()?.text(CL_PLATFORM_EXTENSIONS)?)))
}

/// Gives 1 if `name` is the whole name of one of its extensions, else 0. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_platform_supports_extension(
    platform: oclshim_platform,
    name: *const c_char,
    supported: *mut i32,
) -> Status {
    // SAFETY: the caller's string and output.
    unsafe {
        produce(supported, || {
            let extensions = platform.get()?.text(CL_PLATFORM_EXTENSIONS)?;
            Ok(has_extension(&extensions, arguments::name(name, "the extension's name")?).into())
        })
    }
}

/// Copies out the bytes that `clGetPlatformInfo` gives for `query`. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_platform_info(
    platform: oclshim_platform,
    query: u32,
    buffer: *mut c_void,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::bytes(buffer, capacity, needed) }.fill(|| platform.get()?.info(query))
}

/// Copies out its devices of the `OCLSHIM_DEVICE_TYPE_*` bits in `types`. None is an empty list,
/// not an error. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_platform_devices(
    platform: oclshim_platform,
    types: u64,
    devices: *mut oclshim_device,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::new(devices, capacity, needed) }
        .fill(|| oclshim_device::all(platform::devices(platform.get()?, types)?))
}

/// Gives the number of devices that `oclshim_platform_devices` would list. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_platform_device_count(
    platform: oclshim_platform,
    types: u64,
    count: *mut usize,
) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(count, || Ok(platform::devices(platform.get()?, types)?.len())) }
}

/// Gives the address of an extension function, which the driver owns, or
/// `OCLSHIM_ERROR_NOT_FOUND`. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_platform_extension_function(
    platform: oclshim_platform,
    name: *const c_char,
    address: *mut *mut c_void,
) -> Status {
    // SAFETY: the caller's string and output.
    unsafe {
        produce(address, || {
            let (platform, name) = (platform.get()?, arguments::name(name, "the function's name")?);
            let found = platform.extension_function(&CString::new(name).unwrap_or_default())?;
            let missing = || {
                Error::new(OCLSHIM_ERROR_NOT_FOUND, format!("the platform has no function {}", quoted(name)))
            };
            Some(found).filter(|found| !found.is_null()).ok_or_else(missing)
        })
    }
}

/// Lets the driver free its compiler, which a later build loads again. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_platform_unload_compiler(platform: oclshim_platform) -> Status {
    guard::guard(|| platform.get()?.unload_compiler())
}
