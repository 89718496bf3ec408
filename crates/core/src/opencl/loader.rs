//! Opens the system's OpenCL loader at run time, so that oclshim loads without one.

use std::ffi::{OsStr, c_void};

use once_cell::sync::Lazy;

use super::table::Api;
use crate::base::status::OCLSHIM_ERROR_NO_LOADER;
use crate::base::{Error, Result};
use crate::driver::INSTALL_ADVICE;
use crate::inputs;
use crate::os::{library, parse, process};

/// Names the real loader, to the library and to the forwarder.
pub const VARIABLE: &str = "OCLSHIM_LOADER";

pub fn api() -> Result<&'static Api> {
    static API: Lazy<Result<Api>> = Lazy::new(open);
    process::note_opencl_started();
    API.as_ref().map_err(Error::clone)
}

fn open() -> Result<Api> {
    inputs::remember_variables();
    let named = parse::file_named_by(VARIABLE).map(|named| open_named(named.as_os_str())).transpose()?;
    // The application's programs may have stand-ins that only its forwarder knows of.
    match (library::loaded(library::FORWARDER.as_ref()).filter(is_forwarder), named) {
        (Some(forwarder), _) => Ok(functions_of(forwarder)),
        (None, Some(named)) => Ok(named),
        (None, None) => library::open_loader().map(functions_of).map_err(|(cause, remedy)| {
            Error::new(
                OCLSHIM_ERROR_NO_LOADER,
                format!("cannot load the OpenCL loader ({cause}); {remedy}, and {INSTALL_ADVICE}"),
            )
        }),
    }
}

fn open_named(named: &OsStr) -> Result<Api> {
    let cause = match library::open(named) {
        Ok(find) if is_forwarder(&find) => "it is oclshim's forwarder".into(),
        Ok(find) if find("clGetPlatformIDs").is_null() => "it lacks clGetPlatformIDs".into(),
        Ok(find) => return Ok(functions_of(find)),
        Err(cause) => cause,
    };
    let message = format!(
        "{VARIABLE} is {}, which is no OpenCL loader ({cause}); name the real {}, or unset it",
        named.display(),
        library::OPENCL_LOADER
    );
    Err(Error::new(OCLSHIM_ERROR_NO_LOADER, message))
}

fn is_forwarder(find: &impl Fn(&str) -> *const c_void) -> bool {
    !find("clIsForwarderOCLSHIM").is_null()
}

fn functions_of(find: impl Fn(&str) -> *const c_void) -> Api {
    // SAFETY: a loader exports OpenCL's functions under their names, and is never closed.
    unsafe { Api::new(|name, _| find(name)) }
}
