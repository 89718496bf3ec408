//! Platforms and devices. The driver owns both, so these are plain values.

use std::ffi::{CStr, c_void};

use cl_sys::*;
use parking_lot::Mutex;

use super::query::{Info, check, count_then_handles, size_then_data};
use super::table::{Api, CL_PLATFORM_NOT_FOUND_KHR, PASS_THROUGH_NAME, SetPassThrough};
use crate::base::{Error, Result};

/// Major and minor.
pub type Version = (u32, u32);

#[derive(Clone, Copy)]
pub struct Platform {
    pub(super) api: &'static Api,
    address: usize,
}

impl PartialEq for Platform {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl Platform {
    pub fn all(api: &'static Api) -> Result<Vec<Platform>> {
        let list = api.clGetPlatformIDs()?;
        // SAFETY: `count_then_handles` passes room for as many handles as it says.
        let call = |room, ids, count| unsafe { list(room, ids, count) };
        let ids = count_then_handles("clGetPlatformIDs", CL_PLATFORM_NOT_FOUND_KHR, call)?;
        Ok(ids.into_iter().map(|id| Platform { api, address: id as usize }).collect())
    }

    pub fn raw(&self) -> cl_platform_id {
        self.address as cl_platform_id
    }

    pub fn devices(&self, types: cl_device_type) -> Result<Vec<Device>> {
        // PoCL 3.1 lists no device while another thread's first call is still finding them.
        static LISTING: Mutex<()> = Mutex::new(());
        let _alone = LISTING.lock();
        let list = self.api.clGetDeviceIDs()?;
        // SAFETY: a valid platform, and room for as many handles as `count_then_handles` says.
        let call = |room, ids, count| unsafe { list(self.raw(), types, room, ids, count) };
        let ids = count_then_handles("clGetDeviceIDs", CL_DEVICE_NOT_FOUND, call)?;
        Ok(ids.into_iter().map(|id| Device { api: self.api, address: id as usize }).collect())
    }

    pub fn version(&self) -> Result<Version> {
        parse_version(&self.text(CL_PLATFORM_VERSION)?)
    }

    /// The address of one of the driver's own functions, rather than the loader's or a layer's.
    pub(super) fn address_in_driver(&self) -> usize {
        const GET_PLATFORM_INFO: usize = 1;
        match self.text(CL_PLATFORM_EXTENSIONS).is_ok_and(|all| all.split(' ').any(|one| one == "cl_khr_icd"))
        {
            // SAFETY: with this extension, each object starts with a pointer to the driver's table of functions.
            true => unsafe { *(*self.raw().cast::<*const usize>()).add(GET_PLATFORM_INFO) },
            // Such a driver is called with no loader.
            false => self.api.clGetPlatformInfo().map_or(0, |function| function as usize),
        }
    }

    /// The loader calls through whatever lies past an old driver's table, so ask first.
    pub(super) fn require(&self, needed: Version, feature: &str) -> Result<()> {
        let (major, minor) = self.version()?;
        if (major, minor) >= needed {
            return Ok(());
        }
        let (name, (needed_major, needed_minor)) = (self.text(CL_PLATFORM_NAME)?, needed);
        Err(Error::unsupported(format!(
            "{feature} needs OpenCL {needed_major}.{needed_minor}, and {name} has {major}.{minor}"
        )))
    }

    /// Null if the platform has no such function.
    pub fn extension_function(&self, name: &CStr) -> Result<*mut c_void> {
        self.require((1, 2), "looking up an extension function")?;
        let find = self.api.clGetExtensionFunctionAddressForPlatform()?;
        // SAFETY: a valid platform that has the function, and a C string.
        Ok(unsafe { find(self.raw(), name.as_ptr()) })
    }

    pub fn unload_compiler(&self) -> Result<()> {
        self.require((1, 2), "unloading the compiler")?;
        let unload = self.api.clUnloadPlatformCompiler()?;
        // SAFETY: a valid platform that has the function.
        check(unsafe { unload(self.raw()) }, "clUnloadPlatformCompiler")
    }

    fn layer_switch(&self) -> Option<SetPassThrough> {
        *self.api.layer_switch.get_or_init(|| {
            let find = self.api.clGetExtensionFunctionAddress().ok()?;
            // SAFETY: a C string, to which only our layer answers, with a function of this type.
            unsafe {
                std::mem::transmute::<*mut c_void, Option<SetPassThrough>>(find(PASS_THROUGH_NAME.as_ptr()))
            }
        })
    }

    /// Whether calls go through an oclshim layer on their way to the driver.
    pub fn is_layered(&self) -> bool {
        self.layer_switch().is_some()
    }

    /// Runs `work` unseen by an oclshim layer below, which would otherwise wait
    /// for the lock that the caller holds, and store the program a second time.
    pub fn past_the_layer<T>(&self, work: impl FnOnce() -> T) -> T {
        struct Restore(SetPassThrough, cl_uint);
        impl Drop for Restore {
            fn drop(&mut self) {
                self.0(self.1);
            }
        }
        let _restore = self.layer_switch().map(|switch| Restore(switch, switch(1)));
        work()
    }
}

impl Info for Platform {
    fn info(&self, name: cl_uint) -> Result<Vec<u8>> {
        let get = self.api.clGetPlatformInfo()?;
        // SAFETY: a valid platform, and a buffer of the size that `size_then_data` says.
        size_then_data("clGetPlatformInfo", |size, value, needed| unsafe {
            get(self.raw(), name, size, value, needed)
        })
    }
}

#[derive(Clone, Copy)]
pub struct Device {
    pub(super) api: &'static Api,
    pub(super) address: usize,
}

impl PartialEq for Device {
    fn eq(&self, other: &Self) -> bool {
        self.address == other.address
    }
}

impl Device {
    /// # Safety
    /// `raw` is a device of `api`, and outlives the value and its copies.
    pub unsafe fn from_raw(api: &'static Api, raw: cl_device_id) -> Device {
        Device { api, address: raw as usize }
    }

    pub fn raw(&self) -> cl_device_id {
        self.address as cl_device_id
    }

    pub fn platform(&self) -> Result<Platform> {
        Ok(Platform { api: self.api, address: self.number(CL_DEVICE_PLATFORM)? as usize })
    }

    pub fn version(&self) -> Result<Version> {
        parse_version(&self.text(CL_DEVICE_VERSION)?)
    }

    /// Makes a sub-device last as long as the process, as other devices do anyway.
    pub fn keep_for_good(&self) -> Result<()> {
        if self.platform()?.version()? < (1, 2) {
            return Ok(());
        }
        let retain = self.api.clRetainDevice()?;
        // SAFETY: a valid device, on a platform that has the function.
        check(unsafe { retain(self.raw()) }, "clRetainDevice")
    }
}

impl Info for Device {
    fn info(&self, name: cl_uint) -> Result<Vec<u8>> {
        let get = self.api.clGetDeviceInfo()?;
        // SAFETY: a valid device, and a buffer of the size that `size_then_data` says.
        size_then_data("clGetDeviceInfo", |size, value, needed| unsafe {
            get(self.raw(), name, size, value, needed)
        })
    }
}

pub(super) fn raw_devices(devices: &[Device]) -> Vec<cl_device_id> {
    devices.iter().map(Device::raw).collect()
}

/// Reads "OpenCL <major>.<minor> <anything>".
fn parse_version(text: &str) -> Result<Version> {
    let parse = || {
        let mut numbers = text.strip_prefix("OpenCL ")?.split(|c: char| !c.is_ascii_digit());
        Some((numbers.next()?.parse().ok()?, numbers.next()?.parse().ok()?))
    };
    let malformed = || Error::new(CL_INVALID_VALUE, format!("the driver's version `{text}` is malformed"));
    parse().ok_or_else(malformed)
}
