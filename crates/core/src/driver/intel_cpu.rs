//! Intel's runtime for CPUs.

use std::path::PathBuf;

use once_cell::sync::Lazy;

use super::inputs::{HeaderSearch, Setting, SettingNames, assignments, read_settings_file};
use super::profile::{CAUTIOUS, LogFile, ONLY_OWN_SETTINGS, Profile};
use super::words::is_number;
use crate::base::is_listed;
use crate::os::{files, library};

pub const PROFILE: Profile = Profile {
    name: "Intel CPU",
    matches: |device| device.platform.starts_with("Intel"),
    settings: SettingNames {
        change_code: "CL_CONFIG_* VOLCANO_* OPENCL_PROGRAM_COMPILE_OPTIONS* DISABLE_INFER_AS* OCLBACKEND_PLUGINS* \
            IGC_* NEO_* NEOReadDebugKeys* Override* Inject*",
        add_flags: "OPENCL_PROGRAM_COMPILE_OPTIONS",
        replace_code: "CL_CONFIG_REPLACE_IR_* OCLBACKEND_PLUGINS",
        files: &["./cl.cfg"],
        other_file: edits_to_installed_settings,
        ..ONLY_OWN_SETTINGS
    },
    headers: HeaderSearch { path_variables: &[], ..CAUTIOUS.headers },
    may_predefine_any_macro: false,
    log_file: |path| is_number(path).then_some(LogFile::Source),
    creating_kernels_compiles: false,
    binaries_gain_kernels: false,
    binaries_reorder_kernels: false,
    objects_lose_argument_info: true,
    always_has_argument_info: true,
    calls_binaries_built: true,
    crashes_without_executable: true,
    failures_are_final: true,
    ..CAUTIOUS
};

/// What the cl.cfg that is installed with it says, until someone edits it.
const INSTALLED_SETTINGS: &str = "CL_CONFIG_CPU_STREAMING_ALWAYS=False CL_CONFIG_CPU_TARGET_ARCH=auto \
    CL_CONFIG_DUMP_BIN=False CL_CONFIG_DUMP_DISASSEMBLY=False CL_CONFIG_USE_FAST_RELAXED_MATH=False \
    CL_CONFIG_USE_ITT_API=False CL_CONFIG_USE_TRAPPING=False CL_CONFIG_USE_VECTORIZER=True \
    CL_CONFIG_USE_VTUNE=False CL_CONFIG_TBB_*";

/// Only the edits count, because the file also has paths that differ between machines.
fn edits_to_installed_settings() -> Option<Setting> {
    // The runtime follows links to its library.
    static FILE: Lazy<Option<PathBuf>> = Lazy::new(|| {
        Some(files::real_path(library::loaded_files("libintelocl.so").first()?)?.with_file_name("cl.cfg"))
    });
    let text = read_settings_file(FILE.as_ref()?)?;
    let lines = assignments(&text).map(|(name, value)| [name, b"=", value].concat());
    let edits = lines.filter(|line| !is_listed(INSTALLED_SETTINGS, line));
    let edits: Vec<u8> = edits.flat_map(|line| line.into_iter().chain(*b"\n")).collect();
    (!edits.is_empty()).then(|| ("installed/cl.cfg".into(), edits))
}
