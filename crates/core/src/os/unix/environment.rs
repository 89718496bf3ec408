//! The process's variables.

use std::ffi::{CStr, OsStr, OsString, c_char};
use std::os::unix::ffi::OsStrExt;
use std::path::Path;

use twox_hash::XxHash3_64;

use super::platform;
use super::process::is_privileged;

/// One of our variables. Empty counts as unset, and a set-user-ID program sees none.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty() && !is_privileged())
}

/// One that a driver reads, as it does in a set-user-ID program too. Empty counts as unset.
pub(crate) fn drivers_variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// Sets a variable to a folder in the account's own home, whatever `HOME` says, if that folder can be made.
/// The process must have no other thread.
pub(crate) fn point_into_own_home(name: &str, below: &str) {
    // SAFETY: the record is null or holds C strings, and no other thread replaces it or reads a variable.
    unsafe {
        let Some(account) = libc::getpwuid(libc::geteuid()).as_ref().filter(|it| !it.pw_dir.is_null()) else {
            return;
        };
        let dir = Path::new(OsStr::from_bytes(CStr::from_ptr(account.pw_dir).to_bytes())).join(below);
        if super::files::make_private_dirs(&dir).is_ok() {
            std::env::set_var(name, dir);
        }
    }
}

/// For a compiler's process, between two calls of the driver. An empty value unsets the variable.
pub(crate) fn set_in_worker(name: &str, value: &str) {
    // SAFETY: the process's other threads only wait, for its parent or for a launch.
    unsafe { if value.is_empty() { std::env::remove_var(name) } else { std::env::set_var(name, value) } }
}

/// Visits the address of each `NAME=value`.
#[inline]
fn for_each_variable(mut visit: impl FnMut(*const c_char)) {
    // SAFETY: `environ` is null or a null-terminated array. As with getenv, the
    // host must not change its environment while another thread reads it.
    unsafe {
        let mut entry = platform::variables();
        while !entry.is_null() && !(*entry).is_null() {
            visit(*entry);
            entry = entry.add(1);
        }
    }
}

/// Copies only those that are wanted; `vars_os` copies them all, which shows in a hit's time.
pub fn variables_where(is_wanted: impl Fn(&[u8]) -> bool) -> Vec<(String, OsString)> {
    let mut found = Vec::new();
    for_each_variable(|entry| {
        // SAFETY: the environment holds C strings.
        let entry = unsafe { CStr::from_ptr(entry) }.to_bytes();
        if let Some(equals) = memchr::memchr(b'=', entry).filter(|equals| is_wanted(&entry[..*equals])) {
            found.push((
                String::from_utf8_lossy(&entry[..equals]).into(),
                OsStr::from_bytes(&entry[equals + 1..]).into(),
            ));
        }
    });
    found
}

/// Changes with any variable. For those that the process started with, it reads only the address, which makes
/// it far cheaper than one `getenv`. Any other string may have been given to `putenv`, and be edited in place.
#[inline]
pub fn stamp() -> u64 {
    let (mut stamp, initial) = (0u64, platform::initial_variables());
    let (start, size) = (initial.start, initial.len());
    for_each_variable(|entry| {
        stamp = stamp.wrapping_add(mix(entry as u64));
        if entry.addr().wrapping_sub(start) >= size {
            // SAFETY: the environment holds C strings.
            stamp = stamp.wrapping_add(unsafe { hash_of_text(entry) });
        }
    });
    stamp
}

/// # Safety
/// `text` is a C string.
#[cold]
#[inline(never)]
unsafe fn hash_of_text(text: *const c_char) -> u64 {
    // SAFETY: by the contract above.
    XxHash3_64::oneshot(unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// Not linear, so that two changes cannot cancel in the sum.
#[inline]
fn mix(address: u64) -> u64 {
    address.wrapping_mul(address ^ 0x9E37_79B9_7F4A_7C15)
}
