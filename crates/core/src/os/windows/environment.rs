//! The process's variables.

use std::ffi::OsString;
use std::slice;

use twox_hash::XxHash3_64;
use windows_sys::Win32::System::Environment::{FreeEnvironmentStringsW, GetEnvironmentStringsW};

/// One of our variables. Empty counts as unset.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// One that a driver reads. Empty counts as unset.
pub(crate) fn drivers_variable(name: &str) -> Option<OsString> {
    variable(name)
}

/// Here nobody runs with another user's home.
pub(crate) fn point_into_own_home(_: &str, _: &str) {}

/// For a compiler's process. An empty value unsets the variable.
pub(crate) fn set_in_worker(name: &str, value: &str) {
    // SAFETY: on Windows, any thread may change the environment.
    unsafe { if value.is_empty() { std::env::remove_var(name) } else { std::env::set_var(name, value) } }
}

/// Names ignore case here, so one is wanted if it is so as written or in capitals.
pub fn variables_where(is_wanted: impl Fn(&[u8]) -> bool) -> Vec<(String, OsString)> {
    let keep = |(name, value): (OsString, OsString)| {
        let name =
            [name.to_ascii_uppercase(), name].into_iter().find(|name| is_wanted(name.as_encoded_bytes()))?;
        Some((name.to_string_lossy().into(), value))
    };
    std::env::vars_os().filter_map(keep).collect()
}

/// Changes when any variable is set or unset. Values change in place here, so it reads them all.
pub fn stamp() -> u64 {
    unsafe extern "C" {
        fn wcslen(start: *const u16) -> usize;
    }
    // SAFETY: the block is null, or our own copy: strings in a row, of which the last is empty.
    unsafe {
        let (block, mut length) = (GetEnvironmentStringsW(), 0);
        if block.is_null() {
            return 0;
        }
        while *block.add(length) != 0 {
            length += wcslen(block.add(length)) + 1;
        }
        let stamp = XxHash3_64::oneshot(slice::from_raw_parts(block.cast(), 2 * length));
        FreeEnvironmentStringsW(block);
        stamp
    }
}
