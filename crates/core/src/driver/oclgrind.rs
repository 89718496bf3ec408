//! Oclgrind, a simulator and debugger.

use super::inputs::{CompilerFiles, HeaderSearch, SettingNames};
use super::profile::{CAUTIOUS, LogFile, ONLY_OWN_SETTINGS, Profile};
use super::words::stray_word;
use crate::model::without_quotes;

pub const PROFILE: Profile = Profile {
    name: "Oclgrind",
    matches: |device| device.platform.starts_with("Oclgrind"),
    settings: SettingNames {
        change_code: "OCLGRIND_*",
        leave_code_alone: "OCLGRIND_NUM_THREADS",
        add_flags: "OCLGRIND_BUILD_OPTIONS",
        ..ONLY_OWN_SETTINGS
    },
    headers: HeaderSearch { system_dirs: &[], path_variables: &[], ..CAUTIOUS.headers },
    compiler_files: CompilerFiles { linked: "liboclgrind* libLLVM* libclang*", ..CAUTIOUS.compiler_files },
    may_predefine_any_macro: false,
    compiles_for_host_cpu: false,
    fatal_word: |flags| stray_word(split_flags(flags), &[b"-U"]),
    log_file: |path| path.strip_prefix(b"/remapped/").map(LogFile::Header).or((CAUTIOUS.log_file)(path)),
    makes_header_paths_absolute: false,
    creating_kernels_compiles: false,
    binaries_gain_kernels: false,
    reports_need_source: true,
    binaries_lose_argument_info: false,
    binaries_reorder_kernels: false,
    may_return_early: false,
    rebuilds_under_live_kernels: true,
    compiles_under_live_kernels: true,
    ..CAUTIOUS
};

/// It drops double quotes, and lets a backslash hide a space and nothing else.
fn split_flags(flags: &[u8]) -> Vec<Vec<u8>> {
    let (mut in_quotes, mut previous) = (false, 0);
    let ends_word = |byte: &u8| {
        in_quotes ^= *byte == b'"';
        let escaped = std::mem::replace(&mut previous, *byte) == b'\\';
        *byte == b' ' && !in_quotes && !escaped
    };
    flags.split(ends_word).map(without_quotes).collect()
}
