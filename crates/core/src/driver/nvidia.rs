//! NVIDIA's driver.

use super::profile::{CAUTIOUS, Profile};

pub const PROFILE: Profile = Profile {
    name: "NVIDIA",
    matches: |device| device.platform.starts_with("NVIDIA"),
    creating_kernels_compiles: false,
    binaries_gain_kernels: false,
    binaries_lose_argument_info: false,
    binaries_reorder_kernels: false,
    may_return_early: false,
    compiles_under_live_kernels: true,
    ..CAUTIOUS
};
