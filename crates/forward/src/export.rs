//! Turns a list of OpenCL's functions into exports.

use std::ffi::c_void;
use std::ptr;

/// Any pointer or handle. Arguments are only passed on, so their size is all that matters.
pub type Ptr = *mut c_void;

const CL_INVALID_OPERATION: i32 = -59;

/// What a function returns when the real loader lacks it.
pub trait Refusal {
    const REFUSAL: Self;
}

impl Refusal for i32 {
    const REFUSAL: i32 = CL_INVALID_OPERATION;
}

impl Refusal for Ptr {
    const REFUSAL: Ptr = ptr::null_mut();
}

impl Refusal for () {
    const REFUSAL: () = ();
}

/// Each line has the function's index in `cl_icd_dispatch`, and ends with its `errcode_ret` if it has one.
macro_rules! export {
    ($($version:literal {
        $($slot:literal $name:ident($($argument:ident: $type:ty),*) -> $result:ty $(, $code:ident)?;)*
    })*) => {
        pub const NAMES: &[(usize, &str)] = &[$($(($slot, stringify!($name)),)*)*];

        /// Where each export jumps to.
        pub static TARGETS: [AtomicPtr<c_void>; SLOTS] = {
            let mut targets = [const { AtomicPtr::new(std::ptr::null_mut()) }; SLOTS];
            $($(targets[$slot] = AtomicPtr::new(unresolved::$name as Ptr);)*)*
            targets
        };

        /// The functions that the exports jump to before the first call, and afterwards if the real loader lacks
        /// the function.
        mod unresolved {
            use super::*;
            $($(pub unsafe extern "system" fn $name($($argument: $type),*) -> $result {
                // SAFETY: the slot's function has this type, and gets the application's own arguments.
                unsafe {
                    type Function = unsafe extern "system" fn($($type),*) -> $result;
                    if let Some(function) = transmute::<Ptr, Option<Function>>(setup::resolve($slot)) {
                        return function($($argument),*);
                    }
                    $(if !$code.is_null() {
                        $code.cast::<i32>().write(i32::REFUSAL);
                    })?
                    <$result>::REFUSAL
                }
            })*)*
        }

        $($(
            #[unsafe(no_mangle)]
            unsafe extern "system" fn $name($($argument: $type),*) -> $result {
                type Function = unsafe extern "system" fn($($type),*) -> $result;
                // SAFETY: the slot's target has this type, and gets the application's own arguments.
                unsafe { transmute::<Ptr, Function>(TARGETS[$slot].load(Acquire))($($argument),*) }
            }

            #[cfg(symbol_versions)]
            std::arch::global_asm!(concat!(
                ".symver ", stringify!($name), ", ", stringify!($name), "@@@OPENCL_", $version
            ));
        )*)*
    };
}
