//! Extension functions that take or make a program. An application gets their addresses from the
//! driver and calls them past the loader, so it is given a wrapper in place of each.

use std::ffi::{CStr, c_char, c_void};
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Relaxed;
use std::{mem, ptr};

use cl_sys::*;

use super::{programs, tracked};

/// How many functions of one signature can be wrapped: two for each of eight drivers.
const SLOTS: usize = 16;

/// The slot that has `function`, or the first that is free.
fn claim(slots: &[AtomicPtr<c_void>; SLOTS], function: *mut c_void) -> Option<usize> {
    let takes = |slot: &AtomicPtr<c_void>| {
        slot.compare_exchange(ptr::null_mut(), function, Relaxed, Relaxed)
            .err()
            .is_none_or(|held| held == function)
    };
    slots.iter().position(takes)
}

/// In each body, the name in brackets is the driver's function.
macro_rules! wrapped {
    ($($($name:literal)|+ => [$driver:ident]($($argument:ident: $type:ty),*) -> $result:ty $body:block)*) => {
        /// The address to give the application in place of the driver's `function`.
        pub fn wrap(name: &CStr, function: *mut c_void) -> *mut c_void {
            $(if [$($name),+].contains(&name) && !function.is_null() {
                type Function = unsafe extern "system" fn($($type),*) -> $result;
                static DRIVERS: [AtomicPtr<c_void>; SLOTS] = [const { AtomicPtr::new(ptr::null_mut()) }; SLOTS];
                unsafe extern "system" fn wrapper<const AT: usize>($($argument: $type),*) -> $result {
                    // SAFETY: the slot was filled with a function of this type before the wrapper was
                    // handed out, and the arguments are the application's.
                    unsafe {
                        let $driver = mem::transmute::<*mut c_void, Function>(DRIVERS[AT].load(Relaxed));
                        $body
                    }
                }
                let wrappers: [Function; SLOTS] = [
                    wrapper::<0>, wrapper::<1>, wrapper::<2>, wrapper::<3>, wrapper::<4>, wrapper::<5>,
                    wrapper::<6>, wrapper::<7>, wrapper::<8>, wrapper::<9>, wrapper::<10>, wrapper::<11>,
                    wrapper::<12>, wrapper::<13>, wrapper::<14>, wrapper::<15>,
                ];
                return claim(&DRIVERS, function).map_or(function, |slot| wrappers[slot] as *mut c_void);
            })*
            function
        }
    };
}

fn built(program: cl_program) -> cl_program {
    tracked::stand_in(program).map_or(program, |stand_in| stand_in.loaded())
}

wrapped! {
    c"clEnqueueReadGlobalVariableINTEL" | c"clEnqueueWriteGlobalVariableINTEL" => [driver](
        queue: cl_command_queue, program: cl_program, name: *const c_char, blocks: cl_bool, size: usize,
        offset: usize, data: *mut c_void, wait_count: cl_uint, waits: *const cl_event, event: *mut cl_event
    ) -> cl_int {
        driver(queue, built(program), name, blocks, size, offset, data, wait_count, waits, event)
    }
    c"clEnqueueReadHostPipeINTEL" | c"clEnqueueWriteHostPipeINTEL" => [driver](
        queue: cl_command_queue, program: cl_program, name: *const c_char, blocks: cl_bool, data: *mut c_void,
        size: usize, wait_count: cl_uint, waits: *const cl_event, event: *mut cl_event
    ) -> cl_int {
        driver(queue, built(program), name, blocks, data, size, wait_count, waits, event)
    }
    c"clGetDeviceGlobalVariablePointerINTEL" => [driver](
        device: cl_device_id, program: cl_program, name: *const c_char, size: *mut usize, address: *mut *mut c_void
    ) -> cl_int {
        driver(device, built(program), name, size, address)
    }
    c"clGetDeviceFunctionPointerINTEL" => [driver](
        device: cl_device_id, program: cl_program, name: *const c_char, address: *mut cl_ulong
    ) -> cl_int {
        driver(device, built(program), name, address)
    }
    c"clGetProfileDataDeviceIntelFPGA" => [driver](
        device: cl_device_id, program: cl_program, enqueued: cl_bool, automatic: cl_bool, clears: cl_bool,
        capacity: usize, value: *mut c_void, needed: *mut usize, code: *mut cl_int
    ) -> cl_int {
        driver(device, built(program), enqueued, automatic, clears, capacity, value, needed, code)
    }
    // Intel's drivers offer it this way too, for platforms that are older than it.
    c"clSetProgramSpecializationConstant" => [driver](
        program: cl_program, id: cl_uint, size: usize, value: *const c_void
    ) -> cl_int {
        programs::note_specialized(program);
        driver(program, id, size, value)
    }
    c"clCreateProgramWithILKHR" => [driver](
        context: cl_context, il: *const c_void, size: usize, code: *mut cl_int
    ) -> cl_program {
        programs::track_il(driver(context, il, size, code), il, size)
    }
}
