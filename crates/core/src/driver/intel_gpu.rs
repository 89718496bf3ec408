//! Intel's driver for GPUs, which is also called NEO.

use super::profile::{CAUTIOUS, LogFile, Profile};
use super::words::{is_number, split_at_white_space};

pub const PROFILE: Profile = Profile {
    name: "Intel GPU",
    matches: |device| {
        device.platform.starts_with("Intel")
            && (device.platform.contains("Graphics") || device.device_version.contains("NEO"))
    },
    fatal_word: language_other_than_spir,
    log_file: |path| is_number(path).then_some(LogFile::Source),
    creating_kernels_compiles: false,
    binaries_gain_kernels: false,
    binaries_lose_argument_info: false,
    binaries_reorder_kernels: false,
    may_return_early: false,
    ..CAUTIOUS
};

fn language_other_than_spir(flags: &[u8]) -> Option<Vec<u8>> {
    let mut words = split_at_white_space(flags);
    while let Some(word) = words.next() {
        if word == b"-x" && words.next() != Some(b"spir") {
            return Some(word.into());
        }
    }
    None
}
