//! AMD's ROCm driver.

use super::profile::{CAUTIOUS, LogFile, Profile};
use super::words::{below_temporary_folder, file_name, split_at_white_space};

pub const PROFILE: Profile = Profile {
    name: "AMD",
    matches: |device| device.platform.starts_with("AMD"),
    // Its parser reads past the end of the text.
    fatal_word: |flags| {
        split_at_white_space(flags).last().filter(|word| matches!(*word, b"-" | b"--")).map(Vec::from)
    },
    log_file: |path| {
        let header = below_temporary_folder(path, b"/comgr-", b"/include/").map(LogFile::Header);
        header.or((file_name(path) == b"CompileSource").then_some(LogFile::Source))
    },
    creating_kernels_compiles: false,
    binaries_gain_kernels: false,
    binaries_lose_argument_info: false,
    binaries_reorder_kernels: false,
    crashes_without_executable: true,
    may_return_early: false,
    rebuilds_under_live_kernels: true,
    compiles_only_unshared: true,
    ..CAUTIOUS
};
