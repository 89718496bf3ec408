//! Opens the system's OpenCL loader at run time, so that oclshim loads without one.

use std::ffi::c_void;
use std::mem::ManuallyDrop;
use std::ptr;

use libloading::Library;
use once_cell::sync::Lazy;

use super::table::Api;
use super::{process, quirks};
use crate::error::{Error, Result};
use crate::status::OCLSHIM_ERROR_NO_LOADER;

const LOADER: &str = "libOpenCL.so.1";

pub fn api() -> Result<&'static Api> {
    static API: Lazy<Result<Api>> = Lazy::new(open);
    process::note_opencl_started();
    API.as_ref().map_err(Error::clone)
}

fn open() -> Result<Api> {
    quirks::remember_variables();
    // SAFETY: loading the system's OpenCL loader, and running its initialisers, is our job.
    let library = unsafe { Library::new(LOADER) }.map_err(|error| {
        let cause = std::error::Error::source(&error).unwrap_or(&error);
        Error::new(
            OCLSHIM_ERROR_NO_LOADER,
            format!(
                "cannot load the OpenCL loader ({cause}); install one and a driver, on Debian \
                 or Ubuntu with `apt install ocl-icd-libopencl1 pocl-opencl-icd`"
            ),
        )
    })?;
    let library = ManuallyDrop::new(library);
    let find = |name: &str, _| {
        // SAFETY: the symbol is read as a plain address.
        unsafe { library.get::<*const c_void>(name) }.map_or(ptr::null(), |symbol| *symbol)
    };
    // SAFETY: the loader exports OpenCL's functions under their names, and is never closed.
    Ok(unsafe { Api::new(find) })
}
