//! The hooks that hand out extension functions.

use std::ffi::{CStr, c_char, c_void};
use std::ptr;

use cl_sys::{cl_platform_id, cl_uint};
use oclshim_core::opencl::table::{PASS_THROUGH_NAME, SetPassThrough};

use super::{PASS_THROUGH, api, vendor};

extern "system" fn set_pass_through(enable: cl_uint) -> cl_uint {
    PASS_THROUGH.replace(enable)
}

/// # Safety
/// `name` is null or a C string.
unsafe fn find_below(name: *const c_char) -> *mut c_void {
    // SAFETY: by the contract above.
    api().clGetExtensionFunctionAddress().map_or(ptr::null_mut(), |find| unsafe { find(name) })
}

/// Of several stacked copies of oclshim, the one nearest the driver does the caching.
pub fn has_copy_below() -> bool {
    // SAFETY: a C string.
    !unsafe { find_below(PASS_THROUGH_NAME.as_ptr()) }.is_null()
}

pub unsafe extern "system" fn clGetExtensionFunctionAddress(name: *const c_char) -> *mut c_void {
    // SAFETY: the application's string, passed on.
    unsafe {
        let found = find_below(name);
        match (!name.is_null()).then(|| CStr::from_ptr(name)) {
            Some(name) if name == PASS_THROUGH_NAME && found.is_null() => {
                set_pass_through as SetPassThrough as *mut c_void
            }
            Some(name) => vendor::wrap(name, found),
            None => found,
        }
    }
}

pub unsafe extern "system" fn clGetExtensionFunctionAddressForPlatform(
    platform: cl_platform_id,
    name: *const c_char,
) -> *mut c_void {
    // SAFETY: the application's call, passed on; its string is read only if the driver knew it.
    unsafe {
        let found = below!(clGetExtensionFunctionAddressForPlatform(platform, name));
        if found.is_null() { found } else { vendor::wrap(CStr::from_ptr(name), found) }
    }
}
