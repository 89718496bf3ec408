//! Shared libraries.

use std::ffi::{CStr, CString, OsStr, c_char, c_void};
use std::mem::transmute;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::ptr;

use super::platform::{LOADER_REMEDY, LOADERS};
pub(crate) use super::platform::{build_ids, library_at, loaded_files, stub_with_symbol};

pub const OPENCL_LOADER: &str = LOADERS[0];
pub const COMMAND: &str = "oclshim";
pub const LIBRARY: &str = "liboclshim.so.1";
pub const FORWARDER: &str = "liboclshim-opencl.so.1";
pub const LIBRARY_REMEDY: &str = "install the .deb or the tarball, or run `make install` in oclshim's source";
pub const DOOR_REMEDY: &str = "install oclshim whole, or use ocl-icd 2.3 or later (`apt install ocl-icd-libopencl1`), \
                               ahead of any vendor's libOpenCL.so.1 on LD_LIBRARY_PATH";

/// As [`open`], for the first of the system's loaders that it has. The error is a cause and a remedy.
pub(crate) fn open_loader() -> Result<impl Fn(&str) -> *const c_void, (String, &'static str)> {
    let remedy = match is_fully_static() {
        true => "link it without -static (liboclshim.a needs no such flag)",
        false => LOADER_REMEDY,
    };
    let others = |cause| LOADERS[1..].iter().find_map(|name| open(name.as_ref()).ok()).ok_or((cause, remedy));
    let symbol = open(OPENCL_LOADER.as_ref()).or_else(others)?;
    // Google's Android libraries must be switched on, and hand out their functions through one of their own.
    let of_wrapper =
        |name| Some(symbol(name)).filter(|found| cfg!(target_os = "android") && !found.is_null());
    type Load = unsafe extern "C" fn(*const c_char) -> *const c_void;
    // SAFETY: those libraries declare the two functions so.
    let load = of_wrapper("enableOpenCL").zip(of_wrapper("loadOpenCLPointer")).map(|(enable, load)| unsafe {
        transmute::<*const c_void, unsafe extern "C" fn()>(enable)();
        transmute::<*const c_void, Load>(load)
    });
    Ok(move |name: &str| match load.zip(CString::new(name).ok()) {
        // SAFETY: it takes a C string.
        Some((load, name)) => unsafe { load(name.as_ptr()) },
        None => symbol(name),
    })
}

/// Only a dynamic linker can find the C library's functions by name.
fn is_fully_static() -> bool {
    // SAFETY: a C string, and the result is only compared.
    unsafe { libc::dlsym(libc::RTLD_DEFAULT, c"malloc".as_ptr()) }.is_null()
}

/// Loads a library for good, and gives a way to find its symbols, or null. The error is the system's text.
pub(crate) fn open(name: &OsStr) -> Result<impl Fn(&str) -> *const c_void + use<>, String> {
    // glibc would load it, with a second C library, in which a driver crashes.
    if is_fully_static() {
        return Err("this executable is fully static, and a driver is a shared library".into());
    }
    // SAFETY: the caller means this library to be loaded, and its initialisers to run.
    let library = unsafe { libloading::Library::new(name) }
        .map_err(|error| std::error::Error::source(&error).unwrap_or(&error).to_string())?;
    Ok(symbols_of(library))
}

/// As [`open`], but only if it is in the process already.
pub(crate) fn loaded(name: &OsStr) -> Option<impl Fn(&str) -> *const c_void + use<>> {
    // SAFETY: nothing is loaded, so no initialiser runs.
    let library =
        unsafe { libloading::os::unix::Library::open(Some(name), libc::RTLD_NOLOAD | libc::RTLD_LAZY) };
    Some(symbols_of(library.ok()?.into()))
}

/// How to put the forwarder under a command that `run` cannot reach.
pub fn forwarder_advice(library: &Path) -> String {
    format!("LD_PRELOAD={} reaches one that is linked", library.with_file_name(FORWARDER).display())
}

/// Keeps the library that holds `address` in the process for good.
pub fn keep_loaded(address: *const c_void) {
    let _ = file_at(address).and_then(|file| loaded(file.as_os_str()));
}

fn symbols_of(library: libloading::Library) -> impl Fn(&str) -> *const c_void {
    let library = std::mem::ManuallyDrop::new(library);
    move |symbol: &str| {
        // SAFETY: the symbol is read as a plain address.
        unsafe { library.get::<*const c_void>(symbol) }.map_or(ptr::null(), |found| *found)
    }
}

/// The shared library or the executable that this code is in. `None` for an executable that was started as
/// `ld.so PROGRAM`, since the system then names the dynamic linker.
pub fn own_file() -> Option<PathBuf> {
    let is_named =
        |file: &Path, start: &[u8]| file.file_name().is_some_and(|name| name.as_bytes().starts_with(start));
    let name = file_at(own_file as *const c_void)?;
    if is_named(&name, b"lib") {
        return name.canonicalize().ok();
    }
    // An executable has the name that it was started by, which may be no path at all.
    std::env::current_exe().ok().filter(|file| !is_named(file, b"ld-"))
}

/// The file that the dynamic linker opens for `name`, if it can, and if that is a layer.
pub fn find_layer(name: &OsStr) -> Option<PathBuf> {
    find(name, "clInitLayer")
}

/// The file that defines `symbol` for the library that the dynamic linker opens for `name`.
pub fn find(name: &OsStr, symbol: &str) -> Option<PathBuf> {
    file_at(open(name).ok()?(symbol))?.canonicalize().ok()
}

fn file_at(address: *const c_void) -> Option<PathBuf> {
    // SAFETY: dladdr fills the struct, whose name is a C string for as long as the file is loaded.
    unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        let is_found = libc::dladdr(address, &mut found) != 0 && !found.dli_fname.is_null();
        is_found.then(|| OsStr::from_bytes(CStr::from_ptr(found.dli_fname).to_bytes()).into())
    }
}
