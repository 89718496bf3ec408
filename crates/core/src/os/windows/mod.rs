//! Windows 10 and later. Nothing here runs as a library is loaded or unloaded.

mod access;
pub mod channel;
pub mod child;
pub mod detached;
pub mod environment;
pub mod files;
pub mod library;
pub mod process;
pub mod sharing;
pub mod signals;
mod spawn;
pub mod text;

use std::ffi::OsStr;
use std::io;
use std::os::windows::ffi::OsStrExt;
use std::os::windows::io::{FromRawHandle, OwnedHandle};
use std::path::PathBuf;

use etcetera::BaseStrategy;
use windows_sys::Win32::Foundation::{HANDLE, INVALID_HANDLE_VALUE};
use windows_sys::core::BOOL;

/// `%LOCALAPPDATA%`.
pub(super) fn user_cache_dir() -> Option<PathBuf> {
    Some(etcetera::base_strategy::Windows::new().ok()?.cache_dir())
}

/// With a NUL at its end.
fn wide(text: impl AsRef<OsStr>) -> Vec<u16> {
    text.as_ref().encode_wide().chain([0]).collect()
}

fn check(succeeded: BOOL) -> io::Result<()> {
    if succeeded == 0 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// # Safety
/// `handle` was just given by a call that makes one, and is nobody else's.
unsafe fn own(handle: HANDLE) -> io::Result<OwnedHandle> {
    check((!handle.is_null() && handle != INVALID_HANDLE_VALUE).into())?;
    // SAFETY: by the contract above.
    Ok(unsafe { OwnedHandle::from_raw_handle(handle) })
}
