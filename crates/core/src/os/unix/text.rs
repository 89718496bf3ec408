//! Text as C has it.

use std::ffi::{CStr, OsStr, c_char};
use std::os::unix::ffi::OsStrExt;
use std::{ptr, slice};

use once_cell::sync::Lazy;

pub fn os_string(bytes: &[u8]) -> &OsStr {
    OsStr::from_bytes(bytes)
}

/// A C string's bytes, or the first `most` of them.
///
/// # Safety
/// `start` is a C string that outlives the result.
#[inline]
pub unsafe fn at_most<'a>(start: *const c_char, most: usize) -> &'a [u8] {
    // SAFETY: by the contract above; strnlen stops at the NUL.
    unsafe { slice::from_raw_parts(start.cast(), libc::strnlen(start, most)) }
}

/// Unlike Rust's thread-locals, its value is still there in a static destructor.
static THREAD_PAIR: Lazy<Option<libc::pthread_key_t>> = Lazy::new(|| {
    let mut key = 0;
    // SAFETY: the values are from malloc, and `free` outlives this library.
    (unsafe { libc::pthread_key_create(&mut key, Some(libc::free)) } == 0).then_some(key)
});

/// Replaces the two C strings that this thread keeps. NULs in them are dropped.
pub fn set_thread_pair(first: &[u8], second: &[u8]) {
    let Some(key) = *THREAD_PAIR else { return };
    // SAFETY: the key's value is null or ours from malloc, and the block has room for both strings and their ends.
    unsafe {
        let (old, new) = (libc::pthread_getspecific(key), libc::malloc(first.len() + second.len() + 2));
        let mut end = new.cast::<u8>();
        for text in [first, second].into_iter().filter(|_| !new.is_null()) {
            let mut start = 0;
            for stop in memchr::memchr_iter(0, text).chain([text.len()]) {
                ptr::copy_nonoverlapping(text[start..].as_ptr(), end, stop - start);
                (end, start) = (end.add(stop - start), stop + 1);
            }
            end.write(0);
            end = end.add(1);
        }
        libc::free(if libc::pthread_setspecific(key, new) == 0 { old } else { new });
    }
}

/// Each is valid until this thread sets them again.
pub fn thread_pair() -> (*const c_char, *const c_char) {
    // SAFETY: the key's value is null, or two C strings in a row from `set_thread_pair`.
    unsafe {
        match THREAD_PAIR.map(|key| libc::pthread_getspecific(key).cast::<c_char>()) {
            Some(first) if !first.is_null() => (first, first.add(CStr::from_ptr(first).count_bytes() + 1)),
            _ => (c"".as_ptr(), c"".as_ptr()),
        }
    }
}
