//! clvk, which runs OpenCL on Vulkan. Its facts come from its source; it was never run.

use std::path::{Path, PathBuf};

use super::inputs::{
    CompilerFiles, HeaderSearch, Setting, SettingNames, all_assignments, read_settings_file, temporary_dir,
};
use super::profile::{CAUTIOUS, Profile};
use crate::base::is_listed;
use crate::os::{environment, files, paths};

pub const PROFILE: Profile = Profile {
    name: "clvk",
    matches: |device| device.platform == "clvk",
    // It runs on any Vulkan driver, so other drivers' variables count too.
    settings: SettingNames {
        change_code: "CLVK_*",
        leave_code_alone: "VK_DRIVER_FILES VK_ICD_FILENAMES",
        add_flags: "CLVK_CLSPV_OPTIONS clspv_options",
        files: &["./clvk.conf", "/etc/clvk.conf", "/usr/local/etc/clvk.conf"],
        other_file: || {
            let path = environment::drivers_variable("CLVK_CONFIG_FILE")?;
            Some(("named/clvk.conf".into(), read_settings_file(path.as_ref())?))
        },
        ..CAUTIOUS.settings
    },
    headers: HeaderSearch { source_dirs: |variable| vec![(temporary_dir(variable), 1)], ..CAUTIOUS.headers },
    compiler_files: CompilerFiles { commands: find_clspv, ..CAUTIOUS.compiler_files },
    ..CAUTIOUS
};

/// The compilers that its settings name, or else any that is beside it or on `PATH`.
fn find_clspv(settings: &[Setting], driver: &Path) -> Vec<PathBuf> {
    let named = all_assignments(settings).filter(|(name, _)| is_listed("CLVK_CLSPV_PATH clspv_path", name));
    let mut names: Vec<PathBuf> = named.map(|(_, path)| paths::from_bytes(path).into()).collect();
    if names.is_empty() {
        names = vec![driver.with_file_name("clspv"), "clspv".into()];
    }
    let path = environment::drivers_variable("PATH").unwrap_or_default();
    let locate = |name: PathBuf| match name.components().count() {
        1 => paths::split_list(&path).map(|dir| dir.join(&name)).find(|file| files::is_file(file)),
        _ => Some(name),
    };
    names.into_iter().filter_map(locate).collect()
}
