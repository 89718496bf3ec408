//! The hooks that build and compile.

use std::ffi::{CStr, c_char, c_void};
use std::sync::Arc;

use cl_sys::*;
use oclshim_core::model::{Bypass, Kind, Reason, Recipe, Source, Step};
use oclshim_core::opencl::table::ProgramCallback;

use super::request::{BuildArguments, list};
use super::step::StepCall;
use super::tracked;

pub unsafe extern "system" fn clBuildProgram(
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    callback: ProgramCallback,
    user_data: *mut c_void,
) -> cl_int {
    let arguments = BuildArguments { count, devices, options, callback, user_data };
    // SAFETY: the application's call, passed on.
    let make = |program, BuildArguments { count, devices, options, callback, user_data }| unsafe {
        below!(clBuildProgram(program, count, devices, options, callback, user_data))
    };
    let recipe = |source, flags| Ok(Recipe::Build { source, flags });
    StepCall { step: Step::Build, arguments, make: &make, recipe: &recipe }.run(program)
}

pub unsafe extern "system" fn clCompileProgram(
    program: cl_program,
    count: cl_uint,
    devices: *const cl_device_id,
    options: *const c_char,
    header_count: cl_uint,
    headers: *const cl_program,
    names: *mut *const c_char,
    callback: ProgramCallback,
    user_data: *mut c_void,
) -> cl_int {
    let arguments = BuildArguments { count, devices, options, callback, user_data };
    // SAFETY: the application's call, passed on; its lists and names are read as the driver would.
    unsafe {
        let make = |program, BuildArguments { count, devices, options, callback, user_data }| {
            below!(clCompileProgram(
                program,
                count,
                devices,
                options,
                header_count,
                headers,
                names,
                callback,
                user_data
            ))
        };
        let named = |(header, name): (&cl_program, &*const c_char)| {
            let name = Some(*name).filter(|name| !name.is_null()).map(|name| CStr::from_ptr(name).to_bytes());
            let text =
                tracked::program(*header)?.source.clone().ok().filter(|text| text.kind() == Kind::Text)?;
            Source::new(Kind::Text, text.bytes().into(), name.filter(|name| !name.is_empty())?)
                .ok()
                .map(Arc::new)
        };
        let recipe = |source, flags| {
            let both = list(header_count, headers).zip(list(header_count, names.cast_const()));
            let headers = both.and_then(|(headers, names)| headers.iter().zip(names).map(named).collect());
            let unknown =
                || Bypass::new(Reason::UncertainSource, "a header in memory is not a text with a name");
            Ok(Recipe::Compile { source, flags, headers: headers.ok_or_else(unknown)? })
        };
        StepCall { step: Step::Compile, arguments, make: &make, recipe: &recipe }.run(program)
    }
}
