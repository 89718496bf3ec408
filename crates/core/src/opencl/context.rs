//! An owned `cl_context`.

use std::ptr;

use cl_sys::*;

use super::device::{Device, Platform, raw_devices};
use super::query::{self, Info, array, check, size_then_data};
use super::table::Api;
use crate::base::{Error, Result};
use crate::os::process;

pub struct NativeContext {
    pub(super) api: &'static Api,
    address: usize,
}

impl NativeContext {
    pub fn create(platform: Platform, devices: &[Device]) -> Result<NativeContext> {
        let (api, ids) = (platform.api, raw_devices(devices));
        let create = api.clCreateContext()?;
        let properties = [CL_CONTEXT_PLATFORM as cl_context_properties, platform.raw() as _, 0];
        // SAFETY: a terminated property list, and as many valid devices as are counted.
        let raw = query::create("clCreateContext", |code| unsafe {
            create(properties.as_ptr(), ids.len() as cl_uint, array(&ids), None, ptr::null_mut(), code)
        })?;
        Ok(NativeContext { api, address: raw as usize })
    }

    /// Takes a new reference.
    ///
    /// # Safety
    /// `raw` is a live context of `api`.
    pub unsafe fn retain(api: &'static Api, raw: cl_context) -> Result<NativeContext> {
        // SAFETY: by the contract above.
        check(unsafe { api.clRetainContext()?(raw) }, "clRetainContext")?;
        process::watch_for_exit();
        Ok(NativeContext { api, address: raw as usize })
    }

    /// Gives up a reference that was not ours until now.
    ///
    /// # Safety
    /// The caller owns a reference to this context besides this value's.
    pub unsafe fn release_other_reference(&self) {
        drop(NativeContext { api: self.api, address: self.address });
    }

    pub fn raw(&self) -> cl_context {
        self.address as cl_context
    }

    /// They last as long as the context.
    pub fn devices(&self) -> Result<Vec<Device>> {
        let ids = self.info(CL_CONTEXT_DEVICES)?;
        Ok(query::words(&ids).map(|address| Device { api: self.api, address }).collect())
    }

    pub(super) fn platform(&self) -> Result<Platform> {
        let no_device = || Error::new(CL_INVALID_CONTEXT, "the context has no device");
        self.devices()?.first().ok_or_else(no_device)?.platform()
    }
}

impl Info for NativeContext {
    fn info(&self, name: cl_uint) -> Result<Vec<u8>> {
        let get = self.api.clGetContextInfo()?;
        // SAFETY: a live context, and a buffer of the size that `size_then_data` says.
        size_then_data("clGetContextInfo", |size, value, needed| unsafe {
            get(self.raw(), name, size, value, needed)
        })
    }
}

impl Drop for NativeContext {
    fn drop(&mut self) {
        // SAFETY: this value owns a reference.
        unsafe { query::release(self.api.clReleaseContext(), self.raw()) }
    }
}
