//! OpenCL's ways of returning things, each written once.

use std::ffi::{CString, c_void};
use std::ptr;

use cl_sys::{CL_SUCCESS, cl_int, cl_uint};

use crate::base::{Error, Result, quoted, until_nul};
use crate::os::process;

/// An object with a `clGet*Info` function.
pub trait Info {
    /// The value, exactly as the driver gives it.
    fn info(&self, name: cl_uint) -> Result<Vec<u8>>;

    fn text(&self, name: cl_uint) -> Result<String> {
        Ok(String::from_utf8_lossy(until_nul(&self.info(name)?)).into_owned())
    }

    /// A value of 32 or 64 bits.
    fn number(&self, name: cl_uint) -> Result<u64> {
        number(&self.info(name)?)
    }
}

pub(super) fn number(bytes: &[u8]) -> Result<u64> {
    match (bytes.try_into(), bytes.try_into()) {
        (Ok(short), _) => Ok(u32::from_ne_bytes(short).into()),
        (_, Ok(long)) => Ok(u64::from_ne_bytes(long)),
        _ => Err(Error::new(cl_sys::CL_INVALID_VALUE, "the driver did not answer with a number")),
    }
}

/// An array of sizes or handles.
pub(super) fn words(bytes: &[u8]) -> impl Iterator<Item = usize> {
    bytes.as_chunks().0.iter().map(|word| usize::from_ne_bytes(*word))
}

pub(super) fn check(code: cl_int, function: &str) -> Result<()> {
    if code == CL_SUCCESS { Ok(()) } else { Err(Error::driver(code, function)) }
}

/// Asks for the size of a value, then for the value.
pub(super) fn size_then_data(
    function: &str,
    call: impl Fn(usize, *mut c_void, *mut usize) -> cl_int,
) -> Result<Vec<u8>> {
    let mut size = 0;
    check(call(0, ptr::null_mut(), &mut size), function)?;
    let mut value = vec![0u8; size];
    if size > 0 {
        check(call(size, value.as_mut_ptr().cast(), ptr::null_mut()), function)?;
    }
    Ok(value)
}

/// Asks how many handles there are, then for the handles. The code `none` means an empty list.
pub(super) fn count_then_handles(
    function: &str,
    none: cl_int,
    call: impl Fn(cl_uint, *mut *mut c_void, *mut cl_uint) -> cl_int,
) -> Result<Vec<*mut c_void>> {
    let mut count = 0;
    let code = call(0, ptr::null_mut(), &mut count);
    if code != none {
        check(code, function)?;
    }
    let mut handles = vec![ptr::null_mut(); if code == CL_SUCCESS { count as usize } else { 0 }];
    if !handles.is_empty() {
        check(call(count, handles.as_mut_ptr(), ptr::null_mut()), function)?;
    }
    Ok(handles)
}

/// Calls a function that returns an object and writes a code.
pub(super) fn create(function: &str, call: impl FnOnce(*mut cl_int) -> *mut c_void) -> Result<*mut c_void> {
    let mut code = CL_SUCCESS;
    let object = call(&mut code);
    check(code, function)?;
    if object.is_null() {
        return Err(Error::driver(cl_sys::CL_OUT_OF_RESOURCES, function));
    }
    process::watch_for_exit();
    Ok(object)
}

/// Gives up a reference, except at exit: some drivers abort if they are called that late.
///
/// # Safety
/// The caller owns a reference to `object`, and `function` is its release function.
pub(super) unsafe fn release(
    function: Result<unsafe extern "system" fn(*mut c_void) -> cl_int>,
    object: *mut c_void,
) {
    if let Ok(function) = function
        && !process::is_exiting()
    {
        // SAFETY: by the contract above. Nothing can be done about a failure.
        unsafe { function(object) };
    }
}

pub(super) fn c_string(text: &[u8]) -> Result<CString> {
    CString::new(text).map_err(|_| Error::argument(format!("{} holds a NUL byte", quoted(text))))
}

/// OpenCL wants NULL for an empty array.
pub(super) fn array<T>(items: &[T]) -> *const T {
    if items.is_empty() { ptr::null() } else { items.as_ptr() }
}
