//! PoCL, the Portable Computing Language. The files in pocl/ handle its binaries and its own cache.

mod binary;
mod cache;

use super::profile::{CAUTIOUS, LogFile, Profile};
use super::words::{below_temporary_folder, file_name, split_at_white_space};
use crate::model::is_library_option;

/// For a user who has no driver at all.
pub const INSTALL_ADVICE: &str = "install your GPU's OpenCL driver, or one for the CPU (on Debian or Ubuntu, `apt install pocl-opencl-icd`)";

pub const PROFILE: Profile = Profile {
    name: "PoCL",
    matches: |device| device.platform.starts_with("Portable Computing Language"),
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
