//! PoCL, the Portable Computing Language. The files in pocl/ handle its binaries and its own cache.

mod binary;
mod cache;

use std::path::PathBuf;

use super::inputs::{Environment, HeaderSearch, SettingNames};
use super::profile::{CAUTIOUS, LogFile, ONLY_OWN_SETTINGS, Profile};
use super::words::{below_temporary_folder, file_name, split_at_white_space};
use crate::model::is_library_option;

/// For a user who has no driver at all.
pub const INSTALL_ADVICE: &str = "install your GPU's OpenCL driver, or one for the CPU (on Debian or Ubuntu, `apt install pocl-opencl-icd`)";

pub const PROFILE: Profile = Profile {
    name: "PoCL",
    matches: |device| device.platform.starts_with("Portable Computing Language"),
    settings: SettingNames {
        change_code: "POCL_*",
        leave_code_alone: "POCL_AFFINITY POCL_BINARY_SPECIALIZE_WG POCL_CACHE_DIR POCL_CPU_MAX_CU_COUNT POCL_DEBUG \
            POCL_DEVICES POCL_KERNEL_CACHE POCL_MAX_PTHREAD_COUNT POCL_MEMORY_LIMIT",
        add_flags: "POCL_EXTRA_BUILD_FLAGS",
        ..ONLY_OWN_SETTINGS
    },
    headers: HeaderSearch {
        system_dirs: &[],
        builtin_dir: None,
        path_variables: &[],
        source_dirs,
        ..CAUTIOUS.headers
    },
    may_predefine_any_macro: false,
    builtin_prefix: "_cl_",
    reported_flags: |recipe, injected| {
        let words = [recipe.flags().text().unwrap_or_default(), injected].into_iter();
        let shown = words.flat_map(split_at_white_space).filter(|word| !is_library_option(word));
        shown.collect::<Vec<_>>().join(&b' ')
    },
    log_file: |path| {
        let is_source = file_name(path).starts_with(b"tempfile") && path.ends_with(b".cl");
        let header = below_temporary_folder(path, b"/tempdir_", b"/").map(LogFile::Header);
        header.or(is_source.then_some(LogFile::Source))
    },
    ignores_folders_with_spaces: true,
    makes_header_paths_absolute: false,
    export_compiles: true,
    export_spoils_variables: true,
    creating_kernels_compiles: false,
    binaries_gain_kernels: false,
    archive: Some(&cache::Cache),
    binaries_lose_argument_info: false,
    load_flags_decide_argument_info: true,
    binaries_reorder_kernels: false,
    may_return_early: false,
    has_one_build_state: true,
    ..CAUTIOUS
};

pub const BEFORE_4: Profile = Profile {
    matches: |device| {
        let major = device.driver_version.split('.').next().and_then(|major| major.parse::<u32>().ok());
        (PROFILE.matches)(device) && major.is_some_and(|major| major < 4)
    },
    lists_only_built_binaries: true,
    ..PROFILE
};

/// It writes the source into its cache, and headers from memory up to two levels below that.
fn source_dirs(variable: Environment) -> Vec<(PathBuf, usize)> {
    let dir = |name| variable(name).map(PathBuf::from);
    let is_on = variable("POCL_KERNEL_CACHE").is_none_or(|value| value.as_encoded_bytes().starts_with(b"1"));
    let caches =
        || dir("XDG_CACHE_HOME").or_else(|| Some(dir("HOME")?.join(".cache"))).unwrap_or("/tmp".into());
    let cache = dir("POCL_CACHE_DIR")
        .unwrap_or_else(|| caches().join(if is_on { "pocl/kcache" } else { "pocl/uncached" }));
    (0..=2).map(|levels| (cache.clone(), levels)).collect()
}
