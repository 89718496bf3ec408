//! The OpenCL functions that oclshim calls. The library fills the table from the
//! loader; the layer fills it from the next layer's dispatch table.

#![allow(non_snake_case)]

use std::ffi::{CStr, c_char, c_uchar, c_void};

use cl_sys::{
    cl_command_queue, cl_command_queue_properties, cl_context, cl_context_properties, cl_device_id,
    cl_device_type, cl_event, cl_int, cl_kernel, cl_platform_id, cl_program, cl_uint,
};
use once_cell::sync::OnceCell;

use crate::base::{Error, Result};

// What cl-sys lacks. A test checks these, and the table below, against the Khronos headers.
pub const CL_PLATFORM_NOT_FOUND_KHR: cl_int = -1001;
pub const CL_PLATFORM_ICD_SUFFIX_KHR: cl_uint = 0x0920;
pub const CL_LAYER_API_VERSION: cl_uint = 0x4240;
pub const CL_LAYER_NAME: cl_uint = 0x4241;
pub const CL_LAYER_API_VERSION_100: cl_uint = 100;

pub type ProgramCallback = Option<unsafe extern "system" fn(cl_program, *mut c_void)>;
pub type ContextCallback =
    Option<unsafe extern "system" fn(*const c_char, *const c_void, usize, *mut c_void)>;

macro_rules! functions {
    ($($slot:literal $name:ident($($argument:ty),*) -> $result:ty;)*) => {
        /// The type of each function.
        #[allow(non_camel_case_types)]
        pub mod signature {
            use super::*;
            $(pub type $name = unsafe extern "system" fn($($argument),*) -> $result;)*
        }

        /// The index of each function in `cl_icd_dispatch`.
        #[allow(non_upper_case_globals)]
        pub mod slot {
            $(pub const $name: usize = $slot;)*
        }

        /// Name, slot, argument types and result type, for the test against the headers.
        pub const DECLARATIONS: &[(&str, usize, &[&str], &str)] =
            &[$((stringify!($name), $slot, &[$(stringify!($argument)),*], stringify!($result))),*];

        pub struct Api {
            /// The switch of an oclshim layer below, once it has been looked for.
            pub(super) layer_switch: OnceCell<Option<SetPassThrough>>,
            $($name: Option<signature::$name>,)*
        }

        impl Api {
            /// # Safety
            /// `find` gives null, or the OpenCL function with that name and slot,
            /// which stays loaded for good.
            pub unsafe fn new(find: impl Fn(&str, usize) -> *const c_void) -> Api {
                Api { layer_switch: OnceCell::new(), $(
                    // SAFETY: by the contract above; null becomes `None`.
                    $name: unsafe {
                        std::mem::transmute::<*const c_void, Option<signature::$name>>(
                            find(stringify!($name), $slot),
                        )
                    },
                )*}
            }

            $(pub fn $name(&self) -> Result<signature::$name> {
                self.$name.ok_or_else(|| missing(stringify!($name)))
            })*
        }
    };
}

functions! {
    0 clGetPlatformIDs(cl_uint, *mut cl_platform_id, *mut cl_uint) -> cl_int;
    1 clGetPlatformInfo(cl_platform_id, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;
    2 clGetDeviceIDs(cl_platform_id, cl_device_type, cl_uint, *mut cl_device_id, *mut cl_uint) -> cl_int;
    3 clGetDeviceInfo(cl_device_id, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;
    4 clCreateContext(*const cl_context_properties, cl_uint, *const cl_device_id, ContextCallback,
        *mut c_void, *mut cl_int) -> cl_context;
    6 clRetainContext(cl_context) -> cl_int;
    7 clReleaseContext(cl_context) -> cl_int;
    8 clGetContextInfo(cl_context, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;
    9 clCreateCommandQueue(cl_context, cl_device_id, cl_command_queue_properties, *mut cl_int) -> cl_command_queue;
    11 clReleaseCommandQueue(cl_command_queue) -> cl_int;
    26 clCreateProgramWithSource(cl_context, cl_uint, *mut *const c_char, *const usize, *mut cl_int) -> cl_program;
    27 clCreateProgramWithBinary(cl_context, cl_uint, *const cl_device_id, *const usize,
        *mut *const c_uchar, *mut cl_int, *mut cl_int) -> cl_program;
    28 clRetainProgram(cl_program) -> cl_int;
    29 clReleaseProgram(cl_program) -> cl_int;
    30 clBuildProgram(cl_program, cl_uint, *const cl_device_id, *const c_char, ProgramCallback, *mut c_void) -> cl_int;
    32 clGetProgramInfo(cl_program, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;
    33 clGetProgramBuildInfo(cl_program, cl_device_id, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;
    34 clCreateKernel(cl_program, *const c_char, *mut cl_int) -> cl_kernel;
    35 clCreateKernelsInProgram(cl_program, cl_uint, *mut cl_kernel, *mut cl_uint) -> cl_int;
    36 clRetainKernel(cl_kernel) -> cl_int;
    37 clReleaseKernel(cl_kernel) -> cl_int;
    38 clSetKernelArg(cl_kernel, cl_uint, usize, *const c_void) -> cl_int;
    39 clGetKernelInfo(cl_kernel, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;
    40 clGetKernelWorkGroupInfo(cl_kernel, cl_device_id, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;
    47 clFinish(cl_command_queue) -> cl_int;
    59 clEnqueueNDRangeKernel(cl_command_queue, cl_kernel, cl_uint, *const usize, *const usize, *const usize,
        cl_uint, *const cl_event, *mut cl_event) -> cl_int;
    65 clGetExtensionFunctionAddress(*const c_char) -> *mut c_void;
    94 clRetainDevice(cl_device_id) -> cl_int;
    97 clCreateProgramWithBuiltInKernels(cl_context, cl_uint, *const cl_device_id, *const c_char,
        *mut cl_int) -> cl_program;
    98 clCompileProgram(cl_program, cl_uint, *const cl_device_id, *const c_char, cl_uint,
        *const cl_program, *mut *const c_char, ProgramCallback, *mut c_void) -> cl_int;
    99 clLinkProgram(cl_context, cl_uint, *const cl_device_id, *const c_char, cl_uint,
        *const cl_program, ProgramCallback, *mut c_void, *mut cl_int) -> cl_program;
    100 clUnloadPlatformCompiler(cl_platform_id) -> cl_int;
    101 clGetKernelArgInfo(cl_kernel, cl_uint, cl_uint, usize, *mut c_void, *mut usize) -> cl_int;
    107 clGetExtensionFunctionAddressForPlatform(cl_platform_id, *const c_char) -> *mut c_void;
    137 clCloneKernel(cl_kernel, *mut cl_int) -> cl_kernel;
    138 clCreateProgramWithIL(cl_context, *const c_void, usize, *mut cl_int) -> cl_program;
    145 clSetProgramSpecializationConstant(cl_program, cl_uint, usize, *const c_void) -> cl_int;
}

fn missing(name: &str) -> Error {
    Error::unsupported(format!("the OpenCL loader is too old: it lacks {name}"))
}

/// The name by which any copy of oclshim asks `clGetExtensionFunctionAddress` for the layer below it.
/// Releases must understand each other, so its name and type are permanent.
pub const PASS_THROUGH_NAME: &CStr = c"clSetThreadPassThroughOCLSHIM";

/// While `enable` is not 0, the layer leaves the programs that the calling thread
/// creates alone. Returns the earlier value.
pub type SetPassThrough = extern "system" fn(enable: cl_uint) -> cl_uint;
