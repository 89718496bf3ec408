//! What a loader calls to set the layer up.

use std::ffi::{c_char, c_void};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, ptr, slice};

use cl_sys::*;
use oclshim_core::inputs;
use oclshim_core::opencl::table::*;
use oclshim_core::os::library;
use oclshim_core::report::Event;
use oclshim_core::settings::Settings;
use once_cell::sync::OnceCell;

use super::{InfoBuffer, PASS_THROUGH, guarded, hooks};

/// The dispatch tables that connect the layer to one loader.
struct DispatchTables {
    /// A copy of the dispatch table below.
    below: Vec<AtomicPtr<c_void>>,
    api: Api,
    /// The table that the loader is given.
    own: Vec<AtomicPtr<c_void>>,
}

static TABLES: OnceCell<DispatchTables> = OnceCell::new();

fn tables() -> &'static DispatchTables {
    TABLES.get().expect("hooks are handed out only once the table below is known")
}

pub fn api() -> &'static Api {
    &tables().api
}

/// A driver may call OpenCL by name, which leads back to the hooks. The layer ignores the programs that it creates
/// that way: they would be stored twice, and would wait for the lock that their caller holds.
macro_rules! shielded {
    ($($name:ident($($argument:ident: $type:ty),*) -> $result:ty;)*) => {
        fn shield(slot: usize) -> Option<*const c_void> {
            $(unsafe extern "system" fn $name($($argument: $type),*) -> $result {
                type Function = unsafe extern "system" fn($($type),*) -> $result;
                let before = PASS_THROUGH.replace(1);
                let function = tables().below[slot::$name].load(Relaxed);
                // SAFETY: only a slot that has its function gets a shield, and the arguments are the caller's.
                let result = unsafe { mem::transmute::<*mut c_void, Function>(function)($($argument),*) };
                PASS_THROUGH.set(before);
                result
            })*
            [$((slot::$name, $name as *const c_void)),*].into_iter().find(|each| each.0 == slot).map(|each| each.1)
        }
    };
}

shielded! {
    clCreateProgramWithSource(context: cl_context, count: cl_uint, strings: *mut *const c_char,
        sizes: *const usize, code: *mut cl_int) -> cl_program;
    clCreateProgramWithIL(context: cl_context, il: *const c_void, size: usize, code: *mut cl_int) -> cl_program;
    clBuildProgram(program: cl_program, count: cl_uint, devices: *const cl_device_id, options: *const c_char,
        callback: ProgramCallback, data: *mut c_void) -> cl_int;
}

/// Tells the loader about this layer.
///
/// # Safety
/// The last three arguments are as for any `clGet*Info`.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn clGetLayerInfo(
    name: cl_uint,
    capacity: usize,
    value: *mut c_void,
    needed: *mut usize,
) -> cl_int {
    let answer: &[u8] = match name {
        CL_LAYER_API_VERSION => &CL_LAYER_API_VERSION_100.to_ne_bytes(),
        CL_LAYER_NAME => b"oclshim\0",
        _ => return CL_INVALID_VALUE,
    };
    // SAFETY: by the contract above.
    unsafe { InfoBuffer { capacity, value, needed }.send(answer) }
}

/// Takes the dispatch table below, and gives ours. Where ours has no hook, the loader uses the one below.
///
/// # Safety
/// `target` has `count` entries, and the outputs are writable.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn clInitLayer(
    count: cl_uint,
    target: *const *const c_void,
    own_count: *mut cl_uint,
    own: *mut *const *const c_void,
) -> cl_int {
    if target.is_null() || own_count.is_null() || own.is_null() {
        return CL_INVALID_VALUE;
    }
    // SAFETY: by the contract above.
    let target = unsafe { slice::from_raw_parts(target, count as usize) };
    let below = |slot: usize| target.get(slot).copied().unwrap_or(ptr::null());
    // Without every function of OpenCL 1.0, the layer could not hide a stand-in from the application.
    if hooks().iter().any(|(slot, _)| *slot <= slot::clGetKernelInfo && below(*slot).is_null()) {
        return CL_INVALID_VALUE;
    }
    // Hidden programs outlive a loader that is closed, and need its functions and its drivers.
    // This is done outside the `OnceCell`, for which a thread that is loading a library may be waiting.
    if TABLES.get().is_none() {
        library::keep_loaded(clInitLayer as *const c_void);
        target.iter().for_each(|function| library::keep_loaded(*function));
    }
    let place = TABLES.get_or_init(|| {
        let own: Vec<_> = target.iter().map(|_| AtomicPtr::default()).collect();
        for (slot, hook) in hooks().into_iter().filter(|(slot, _)| !below(*slot).is_null()) {
            own[slot].store(hook.cast_mut(), Relaxed);
        }
        let function = |slot| shield(slot).filter(|_| !below(slot).is_null()).unwrap_or(below(slot));
        // SAFETY: a dispatch table holds each function at its slot, and they now stay loaded.
        let api = unsafe { Api::new(|_, slot| function(slot)) };
        DispatchTables {
            below: target.iter().map(|function| AtomicPtr::new(function.cast_mut())).collect(),
            api,
            own,
        }
    });
    // The hooks cannot tell two loaders apart, so only the first gets them, as often as it asks.
    if !place.below.iter().map(|function| function.load(Relaxed).cast_const()).eq(target.iter().copied()) {
        return CL_INVALID_OPERATION;
    }
    guarded(|| {
        inputs::remember_variables();
        Event::LayerLoaded.tally(&Settings::even_if_malformed(), "");
        None::<()>
    });
    // SAFETY: by the contract above.
    unsafe {
        own_count.write(count);
        own.write(place.own.as_ptr().cast());
    }
    CL_SUCCESS
}

/// What newer loaders call in place of [`clInitLayer`].
///
/// # Safety
/// As for that; `properties` is null or a list that ends with 0.
#[unsafe(no_mangle)]
pub unsafe extern "system" fn clInitLayerWithProperties(
    count: cl_uint,
    target: *const *const c_void,
    own_count: *mut cl_uint,
    own: *mut *const *const c_void,
    properties: *const cl_ulong,
) -> cl_int {
    // SAFETY: by the contract above.
    unsafe {
        match properties.as_ref() {
            None | Some(0) => clInitLayer(count, target, own_count, own),
            // No property is defined yet, and a future one may ask for something that the layer does not do.
            Some(_) => CL_INVALID_PROPERTY,
        }
    }
}

/// The loader stays loaded, so this comes only as the process ends. A driver may have torn itself
/// down by then, so whatever the application left is left alone.
#[unsafe(no_mangle)]
pub extern "system" fn clDeinitLayer() -> cl_int {
    CL_SUCCESS
}
