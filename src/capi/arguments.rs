//! Checks the caller's pointers and sizes, and turns them into slices.

use std::ffi::{OsStr, c_char, c_void};
use std::path::Path;
use std::slice;

use oclshim_core::base::{Error, Result, check_limit};
use oclshim_core::os;
use oclshim_core::os::paths;

use super::constants::*;

fn is_null(what: &str) -> Error {
    Error::argument(format!("{what} is NULL"))
}

pub fn non_null<T>(pointer: *mut T, what: &str) -> Result<*mut c_void> {
    if pointer.is_null() { Err(is_null(what)) } else { Ok(pointer.cast()) }
}

/// # Safety
/// `start` is null or a C string that outlives the result.
#[inline]
pub unsafe fn text<'a>(start: *const c_char, limit: usize, what: &str) -> Result<&'a [u8]> {
    if start.is_null() {
        return Err(is_null(what));
    }
    // SAFETY: by the contract above.
    let text = unsafe { os::text::at_most(start, limit + 1) };
    check_limit(format_args!("the size of {what}"), text.len(), limit)?;
    Ok(text)
}

/// NULL means none.
///
/// # Safety
/// As for [`text`].
#[inline]
pub unsafe fn flags<'a>(start: *const c_char) -> Result<&'a [u8]> {
    // SAFETY: by the contract above.
    if start.is_null() { Ok(b"") } else { unsafe { text(start, OCLSHIM_MAX_FLAGS_SIZE, "the flags") } }
}

/// # Safety
/// As for [`text`].
pub unsafe fn name<'a>(start: *const c_char, what: &str) -> Result<&'a [u8]> {
    // SAFETY: by the contract above.
    unsafe { text(start, OCLSHIM_MAX_NAME_SIZE, what) }
}

/// # Safety
/// As for [`text`].
pub unsafe fn optional_name<'a>(start: *const c_char, what: &str) -> Result<Option<&'a OsStr>> {
    // SAFETY: by the contract above.
    (!start.is_null()).then(|| unsafe { name(start, what) }.map(os::text::os_string)).transpose()
}

/// # Safety
/// As for [`text`].
pub unsafe fn path<'a>(start: *const c_char) -> Result<&'a Path> {
    // SAFETY: by the contract above.
    match unsafe { name(start, "the path") }? {
        b"" => Err(Error::argument("the path is empty")),
        path => Ok(paths::from_bytes(path)),
    }
}

/// # Safety
/// `start` is null, or `size` is over the limit, or that many bytes outlive the result.
pub unsafe fn bytes<'a>(start: *const c_void, size: usize, limit: usize, what: &str) -> Result<&'a [u8]> {
    check_limit(format_args!("the size of {what}"), size, limit)?;
    // SAFETY: by the contract above.
    unsafe { items(start.cast(), size, what) }
}

/// # Safety
/// As for [`bytes`].
#[inline]
pub unsafe fn array<'a, T>(start: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    check_limit(format_args!("the number of {what}"), count, OCLSHIM_MAX_COUNT)?;
    // SAFETY: by the contract above.
    unsafe { items(start, count, what) }
}

/// An array that may not be empty.
///
/// # Safety
/// As for [`bytes`].
pub unsafe fn filled_array<'a, T>(start: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    if count == 0 {
        return Err(Error::argument(format!("there are no {what}")));
    }
    // SAFETY: by the contract above.
    unsafe { array(start, count, what) }
}

#[inline]
unsafe fn items<'a, T>(start: *const T, count: usize, what: &str) -> Result<&'a [T]> {
    match (count, start.is_null()) {
        (0, _) => Ok(&[]),
        (_, true) => Err(Error::argument(format!("the pointer to {what} is NULL"))),
        // SAFETY: the callers' contracts say that there are this many.
        _ => Ok(unsafe { slice::from_raw_parts(start, count) }),
    }
}

/// Reads an options struct of any release. Fields that an older caller lacks read as zero, and
/// fields that a newer caller adds must be zero. `first_size` is the struct's size in the release
/// that introduced it.
///
/// # Safety
/// `T` is plain data that starts with its size, and `options` is null or has that many bytes.
#[inline]
pub unsafe fn options<T>(options: *const T, first_size: usize) -> Result<T> {
    const LARGEST: usize = 4096;
    // SAFETY: by the contract above; the size is checked before it is used.
    unsafe {
        let mut known: T = std::mem::zeroed();
        if options.is_null() {
            return Ok(known);
        }
        let size = options.cast::<usize>().read();
        let is_zero = |from: usize, to: usize| (from..to).all(|at| options.cast::<u8>().add(at).read() == 0);
        let is_blank = size == 0 && is_zero(0, first_size);
        if !is_blank && !(first_size..=LARGEST).contains(&size) {
            return Err(Error::argument(format!(
                "the options' `size` is {size}; set it to the struct's sizeof"
            )));
        }
        if !is_zero(size_of::<T>(), size) {
            return Err(Error::unsupported("the options set a field that this release does not know"));
        }
        std::ptr::copy_nonoverlapping(
            options.cast::<u8>(),
            (&raw mut known).cast(),
            size.min(size_of::<T>()),
        );
        Ok(known)
    }
}

/// Gives whether the caller's reference passes to us.
pub fn takes_reference(ownership: u32) -> Result<bool> {
    match ownership {
        OCLSHIM_ADOPT_RETAIN => Ok(false),
        OCLSHIM_ADOPT_TAKE => Ok(true),
        other => Err(Error::argument(format!("{other} is not an OCLSHIM_ADOPT_* value"))),
    }
}
