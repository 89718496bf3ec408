//! clvk, which runs OpenCL on Vulkan. Its facts come from its source; it was never run.

use super::profile::{CAUTIOUS, Profile};

pub const PROFILE: Profile =
    Profile { name: "clvk", matches: |device| device.platform == "clvk", ..CAUTIOUS };
