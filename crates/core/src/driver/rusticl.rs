//! rusticl, Mesa's driver.

use super::profile::{CAUTIOUS, LogFile, Profile};
use super::words::stray_word;

pub const PROFILE: Profile = Profile {
    name: "rusticl",
    matches: |device| device.platform.starts_with("rusticl"),
    fatal_word: |flags| stray_word(split_flags(flags), &[]),
    // A link reports none.
    reported_flags: |recipe, _| recipe.source().and(recipe.flags().text()).unwrap_or_default().into(),
    log_file: |path| {
        path.strip_prefix(b"/tmp/openclon12/").map(LogFile::Header).or((CAUTIOUS.log_file)(path))
    },
    makes_header_paths_absolute: false,
    binaries_gain_kernels: false,
    binaries_lose_argument_info: false,
    binaries_lose_attributes: false,
    binaries_lose_flags: true,
    rebuilds_add_kernels: true,
    ..CAUTIOUS
};

pub const MESA_22: Profile = Profile {
    matches: |device| (PROFILE.matches)(device) && device.driver_version.starts_with("22."),
    // It asserts that a binary has a version, a length, a type, and that much SPIR-V.
    aborts_on_binary: |binary| {
        let payload = binary.len().wrapping_sub(12) as u32;
        !binary.starts_with([1u32.to_ne_bytes(), payload.to_ne_bytes()].as_flattened())
    },
    ..PROFILE
};

/// It ends a word at every double quote, and at spaces outside them.
fn split_flags(flags: &[u8]) -> Vec<Vec<u8>> {
    let mut in_quotes = false;
    let ends_word = |byte: &u8| {
        in_quotes ^= *byte == b'"';
        *byte == b'"' || (*byte == b' ' && !in_quotes)
    };
    flags.split(ends_word).map(<[u8]>::to_vec).collect()
}
