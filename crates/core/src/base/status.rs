//! Status codes, their names and their meanings. cbindgen reads this file.

use std::collections::BTreeMap;
use std::ffi::{CStr, CString};

use parking_lot::Mutex;

/// 0 for success, OpenCL's negative codes unchanged, or a positive `OCLSHIM_ERROR_*`.
pub type Status = i32;

/// The call succeeded.
pub const OCLSHIM_OK: Status = 0;
/// An argument is NULL, out of range or inconsistent with another.
pub const OCLSHIM_ERROR_INVALID_ARGUMENT: Status = 1;
/// The handle is none, released, forged or of another kind.
pub const OCLSHIM_ERROR_INVALID_HANDLE: Status = 2;
/// The output buffer is too small for the value.
pub const OCLSHIM_ERROR_BUFFER_TOO_SMALL: Status = 3;
/// The input is larger than a stated limit.
pub const OCLSHIM_ERROR_LIMIT_EXCEEDED: Status = 4;
/// No OpenCL loader is installed.
pub const OCLSHIM_ERROR_NO_LOADER: Status = 5;
/// The platform, the device or this release lacks the feature.
pub const OCLSHIM_ERROR_UNSUPPORTED: Status = 6;
/// The build flags are malformed, or would crash this driver.
pub const OCLSHIM_ERROR_INVALID_FLAGS: Status = 7;
/// The source is not of the kind that it was given as.
pub const OCLSHIM_ERROR_INVALID_SOURCE: Status = 8;
/// A file could not be read or written.
pub const OCLSHIM_ERROR_IO: Status = 9;
/// The stored data is cut short, altered or not ours.
pub const OCLSHIM_ERROR_DAMAGED: Status = 10;
/// The stored data was written by a newer release of oclshim.
pub const OCLSHIM_ERROR_NEWER_FORMAT: Status = 11;
/// The stored program was built with other flags.
pub const OCLSHIM_ERROR_FLAGS_MISMATCH: Status = 12;
/// The stored program was built for another device.
pub const OCLSHIM_ERROR_DEVICE_MISMATCH: Status = 13;
/// The stored program was built by another driver or driver version.
pub const OCLSHIM_ERROR_DRIVER_MISMATCH: Status = 14;
/// The program may be shared, or was stored without its source, so it cannot be built again.
pub const OCLSHIM_ERROR_NOT_REBUILDABLE: Status = 15;
/// The thing asked for does not exist.
pub const OCLSHIM_ERROR_NOT_FOUND: Status = 16;
/// A setting or an environment variable is malformed or unusable.
pub const OCLSHIM_ERROR_INVALID_SETTING: Status = 17;
/// OpenCL was started before this process was forked, and cannot be used in it.
pub const OCLSHIM_ERROR_FORKED: Status = 18;
/// The compiler did not finish in the time allowed.
pub const OCLSHIM_ERROR_TIMEOUT: Status = 19;
/// The caller cancelled the work.
pub const OCLSHIM_ERROR_CANCELLED: Status = 20;
/// The compiler crashed in a worker process.
pub const OCLSHIM_ERROR_COMPILER_CRASHED: Status = 21;
/// oclshim met a fault of its own; please report it.
pub const OCLSHIM_ERROR_INTERNAL: Status = 22;

#[rustfmt::skip]
const MEANINGS: &[(Status, &CStr, &CStr)] = &[
    (0, c"CL_SUCCESS", c"The call succeeded."),
    (-1, c"CL_DEVICE_NOT_FOUND", c"No device matches the request."),
    (-2, c"CL_DEVICE_NOT_AVAILABLE", c"The device exists but cannot be used now."),
    (-3, c"CL_COMPILER_NOT_AVAILABLE", c"The device has no compiler, and takes only binaries."),
    (-4, c"CL_MEM_OBJECT_ALLOCATION_FAILURE", c"The device has no memory left for a buffer or an image."),
    (-5, c"CL_OUT_OF_RESOURCES", c"The device ran out of resources."),
    (-6, c"CL_OUT_OF_HOST_MEMORY", c"The driver ran out of host memory."),
    (-7, c"CL_PROFILING_INFO_NOT_AVAILABLE", c"The event has no timings: profiling is off or it has not finished."),
    (-8, c"CL_MEM_COPY_OVERLAP", c"The source and the destination of a copy overlap."),
    (-9, c"CL_IMAGE_FORMAT_MISMATCH", c"The two images have different formats."),
    (-10, c"CL_IMAGE_FORMAT_NOT_SUPPORTED", c"The device does not support this image format."),
    (-11, c"CL_BUILD_PROGRAM_FAILURE", c"The program did not build; its log says why."),
    (-12, c"CL_MAP_FAILURE", c"The region could not be mapped into host memory."),
    (-13, c"CL_MISALIGNED_SUB_BUFFER_OFFSET", c"The sub-buffer's offset breaks the device's alignment."),
    (-14, c"CL_EXEC_STATUS_ERROR_FOR_EVENTS_IN_WAIT_LIST", c"An event that was waited for has failed."),
    (-15, c"CL_COMPILE_PROGRAM_FAILURE", c"The program did not compile; its log says why."),
    (-16, c"CL_LINKER_NOT_AVAILABLE", c"The device has no linker."),
    (-17, c"CL_LINK_PROGRAM_FAILURE", c"The programs did not link."),
    (-18, c"CL_DEVICE_PARTITION_FAILED", c"The device could not be divided that way."),
    (-19, c"CL_KERNEL_ARG_INFO_NOT_AVAILABLE", c"The kernel carries no information on its arguments."),
    (-30, c"CL_INVALID_VALUE", c"An argument has a value that the driver does not accept."),
    (-31, c"CL_INVALID_DEVICE_TYPE", c"The device type is not a valid one."),
    (-32, c"CL_INVALID_PLATFORM", c"The platform is not valid."),
    (-33, c"CL_INVALID_DEVICE", c"The device is not valid, or does not belong to this context or program."),
    (-34, c"CL_INVALID_CONTEXT", c"The context is not valid, or the objects belong to different contexts."),
    (-35, c"CL_INVALID_QUEUE_PROPERTIES", c"The device does not support these queue properties."),
    (-36, c"CL_INVALID_COMMAND_QUEUE", c"The command queue is not valid."),
    (-37, c"CL_INVALID_HOST_PTR", c"The host pointer does not agree with the memory flags."),
    (-38, c"CL_INVALID_MEM_OBJECT", c"The buffer, image or pipe is not valid."),
    (-39, c"CL_INVALID_IMAGE_FORMAT_DESCRIPTOR", c"The image format is missing or malformed."),
    (-40, c"CL_INVALID_IMAGE_SIZE", c"The device does not support images of this size."),
    (-41, c"CL_INVALID_SAMPLER", c"The sampler is not valid."),
    (-42, c"CL_INVALID_BINARY", c"The binary is not a program for this device."),
    (-43, c"CL_INVALID_BUILD_OPTIONS", c"The driver does not accept these build flags."),
    (-44, c"CL_INVALID_PROGRAM", c"The program is not valid, or is in the wrong state for this call."),
    (-45, c"CL_INVALID_PROGRAM_EXECUTABLE", c"The program has not been built successfully."),
    (-46, c"CL_INVALID_KERNEL_NAME", c"The program has no kernel of that name."),
    (-47, c"CL_INVALID_KERNEL_DEFINITION", c"The kernel's signature differs between devices."),
    (-48, c"CL_INVALID_KERNEL", c"The kernel is not valid."),
    (-49, c"CL_INVALID_ARG_INDEX", c"The kernel has no argument at that index."),
    (-50, c"CL_INVALID_ARG_VALUE", c"The value does not suit the kernel argument."),
    (-51, c"CL_INVALID_ARG_SIZE", c"The size does not match the kernel argument's type."),
    (-52, c"CL_INVALID_KERNEL_ARGS", c"Some of the kernel's arguments have not been set."),
    (-53, c"CL_INVALID_WORK_DIMENSION", c"The device does not support that number of work dimensions."),
    (-54, c"CL_INVALID_WORK_GROUP_SIZE", c"The work-group size does not suit the kernel, the device or the global size."),
    (-55, c"CL_INVALID_WORK_ITEM_SIZE", c"The work-group is too large in one dimension."),
    (-56, c"CL_INVALID_GLOBAL_OFFSET", c"The global offset is out of range."),
    (-57, c"CL_INVALID_EVENT_WAIT_LIST", c"The wait list disagrees with its length, or holds an invalid event."),
    (-58, c"CL_INVALID_EVENT", c"The event is not valid."),
    (-59, c"CL_INVALID_OPERATION", c"The operation is not allowed in this state or on this device."),
    (-60, c"CL_INVALID_GL_OBJECT", c"The OpenGL object is not valid or has no storage."),
    (-61, c"CL_INVALID_BUFFER_SIZE", c"The buffer's size is zero or more than the device allows."),
    (-62, c"CL_INVALID_MIP_LEVEL", c"The mipmap level is out of range."),
    (-63, c"CL_INVALID_GLOBAL_WORK_SIZE", c"The global work size is missing or out of range."),
    (-64, c"CL_INVALID_PROPERTY", c"A property is unknown, repeated or has a bad value."),
    (-65, c"CL_INVALID_IMAGE_DESCRIPTOR", c"The image description is missing or malformed."),
    (-66, c"CL_INVALID_COMPILER_OPTIONS", c"The driver does not accept these compile flags."),
    (-67, c"CL_INVALID_LINKER_OPTIONS", c"The driver does not accept these link flags."),
    (-68, c"CL_INVALID_DEVICE_PARTITION_COUNT", c"The partition asks for more than the device has."),
    (-69, c"CL_INVALID_PIPE_SIZE", c"The pipe's packet size or count is out of range."),
    (-70, c"CL_INVALID_DEVICE_QUEUE", c"The device-side queue is not valid."),
    (-71, c"CL_INVALID_SPEC_ID", c"The program has no specialization constant with that number."),
    (-72, c"CL_MAX_SIZE_RESTRICTION_EXCEEDED", c"The argument is larger than the kernel declares that it can be."),
    (-1000, c"CL_INVALID_GL_SHAREGROUP_REFERENCE_KHR", c"The OpenGL context or share group is not valid."),
    (-1001, c"CL_PLATFORM_NOT_FOUND_KHR", c"The OpenCL loader found no driver."),
    (-1002, c"CL_INVALID_D3D10_DEVICE_KHR", c"The Direct3D 10 device cannot be shared with these devices."),
    (-1003, c"CL_INVALID_D3D10_RESOURCE_KHR", c"The Direct3D 10 resource cannot be shared."),
    (-1004, c"CL_D3D10_RESOURCE_ALREADY_ACQUIRED_KHR", c"The Direct3D 10 resource is already acquired."),
    (-1005, c"CL_D3D10_RESOURCE_NOT_ACQUIRED_KHR", c"The Direct3D 10 resource has not been acquired."),
    (-1006, c"CL_INVALID_D3D11_DEVICE_KHR", c"The Direct3D 11 device cannot be shared with these devices."),
    (-1007, c"CL_INVALID_D3D11_RESOURCE_KHR", c"The Direct3D 11 resource cannot be shared."),
    (-1008, c"CL_D3D11_RESOURCE_ALREADY_ACQUIRED_KHR", c"The Direct3D 11 resource is already acquired."),
    (-1009, c"CL_D3D11_RESOURCE_NOT_ACQUIRED_KHR", c"The Direct3D 11 resource has not been acquired."),
    (-1010, c"CL_INVALID_DX9_MEDIA_ADAPTER_KHR", c"The media adapter cannot be shared with these devices."),
    (-1011, c"CL_INVALID_DX9_MEDIA_SURFACE_KHR", c"The media surface cannot be shared."),
    (-1012, c"CL_DX9_MEDIA_SURFACE_ALREADY_ACQUIRED_KHR", c"The media surface is already acquired."),
    (-1013, c"CL_DX9_MEDIA_SURFACE_NOT_ACQUIRED_KHR", c"The media surface has not been acquired."),
    (-1057, c"CL_DEVICE_PARTITION_FAILED_EXT", c"The device could not be divided that way."),
    (-1058, c"CL_INVALID_PARTITION_COUNT_EXT", c"The partition asks for more than the device has."),
    (-1059, c"CL_INVALID_PARTITION_NAME_EXT", c"The partition names a compute unit that does not exist."),
    (-1092, c"CL_EGL_RESOURCE_NOT_ACQUIRED_KHR", c"The EGL resource has not been acquired."),
    (-1093, c"CL_INVALID_EGL_OBJECT_KHR", c"The EGL object is not valid."),
    (-1094, c"CL_INVALID_ACCELERATOR_INTEL", c"The accelerator is not valid."),
    (-1095, c"CL_INVALID_ACCELERATOR_TYPE_INTEL", c"The accelerator type is not a valid one."),
    (-1096, c"CL_INVALID_ACCELERATOR_DESCRIPTOR_INTEL", c"The accelerator's description is malformed."),
    (-1097, c"CL_ACCELERATOR_TYPE_NOT_SUPPORTED_INTEL", c"No device here has that type of accelerator."),
    (-1098, c"CL_INVALID_VA_API_MEDIA_ADAPTER_INTEL", c"The VA-API display cannot be shared with these devices."),
    (-1099, c"CL_INVALID_VA_API_MEDIA_SURFACE_INTEL", c"The VA-API surface cannot be shared."),
    (-1100, c"CL_VA_API_MEDIA_SURFACE_ALREADY_ACQUIRED_INTEL", c"The VA-API surface is already acquired."),
    (-1101, c"CL_VA_API_MEDIA_SURFACE_NOT_ACQUIRED_INTEL", c"The VA-API surface has not been acquired."),
    (-1108, c"CL_COMMAND_TERMINATED_ITSELF_WITH_FAILURE_ARM", c"The kernel ended itself and reported failure."),
    (-1121, c"CL_CONTEXT_TERMINATED_KHR", c"The context has been terminated."),
    (-1138, c"CL_INVALID_COMMAND_BUFFER_KHR", c"The command buffer is not valid."),
    (-1139, c"CL_INVALID_SYNC_POINT_WAIT_LIST_KHR", c"The list of synchronization points is not valid."),
    (-1140, c"CL_INCOMPATIBLE_COMMAND_QUEUE_KHR", c"The queue does not suit the command buffer."),
    (-1141, c"CL_INVALID_MUTABLE_COMMAND_KHR", c"The mutable command is not valid."),
    (-1142, c"CL_INVALID_SEMAPHORE_KHR", c"The semaphore is not valid."),
    (-9999, c"NVIDIA_KERNEL_FAULT", c"NVIDIA's driver gives this code, which is not OpenCL's, most often after a kernel has read or written outside a buffer."),
    (OCLSHIM_ERROR_INVALID_ARGUMENT, c"OCLSHIM_ERROR_INVALID_ARGUMENT", c"An argument is NULL, out of range or inconsistent with another."),
    (OCLSHIM_ERROR_INVALID_HANDLE, c"OCLSHIM_ERROR_INVALID_HANDLE", c"The handle is none, released, forged or of another kind."),
    (OCLSHIM_ERROR_BUFFER_TOO_SMALL, c"OCLSHIM_ERROR_BUFFER_TOO_SMALL", c"The output buffer is too small for the value."),
    (OCLSHIM_ERROR_LIMIT_EXCEEDED, c"OCLSHIM_ERROR_LIMIT_EXCEEDED", c"The input is larger than a stated limit."),
    (OCLSHIM_ERROR_NO_LOADER, c"OCLSHIM_ERROR_NO_LOADER", c"No OpenCL loader is installed."),
    (OCLSHIM_ERROR_UNSUPPORTED, c"OCLSHIM_ERROR_UNSUPPORTED", c"The platform, the device or this release lacks the feature."),
    (OCLSHIM_ERROR_INVALID_FLAGS, c"OCLSHIM_ERROR_INVALID_FLAGS", c"The build flags are malformed, or would crash this driver."),
    (OCLSHIM_ERROR_INVALID_SOURCE, c"OCLSHIM_ERROR_INVALID_SOURCE", c"The source is not of the kind that it was given as."),
    (OCLSHIM_ERROR_IO, c"OCLSHIM_ERROR_IO", c"A file could not be read or written."),
    (OCLSHIM_ERROR_DAMAGED, c"OCLSHIM_ERROR_DAMAGED", c"The stored data is cut short, altered or not ours."),
    (OCLSHIM_ERROR_NEWER_FORMAT, c"OCLSHIM_ERROR_NEWER_FORMAT", c"The stored data was written by a newer release of oclshim."),
    (OCLSHIM_ERROR_FLAGS_MISMATCH, c"OCLSHIM_ERROR_FLAGS_MISMATCH", c"The stored program was built with other flags."),
    (OCLSHIM_ERROR_DEVICE_MISMATCH, c"OCLSHIM_ERROR_DEVICE_MISMATCH", c"The stored program was built for another device."),
    (OCLSHIM_ERROR_DRIVER_MISMATCH, c"OCLSHIM_ERROR_DRIVER_MISMATCH", c"The stored program was built by another driver or driver version."),
    (OCLSHIM_ERROR_NOT_REBUILDABLE, c"OCLSHIM_ERROR_NOT_REBUILDABLE", c"The program may be shared, or was stored without its source, so it cannot be built again."),
    (OCLSHIM_ERROR_NOT_FOUND, c"OCLSHIM_ERROR_NOT_FOUND", c"The thing asked for does not exist."),
    (OCLSHIM_ERROR_INVALID_SETTING, c"OCLSHIM_ERROR_INVALID_SETTING", c"A setting or an environment variable is malformed or unusable."),
    (OCLSHIM_ERROR_FORKED, c"OCLSHIM_ERROR_FORKED", c"OpenCL was started before this process was forked, and cannot be used in it."),
    (OCLSHIM_ERROR_TIMEOUT, c"OCLSHIM_ERROR_TIMEOUT", c"The compiler did not finish in the time allowed."),
    (OCLSHIM_ERROR_CANCELLED, c"OCLSHIM_ERROR_CANCELLED", c"The caller cancelled the work."),
    (OCLSHIM_ERROR_COMPILER_CRASHED, c"OCLSHIM_ERROR_COMPILER_CRASHED", c"The compiler crashed in a worker process."),
    (OCLSHIM_ERROR_INTERNAL, c"OCLSHIM_ERROR_INTERNAL", c"oclshim met a fault of its own; please report it."),
];

/// The status's name, and a sentence that explains it. Both keep an unknown code's number.
pub fn meaning(status: Status) -> (&'static CStr, &'static CStr) {
    if let Some(&(_, name, sentence)) = MEANINGS.iter().find(|known| known.0 == status) {
        return (name, sentence);
    }
    // Never freed, and made once for each code: callers hold these pointers as they would literals.
    static UNKNOWN: Mutex<BTreeMap<Status, (&CStr, &CStr)>> = Mutex::new(BTreeMap::new());
    let keep = |text: String| &*Box::leak(CString::new(text).unwrap_or_default().into());
    *UNKNOWN.lock().entry(status).or_insert_with(|| {
        (
            keep(format!("UNKNOWN_STATUS({status})")),
            keep(format!("Status {status} is not defined by OpenCL or by oclshim.")),
        )
    })
}

/// The status with this name, in any letter case, with or without its prefix and its vendor's suffix.
pub fn named(name: &str) -> Option<Status> {
    let name = name.to_ascii_uppercase().replace([' ', '-'], "_");
    let matches = |known: &CStr| {
        let Some((prefix, suffix)) = known.to_str().ok().and_then(|known| known.split_once(&name)) else {
            return false;
        };
        ["", "CL_", "OCLSHIM_", "OCLSHIM_ERROR_"].contains(&prefix)
            && ["", "_KHR", "_EXT", "_INTEL", "_ARM"].contains(&suffix)
    };
    match name.as_str() {
        "OK" | "OCLSHIM_OK" => Some(OCLSHIM_OK),
        _ => MEANINGS.iter().find(|known| matches(known.1)).map(|known| known.0),
    }
}
