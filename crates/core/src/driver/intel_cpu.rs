//! Intel's runtime for CPUs.

use super::profile::{CAUTIOUS, LogFile, Profile};
use super::words::is_number;

pub const PROFILE: Profile = Profile {
    name: "Intel CPU",
    matches: |device| device.platform.starts_with("Intel"),
    log_file: |path| is_number(path).then_some(LogFile::Source),
    creating_kernels_compiles: false,
    binaries_gain_kernels: false,
    binaries_reorder_kernels: false,
    objects_lose_argument_info: true,
    always_has_argument_info: true,
    calls_binaries_built: true,
    crashes_without_executable: true,
    failures_are_final: true,
    ..CAUTIOUS
};
