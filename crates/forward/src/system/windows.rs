//! Where Windows keeps the real loader and the layer. Each is named in full, so no folder is searched.

use std::ffi::OsString;
use std::os::windows::ffi::OsStringExt;
use std::path::PathBuf;
use std::ptr::null_mut;

use windows_sys::Win32::System::LibraryLoader::{
    GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS, GET_MODULE_HANDLE_EX_FLAG_PIN, GetModuleFileNameW,
    GetModuleHandleExW,
};
use windows_sys::Win32::System::SystemInformation::GetSystemDirectoryW;

pub const LOADER: &str = "OpenCL.dll";

/// Empty counts as unset.
pub fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name).filter(|value| !value.is_empty())
}

/// The oclshim.dll beside this library, which stays loaded from here on.
pub fn layers() -> impl Iterator<Item = OsString> {
    let (mut own, how) = (null_mut(), GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS | GET_MODULE_HANDLE_EX_FLAG_PIN);
    // SAFETY: the address is only compared, and the buffer has the room that it is said to.
    let own = path_from(|buffer, room| unsafe {
        GetModuleHandleExW(how, variable as *const u16, &mut own);
        GetModuleFileNameW(own, buffer, room)
    });
    own.map(|own| own.with_file_name("oclshim.dll").into()).into_iter()
}

/// The loader in the system folder.
pub fn loaders() -> impl Iterator<Item = OsString> {
    // SAFETY: the buffer has the room that it is said to.
    let folder = path_from(|buffer, room| unsafe { GetSystemDirectoryW(buffer, room) });
    folder.map(|folder| folder.join(LOADER).into()).into_iter()
}

/// `fill` gives the length of what it wrote, or 0.
fn path_from(fill: impl FnOnce(*mut u16, u32) -> u32) -> Option<PathBuf> {
    const LONGEST_PATH: u32 = 1 << 15;
    let mut buffer = vec![0; LONGEST_PATH as usize];
    let length = fill(buffer.as_mut_ptr(), LONGEST_PATH) as usize;
    buffer.get(..length).filter(|name| !name.is_empty()).map(|name| OsString::from_wide(name).into())
}
