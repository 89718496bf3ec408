//! OpenCV's conventions: the flags that it appends, its prefix, and its 3.x program format.

use memchr::memmem;

use crate::constants::*;
use crate::driver::process;
use crate::error::Result;
use crate::flags::Flags;
use crate::identity::Identity;
use crate::source::Kind;

/// The `OCLSHIM_OPENCV_VENDOR_*` that OpenCV takes the device to be from.
pub fn vendor(device: &Identity) -> u32 {
    match device.vendor.as_str() {
        "Advanced Micro Devices, Inc." | "AMD" => OCLSHIM_OPENCV_VENDOR_AMD,
        "Intel(R) Corporation" | "Intel" => OCLSHIM_OPENCV_VENDOR_INTEL,
        _ if device.device.contains("Iris") => OCLSHIM_OPENCV_VENDOR_INTEL,
        "NVIDIA Corporation" => OCLSHIM_OPENCV_VENDOR_NVIDIA,
        _ => OCLSHIM_OPENCV_VENDOR_OTHER,
    }
}

/// `flags` with what OpenCV would append for this source on this device.
pub fn extend_flags(mut flags: Flags, kind: Kind, device: &Identity) -> Result<Flags> {
    if kind != Kind::Text {
        return Ok(flags);
    }
    match vendor(device) {
        OCLSHIM_OPENCV_VENDOR_AMD => flags = flags.and(b"-D AMD_DEVICE")?,
        OCLSHIM_OPENCV_VENDOR_INTEL => flags = flags.and(b"-D INTEL_DEVICE")?,
        _ => {}
    }
    let extra = process::variable("OPENCV_OPENCL_BUILD_EXTRA_OPTIONS").unwrap_or_default();
    flags.and(extra.as_encoded_bytes())
}

pub fn prefix(device: &Identity, flags: &Flags) -> Vec<u8> {
    let width = match device.address_bits {
        0 | 64 => String::new(),
        bits => format!("{bits}-bit--"),
    };
    let name = format!("{width}{}--{}--{}", device.vendor, device.device, device.driver_version);
    let plain = |byte: u8| if byte.is_ascii_alphanumeric() || byte == b'-' { byte } else { b'_' };
    let name: Vec<u8> = name.bytes().map(plain).collect();
    [b"opencl=", &name[..], b"\nbuildflags=", flags.canonical()].concat()
}

/// What `cv::ocl::Program::write` gave in OpenCV 3. It has no checksum.
pub struct LegacyProgram<'a> {
    pub device: &'a [u8],
    pub driver_version: &'a [u8],
    pub flags: &'a [u8],
    pub binary: &'a [u8],
}

impl LegacyProgram<'_> {
    pub fn parse(bytes: &[u8]) -> Option<LegacyProgram<'_>> {
        let mut rest = bytes;
        let mut field = |label: &[u8]| {
            let line = rest.strip_prefix(label)?;
            let end = memmem::find(line, b"\n")?;
            rest = &line[end + 1..];
            Some(&line[..end])
        };
        let (device, driver_version, flags) = (field(b"name=")?, field(b"driver=")?, field(b"buildflags=")?);
        (!rest.is_empty()).then_some(LegacyProgram { device, driver_version, flags, binary: rest })
    }
}
