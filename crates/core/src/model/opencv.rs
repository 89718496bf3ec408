//! OpenCV's conventions: the flags that it appends, and its prefix.

use super::{Flags, Identity, Kind, Role, Source};
use crate::base::Result;
use crate::os::environment;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Vendor {
    Other,
    Amd,
    Intel,
    Nvidia,
}

/// Whom OpenCV takes the device to be from.
pub fn vendor(device: &Identity) -> Vendor {
    match device.vendor.as_str() {
        "Advanced Micro Devices, Inc." | "AMD" => Vendor::Amd,
        "Intel(R) Corporation" | "Intel" | "Intel Inc." => Vendor::Intel,
        _ if device.device.contains("Iris") => Vendor::Intel,
        "NVIDIA Corporation" => Vendor::Nvidia,
        _ => Vendor::Other,
    }
}

/// The macros that OpenCV may define, at most one for each device.
pub const VENDOR_MACROS: [&str; 2] = ["AMD_DEVICE", "INTEL_DEVICE"];

/// The macro that OpenCV defines for this device's vendor.
pub fn vendor_macro(device: &Identity) -> Option<&'static str> {
    match vendor(device) {
        Vendor::Amd => Some(VENDOR_MACROS[0]),
        Vendor::Intel => Some(VENDOR_MACROS[1]),
        Vendor::Nvidia | Vendor::Other => None,
    }
}

const EXTRA_FLAGS_VARIABLE: &str = "OPENCV_OPENCL_BUILD_EXTRA_OPTIONS";

/// `flags` with what OpenCV would append for this source, on a device with this `vendor_macro`.
pub fn extend_flags(flags: Flags, kind: Kind, vendor_macro: Option<&str>) -> Result<Flags> {
    if kind != Kind::Text {
        return Ok(flags);
    }
    let define = vendor_macro.map_or(String::new(), |name| format!("-D {name}"));
    flags
        .and(define.as_bytes())?
        .and(environment::variable(EXTRA_FLAGS_VARIABLE).unwrap_or_default().as_encoded_bytes())
}

/// `flags` without the macro of any vendor.
pub(crate) fn without_vendor_macros(flags: &[u8]) -> Result<Flags> {
    let flags = Flags::parse(flags)?;
    let is_vendors =
        |role: &Role| VENDOR_MACROS.iter().any(|name| *role == Role::Macro(name.as_bytes().into()));
    let kept = flags.items().iter().filter(|item| !is_vendors(&item.role));
    let kept = Vec::from_iter(kept.map(|item| &item.written[..]));
    if kept.len() == flags.items().len() { Ok(flags.clone()) } else { Flags::parse(&kept.join(&b' ')) }
}

/// Whether all that OpenCV would append is a macro that this source never names.
pub(crate) fn ignores_additions(source: Option<&Source>, device: &Identity) -> bool {
    let is_named =
        |(source, name): (&Source, &str)| memchr::memmem::find(source.bytes(), name.as_bytes()).is_some();
    environment::variable(EXTRA_FLAGS_VARIABLE).is_none()
        && !source.zip(vendor_macro(device)).is_some_and(is_named)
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
