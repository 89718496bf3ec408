//! `oclshim_device`.

use std::ffi::{c_char, c_void};

use cl_sys::*;
use oclshim_core::base::{Result, Status};
use oclshim_core::model::{Identity, opencv};
use oclshim_core::opencl::platform::{has_extension, tidy_extensions};
use oclshim_core::opencl::{Device, Info, loader, selector};

use super::enums::Constant;
use super::guard::{Buffer, produce, produce_pair};
use super::handles::{HandleKind, Permanent};
use super::platform::oclshim_platform;
use super::{ClDevice, arguments};

static DEVICES: Permanent<Device> = Permanent::new(HandleKind::Device);

/// An OpenCL device. It lasts as long as the process, even a sub-device, and needs no release.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oclshim_device {
    pub id: u64,
}

impl oclshim_device {
    fn of(device: Device) -> Result<Self> {
        if !DEVICES.contains(&device) {
            device.keep_for_good()?;
        }
        Ok(oclshim_device { id: DEVICES.intern(device) })
    }

    pub(super) fn all(devices: Vec<Device>) -> Result<Vec<Self>> {
        devices.into_iter().map(oclshim_device::of).collect()
    }

    fn get(self) -> Result<Device> {
        DEVICES.get(self.id)
    }

    pub(super) fn optional(self) -> Result<Option<Device>> {
        (self.id != 0).then(|| self.get()).transpose()
    }

    /// # Safety
    /// As for [`arguments::array`].
    #[inline]
    pub(super) unsafe fn list(devices: *const Self, count: usize) -> Result<Vec<Device>> {
        if count == 0 {
            return Ok(Vec::new());
        }
        // SAFETY: by the contract above.
        unsafe { arguments::array(devices, count, "devices") }?.iter().map(|device| device.get()).collect()
    }
}

/// Gives the device that matches `<platform>:<type>:<name or index>`, such as "NVIDIA:GPU:0" or
/// ":CPU:". Any part may be empty; "" is the first GPU, else any device. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_device_select(
    selector: *const c_char,
    device: *mut oclshim_device,
) -> Status {
    // SAFETY: the caller's string and output.
    unsafe {
        produce(device, || {
            oclshim_device::of(selector::select(&String::from_utf8_lossy(arguments::name(
                selector,
                "the selector",
            )?))?)
        })
    }
}

/// Gives the handle of a valid `cl_device_id`. Your own reference stays yours. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_device_adopt(native: *mut ClDevice, device: *mut oclshim_device) -> Status {
    // SAFETY: the caller's output, and its device, which `of` retains for good.
    unsafe {
        produce(device, || {
            let native = arguments::non_null(native, "the cl_device_id")?;
            oclshim_device::of(Device::from_raw(loader::api()?, native))
        })
    }
}

/// Gives the `cl_device_id`, which you do not release. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_device_native(device: oclshim_device, native: *mut *mut ClDevice) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(native, || Ok(device.get()?.raw().cast())) }
}

/// 1 if both are the same device, else 0. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_device_equal(a: oclshim_device, b: oclshim_device) -> i32 {
    (a.id == b.id).into()
}

/// Gives its platform. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_device_platform(
    device: oclshim_device,
    platform: *mut oclshim_platform,
) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(platform, || Ok(oclshim_platform::of(device.get()?.platform()?))) }
}

/// Gives its `OCLSHIM_DEVICE_TYPE_*` bits. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_device_type(device: oclshim_device, types: *mut u64) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(types, || device.get()?.number(CL_DEVICE_TYPE)) }
}

/// Copies out its name. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_device_name(
    device: oclshim_device,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| device.get()?.text(CL_DEVICE_NAME))
}

/// Copies out its vendor. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_device_vendor(
    device: oclshim_device,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| device.get()?.text(CL_DEVICE_VENDOR))
}

/// Gives its vendor as OpenCV classifies it, an `OCLSHIM_OPENCV_VENDOR_*`. That decides what
/// `OCLSHIM_PROGRAM_OPENCV_FLAGS` appends. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_device_opencv_vendor(device: oclshim_device, vendor: *mut u32) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(vendor, || Ok(opencv::vendor(&Identity::of(device.get()?)?).to_c())) }
}

/// Copies out its driver's version. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_device_driver_version(
    device: oclshim_device,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| device.get()?.text(CL_DRIVER_VERSION))
}

/// Copies out its language version, such as "OpenCL C 1.2". Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_device_opencl_c_version(
    device: oclshim_device,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| device.get()?.text(CL_DEVICE_OPENCL_C_VERSION))
}

/// Copies out its version, such as "OpenCL 3.0 CUDA". Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_device_version(
    device: oclshim_device,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| device.get()?.text(CL_DEVICE_VERSION))
}

/// Gives the numbers in the device's OpenCL version. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_device_version_numbers(
    device: oclshim_device,
    major: *mut u32,
    minor: *mut u32,
) -> Status {
    // SAFETY: the caller's outputs.
    unsafe { produce_pair(major, minor, || device.get()?.version()) }
}

/// Copies out the names of its extensions, one space apart. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_device_extensions(
    device: oclshim_device,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| Ok(tidy_extensions(&device.get()?.text(CL_DEVICE_EXTENSIONS)?)))
}

/// Gives 1 if `name` is the whole name of one of its extensions, else 0. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_device_supports_extension(
    device: oclshim_device,
    name: *const c_char,
    supported: *mut i32,
) -> Status {
    // SAFETY: the caller's string and output.
    unsafe {
        produce(supported, || {
            let extensions = device.get()?.text(CL_DEVICE_EXTENSIONS)?;
            Ok(has_extension(&extensions, arguments::name(name, "the extension's name")?).into())
        })
    }
}

/// Copies out the bytes that `clGetDeviceInfo` gives for `query`. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_device_info(
    device: oclshim_device,
    query: u32,
    buffer: *mut c_void,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::bytes(buffer, capacity, needed) }.fill(|| device.get()?.info(query))
}
