//! Text as C has it.

use std::collections::BTreeMap;
use std::ffi::{CStr, OsStr, OsString, c_char, c_void};
use std::os::windows::ffi::OsStringExt;
use std::{ptr, slice};

use once_cell::sync::Lazy;
use parking_lot::Mutex;
use windows_sys::Win32::Globalization::{CP_ACP, MultiByteToWideChar};
use windows_sys::Win32::System::Memory::{GetProcessHeap, HeapAlloc, HeapFree};
use windows_sys::Win32::System::Threading::{FLS_OUT_OF_INDEXES, FlsAlloc, FlsGetValue, FlsSetValue};

use super::library;

/// UTF-8, or else the process's code page, in which a C program gets its arguments.
pub fn os_string(bytes: &[u8]) -> &OsStr {
    str::from_utf8(bytes).map_or_else(|_| from_code_page(bytes), OsStr::new)
}

/// A process has few such names, so each is kept for good, and can be lent as the others are.
#[cold]
fn from_code_page(bytes: &[u8]) -> &'static OsStr {
    static KEPT: Mutex<BTreeMap<Vec<u8>, &'static OsStr>> = Mutex::new(BTreeMap::new());
    KEPT.lock().entry(bytes.into()).or_insert_with(|| {
        let (mut wide, size) = (vec![0; bytes.len()], i32::try_from(bytes.len()).unwrap_or(i32::MAX));
        // SAFETY: both have at least `size` items.
        let length = unsafe { MultiByteToWideChar(CP_ACP, 0, bytes.as_ptr(), size, wide.as_mut_ptr(), size) };
        OsString::from_wide(&wide[..length as usize]).leak()
    })
}

/// A C string's bytes, or the first `most` of them.
///
/// # Safety
/// `start` is a C string that outlives the result.
#[inline]
pub unsafe fn at_most<'a>(start: *const c_char, most: usize) -> &'a [u8] {
    unsafe extern "C" {
        fn strnlen(start: *const c_char, most: usize) -> usize;
    }
    // SAFETY: by the contract above; strnlen stops at the NUL.
    unsafe { slice::from_raw_parts(start.cast(), strnlen(start, most)) }
}

/// Unlike Rust's thread-locals, its value can still be set and read in a static destructor.
static THREAD_PAIR: Lazy<Option<u32>> = Lazy::new(|| {
    library::stay_loaded();
    // SAFETY: the values are from the process's heap, and `free` is never unloaded.
    Some(unsafe { FlsAlloc(Some(free_at_thread_end)) }).filter(|key| *key != FLS_OUT_OF_INDEXES)
});

unsafe extern "system" fn free_at_thread_end(pair: *const c_void) {
    // SAFETY: the system hands back a value that `set_thread_pair` stored.
    unsafe {
        // Other libraries' destructors run later on this thread, and may ask for it.
        if let Some(key) = THREAD_PAIR.filter(|key| ptr::eq(FlsGetValue(*key), pair)) {
            FlsSetValue(key, ptr::null());
        }
        HeapFree(GetProcessHeap(), 0, pair);
    }
}

/// Replaces the two C strings that this thread keeps. NULs in them are dropped.
pub fn set_thread_pair(first: &[u8], second: &[u8]) {
    let Some(key) = *THREAD_PAIR else { return };
    let texts = [first, second].map(|text| text.iter().filter(|byte| **byte != 0).chain(&[0]));
    // SAFETY: the key's value is null or ours from the heap, and the block has room for both strings and their ends.
    unsafe {
        let (old, new) = (FlsGetValue(key), HeapAlloc(GetProcessHeap(), 0, first.len() + second.len() + 2));
        for (at, byte) in texts.into_iter().flatten().enumerate().filter(|_| !new.is_null()) {
            new.cast::<u8>().add(at).write(*byte);
        }
        HeapFree(GetProcessHeap(), 0, if FlsSetValue(key, new) != 0 { old } else { new });
    }
}

/// Each is valid until this thread sets them again.
pub fn thread_pair() -> (*const c_char, *const c_char) {
    // SAFETY: the key's value is null, or two C strings in a row from `set_thread_pair`.
    unsafe {
        match THREAD_PAIR.map(|key| FlsGetValue(key).cast::<c_char>()) {
            Some(first) if !first.is_null() => (first, first.add(CStr::from_ptr(first).count_bytes() + 1)),
            _ => (c"".as_ptr(), c"".as_ptr()),
        }
    }
}
