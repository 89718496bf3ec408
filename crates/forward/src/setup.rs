//! The first call: opens the real loader, and puts the layer above it.

use std::cell::Cell;
use std::env;
use std::ffi::{CStr, OsStr, OsString, c_char};
use std::io::{self, Write};
use std::mem::transmute;
use std::path::Path;
use std::ptr::null_mut;
use std::slice;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::{Relaxed, Release};
use std::sync::{Once, OnceLock};

use libloading::Library;

use crate::export::Ptr;
use crate::functions::{NAMES, SLOTS, TARGETS};
use crate::system;

const CL_SUCCESS: i32 = 0;
const CL_INVALID_VALUE: i32 = -30;
const CL_PLATFORM_NOT_FOUND_KHR: i32 = -1001;

const GET_PLATFORM_IDS: usize = 0;
const GET_EXTENSION_FUNCTION_ADDRESS: usize = 65;
/// The extension function that only oclshim's layer has. It is the core's `PASS_THROUGH_NAME`.
const LAYER_MARK: &CStr = c"clSetThreadPassThroughOCLSHIM";

type Table = [Ptr; SLOTS];

/// The real loader's functions, which are the table below the layer.
static REAL: [AtomicPtr<std::ffi::c_void>; SLOTS] = [const { AtomicPtr::new(null_mut()) }; SLOTS];

/// This symbol tells a forwarder of any release from a real loader, so its name must never change.
#[unsafe(no_mangle)]
extern "system" fn clIsForwarderOCLSHIM() {}

/// The function for this slot, or null.
pub fn resolve(slot: usize) -> Ptr {
    static DONE: Once = Once::new();
    thread_local!(static IS_SETTING_UP: Cell<bool> = const { Cell::new(false) });
    // A loader or a driver that calls OpenCL by name as it starts gets the real function.
    if !IS_SETTING_UP.get() {
        DONE.call_once(|| {
            IS_SETTING_UP.set(true);
            set_up();
            IS_SETTING_UP.set(false);
        });
        if !REAL[slot].load(Relaxed).is_null() {
            return TARGETS[slot].load(Relaxed);
        }
    }
    REAL[slot].load(Relaxed)
}

fn set_up() {
    let hooks = match open_loader() {
        Some(loader) => {
            NAMES.iter().for_each(|(slot, name)| REAL[*slot].store(symbol(loader, name), Relaxed));
            if is_layered() { None } else { start_layer() }
        }
        None => {
            REAL[GET_PLATFORM_IDS].store(no_platforms as Ptr, Relaxed);
            None
        }
    };
    for (slot, real) in REAL.iter().map(|real| real.load(Relaxed)).enumerate() {
        let hook = hooks.and_then(|hooks| hooks.get(slot)).filter(|hook| !hook.is_null());
        if !real.is_null() {
            TARGETS[slot].store(hook.copied().unwrap_or(real), Release);
        }
    }
}

fn open_loader() -> Option<&'static Library> {
    let Some(named) = named_loader() else {
        return system::loaders().find_map(|file| open_if_real(&file).ok());
    };
    let complain = |cause: &String| {
        warn(&format!(
            "OCLSHIM_LOADER is {}, which is no OpenCL loader ({cause}), so there are no platforms; \
             name the real {}, or unset it",
            named.display(),
            system::LOADER
        ));
    };
    open_if_real(&named).inspect_err(complain).ok()
}

/// Parses `OCLSHIM_LOADER` as the core does. The forwarder does not link the core, and must work without it.
fn named_loader() -> Option<OsString> {
    let value = system::variable("OCLSHIM_LOADER")?;
    let Some(text) = value.to_str().map(str::trim) else { return Some(value) };
    let unquoted = ['"', '\''].iter().find_map(|quote| text.strip_prefix(*quote)?.strip_suffix(*quote));
    let path = Path::new(Some(unquoted.unwrap_or(text).trim()).filter(|text| !text.is_empty())?);
    let executable_dir = || Some(env::current_exe().ok()?.parent()?.to_owned());
    let starts =
        [("~", env::home_dir as fn() -> _), ("$ORIGIN", executable_dir), ("${ORIGIN}", executable_dir)];
    let expanded = starts
        .iter()
        .find_map(|(start, dir)| path.strip_prefix(start).ok().and_then(|below| Some(dir()?.join(below))));
    Some(expanded.unwrap_or_else(|| path.into()).into())
}

fn open_if_real(file: &OsStr) -> Result<&'static Library, String> {
    let library = open(file)?;
    if !symbol(&library, "clIsForwarderOCLSHIM").is_null() {
        return Err("it is oclshim's forwarder".into());
    }
    if symbol(&library, "clGetPlatformIDs").is_null() {
        return Err("it lacks clGetPlatformIDs".into());
    }
    static LOADER: OnceLock<Library> = OnceLock::new();
    Ok(LOADER.get_or_init(|| library))
}

/// Whether the real loader runs oclshim as a layer, which then does the caching.
fn is_layered() -> bool {
    type Find = unsafe extern "system" fn(*const c_char) -> Ptr;
    // SAFETY: the slot is null or has that function, which takes a C string.
    unsafe {
        transmute::<Ptr, Option<Find>>(REAL[GET_EXTENSION_FUNCTION_ADDRESS].load(Relaxed))
            .is_some_and(|find| !find(LAYER_MARK.as_ptr()).is_null())
    }
}

/// Gives the layer's table, which is null where it has no hook. It refuses if it serves another loader.
fn start_layer() -> Option<&'static [Ptr]> {
    type Init = unsafe extern "system" fn(u32, *const Table, *mut u32, *mut *const Ptr) -> i32;
    static LAYER: OnceLock<Library> = OnceLock::new();
    let Some(layer) = system::layers().find_map(|file| open(&file).ok()) else {
        warn("nothing is cached, since liboclshim cannot be loaded; keep it beside liboclshim-opencl");
        return None;
    };
    let layer = LAYER.get_or_init(|| layer);
    let (mut count, mut hooks) = (0, std::ptr::null());
    // SAFETY: this is cl_layer.h's protocol. Both tables last for good, and an atomic pointer is a pointer.
    unsafe {
        let init = transmute::<Ptr, Option<Init>>(symbol(layer, "clInitLayer"))?;
        let code = init(SLOTS as u32, REAL.as_ptr().cast(), &mut count, &mut hooks);
        (code == CL_SUCCESS).then(|| slice::from_raw_parts(hooks, count as usize))
    }
}

/// `clGetPlatformIDs`, as a loader with no driver answers it.
unsafe extern "system" fn no_platforms(room: u32, platforms: Ptr, count: *mut u32) -> i32 {
    if if platforms.is_null() { count.is_null() } else { room == 0 } {
        return CL_INVALID_VALUE;
    }
    // SAFETY: the application's pointer is null or writable.
    if let Some(count) = unsafe { count.as_mut() } {
        *count = 0;
    }
    CL_PLATFORM_NOT_FOUND_KHR
}

fn open(file: &OsStr) -> Result<Library, String> {
    // SAFETY: the library is meant to be loaded, and its initialisers to run.
    unsafe { Library::new(file) }
        .map_err(|error| std::error::Error::source(&error).unwrap_or(&error).to_string())
}

fn symbol(library: &Library, name: &str) -> Ptr {
    // SAFETY: the symbol is read as a plain address.
    unsafe { library.get::<Ptr>(name) }.map_or(null_mut(), |found| *found)
}

/// OpenCL's own error codes could not name the cause.
fn warn(message: &str) {
    let _ = io::stderr().write_all(format!("oclshim: {message}\n").as_bytes());
}
