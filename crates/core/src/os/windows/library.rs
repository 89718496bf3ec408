//! DLLs. None is ever looked for in the working directory.

use std::collections::BTreeSet;
use std::ffi::{OsStr, OsString, c_void};
use std::os::windows::ffi::OsStringExt;
use std::path::{Path, PathBuf};
use std::ptr;

use libloading::os::windows::Library;
use windows_sys::Win32::Foundation::HMODULE;
use windows_sys::Win32::System::LibraryLoader::*;
use windows_sys::Win32::System::ProcessStatus::K32EnumProcessModules;
use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::files::real_path;
use crate::os::fingerprint::fingerprint;

pub const OPENCL_LOADER: &str = "OpenCL.dll";
pub const COMMAND: &str = "oclshim.exe";
pub const LIBRARY: &str = "oclshim.dll";
pub const FORWARDER: &str = OPENCL_LOADER;
pub const LIBRARY_REMEDY: &str = "copy it from the package to beside oclshim.exe";
pub const DOOR_REMEDY: &str =
    r"copy lib\oclshim\OpenCL.dll, oclshim.dll and oclshim.exe to beside the application";

/// Loads a library for good, and gives a way to find its symbols, or null. The error is the system's text.
/// A bare name is one that is loaded already, or is beside the executable or in the system's folder.
pub(crate) fn open(name: &OsStr) -> Result<impl Fn(&str) -> *const c_void + use<>, String> {
    let failed =
        |cause: &dyn std::error::Error| format!("{}: {}", name.display(), cause.source().unwrap_or(cause));
    let (path, places) = match Path::new(name).file_name() == Some(name) {
        true => (name.into(), 0),
        false => {
            (std::path::absolute(name).map_err(|cause| failed(&cause))?, LOAD_LIBRARY_SEARCH_DLL_LOAD_DIR)
        }
    };
    // SAFETY: the caller means this library to be loaded, and its initialisers to run.
    let library = unsafe { Library::load_with_flags(path, places | LOAD_LIBRARY_SEARCH_DEFAULT_DIRS) };
    let library = std::mem::ManuallyDrop::new(library.map_err(|cause| failed(&cause))?);
    Ok(move |symbol: &str| {
        // SAFETY: the symbol is read as a plain address.
        unsafe { library.get::<*const c_void>(symbol) }.map_or(ptr::null(), |found| *found)
    })
}

/// As [`open`], for the system's loader. The error is a cause and a remedy.
pub(crate) fn open_loader() -> Result<impl Fn(&str) -> *const c_void, (String, &'static str)> {
    open(OPENCL_LOADER.as_ref()).map_err(|cause| (cause, "install your GPU's driver, which brings one"))
}

/// The DLL or the executable that this code is in.
pub fn own_file() -> Option<PathBuf> {
    file_at(own_file as *const c_void)
}

/// The file that is loaded for `name`, if there is one, and if that is a layer.
pub fn find_layer(name: &OsStr) -> Option<PathBuf> {
    find(name, "clInitLayer")
}

/// The file that is loaded for `name`, if there is one, and if that has `symbol`.
pub fn find(name: &OsStr, symbol: &str) -> Option<PathBuf> {
    file_at(open(name).ok()?(symbol))
}

/// As [`open`], for a library that is in the process already.
pub(crate) fn loaded(name: &OsStr) -> Option<impl Fn(&str) -> *const c_void + use<>> {
    let _held = Library::open_already_loaded(name).ok()?;
    open(name).ok()
}

/// The libraries in this process whose names start so, in any case.
pub(crate) fn loaded_files(start: &str) -> Vec<PathBuf> {
    let (mut modules, mut size) = (vec![ptr::null_mut(); 4096], 0);
    let room = size_of_val(&*modules) as u32;
    // SAFETY: the buffer has that many bytes.
    unsafe { K32EnumProcessModules(GetCurrentProcess(), modules.as_mut_ptr(), room, &mut size) };
    let is_wanted = |file: &PathBuf| {
        let name = file.file_name().unwrap_or_default().as_encoded_bytes();
        name.get(..start.len()).is_some_and(|name| name.eq_ignore_ascii_case(start.as_bytes()))
    };
    modules
        .into_iter()
        .take(size as usize / size_of::<HMODULE>())
        .filter_map(name_of)
        .filter(is_wanted)
        .collect()
}

/// The library that holds this address.
pub(crate) fn library_at(address: usize) -> Option<PathBuf> {
    file_at(ptr::without_provenance(address))
}

/// Identifies the build of each of `files`. A DLL's header has the time or the hash of its build. The libraries
/// that a driver loads are left out, because here they come in the same signed package.
pub(crate) fn build_ids(files: &[PathBuf], _opened: &[&str], _linked: &str) -> BTreeSet<Vec<u8>> {
    files.iter().filter_map(|file| fingerprint(file)).collect()
}

/// How to put the forwarder under a command that `run` cannot reach.
pub fn forwarder_advice(library: &Path) -> String {
    let forwarder = library.ancestors().nth(2).unwrap_or(library).join(r"lib\oclshim").join(FORWARDER);
    format!("copy {} and {} beside its executable", forwarder.display(), library.display())
}

/// Keeps the library that holds this address loaded for good.
pub fn keep_loaded(address: *const c_void) {
    module_at(address, GET_MODULE_HANDLE_EX_FLAG_PIN);
}

/// Makes `FreeLibrary` leave this code in place.
pub(super) fn stay_loaded() {
    keep_loaded(stay_loaded as *const c_void);
}

fn module_at(address: *const c_void, how: u32) -> Option<HMODULE> {
    let (mut module, how) = (ptr::null_mut(), how | GET_MODULE_HANDLE_EX_FLAG_FROM_ADDRESS);
    // SAFETY: the address is only compared. Null would stand for the executable.
    (!address.is_null() && unsafe { GetModuleHandleExW(how, address.cast(), &mut module) } != 0)
        .then_some(module)
}

fn file_at(address: *const c_void) -> Option<PathBuf> {
    real_path(&name_of(module_at(address, GET_MODULE_HANDLE_EX_FLAG_UNCHANGED_REFCOUNT)?)?).ok()
}

fn name_of(module: HMODULE) -> Option<PathBuf> {
    const LONGEST_PATH: usize = 1 << 15;
    let mut name = vec![0; LONGEST_PATH];
    // SAFETY: the buffer has that many items.
    let length = unsafe { GetModuleFileNameW(module, name.as_mut_ptr(), LONGEST_PATH as u32) };
    (length > 0).then(|| OsString::from_wide(&name[..length as usize]).into())
}

/// None is made for Windows.
pub(crate) fn stub_with_symbol(_: &str) -> Option<Vec<u8>> {
    None
}
