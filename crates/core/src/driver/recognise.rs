//! Finds a device's profile.

use super::profile::{CAUTIOUS, Profile};
use super::{amd, clvk, intel_cpu, intel_gpu, nvidia, oclgrind, pocl, rusticl};
use crate::model::Identity;

/// The first that matches a device is its profile.
pub static KNOWN: &[&Profile] = &[
    &pocl::BEFORE_4,
    &pocl::PROFILE,
    &rusticl::MESA_22_ON_CPU,
    &rusticl::MESA_22,
    &rusticl::PROFILE,
    &oclgrind::PROFILE,
    &intel_gpu::PROFILE,
    &intel_cpu::PROFILE,
    &nvidia::PROFILE,
    &amd::PROFILE,
    &clvk::PROFILE,
];

/// The known ones, and then the cautious one.
pub fn all_profiles() -> impl Iterator<Item = &'static Profile> {
    KNOWN.iter().copied().chain([&CAUTIOUS])
}

pub fn profile_of(device: &Identity) -> &'static Profile {
    KNOWN.iter().find(|profile| (profile.matches)(device)).unwrap_or(&&CAUTIOUS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_neo_device_is_a_gpu_whatever_its_platform_is_called() {
        let name_of = |platform: &str, device_version: &str| {
            let (platform, device_version) = (platform.into(), device_version.into());
            profile_of(&Identity { platform, device_version, ..Identity::default() }).name
        };
        assert_eq!(name_of("Intel(R) OpenCL", "OpenCL 2.1 NEO "), "Intel GPU");
        assert_eq!(name_of("Intel(R) OpenCL HD Graphics", "OpenCL 3.0"), "Intel GPU");
        assert_eq!(name_of("Intel(R) OpenCL", "OpenCL 3.0 (Build 0)"), "Intel CPU");
        assert_eq!(name_of("ARM Platform", "OpenCL 3.0"), CAUTIOUS.name);
    }
}
