//! rusticl, Mesa's driver.

use std::path::PathBuf;

use once_cell::sync::Lazy;

use super::inputs::{HeaderSearch, MISSING_FOLDER_OPTION, SettingNames};
use super::own_cache::{FileOwner, OwnCache, PrivateCompile};
use super::profile::{CAUTIOUS, LogFile, ONLY_OWN_SETTINGS, Profile};
use super::words::stray_word;
use crate::os::{environment, paths};

pub const PROFILE: Profile = Profile {
    name: "rusticl",
    matches: |device| device.platform.starts_with("rusticl"),
    settings: SettingNames {
        change_code: "RUSTICL_* CLC_* LP_* GALLIVM_* NIR_* AMD_DEBUG* INTEL_DEBUG* ACO_DEBUG* MESA_SPIRV_* \
            GALLIUM_OVERRIDE_CPU_CAPS* GALLIUM_NOSSE*",
        leave_code_alone: "RUSTICL_ENABLE LP_NUM_THREADS DRI_PRIME MESA_LOADER_DRIVER_OVERRIDE",
        ..ONLY_OWN_SETTINGS
    },
    headers: HeaderSearch {
        builtin_dir: None,
        path_variables: &[],
        implicit_header: Some("opencl-c-base.h"),
        ..CAUTIOUS.headers
    },
    // Mesa's cache reads no header. It is not used for a build that has an `-I`.
    own_cache_option: |step, inputs| {
        let mut words = step.flags().text().unwrap_or_default().split(|byte| *byte == b' ');
        let names_folder = step.flags().has("-I") && words.any(|word| word.starts_with(b"-I"));
        (inputs.headers.is_some() && step.source().is_some() && !names_folder)
            .then(|| MISSING_FOLDER_OPTION.into())
    },
    may_predefine_any_macro: false,
    // Its binaries are SPIR-V.
    compiles_for_host_cpu: false,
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

/// Other releases and devices lay out their caches differently, or would run that launch.
pub const MESA_22_ON_CPU: Profile = Profile {
    matches: |device| (MESA_22.matches)(device) && device.device.starts_with("llvmpipe"),
    own_cache: Some(&SHADER_CACHE),
    ..MESA_22
};

/// Its binary is SPIR-V. Mesa's cache gets one file as a kernel is created, and its machine code at its first launch.
static SHADER_CACHE: OwnCache = OwnCache {
    dir: || CACHE_DIR.clone(),
    depth: 1,
    owner: FileOwner::Unnamed(PrivateCompile {
        dir_variable: DIR_VARIABLE,
        // llvmpipe multiplies them in 32 bits, and finds no work-group to run.
        empty_launch: [1 << 16, 1 << 16],
        is_needed: |file| !file.get(1..).is_some_and(|maker| maker.starts_with(b"rusticl\0")),
    }),
};

const DIR_VARIABLE: &str = "MESA_SHADER_CACHE_DIR";

static CACHE_DIR: Lazy<Option<PathBuf>> = Lazy::new(|| {
    let variable = environment::drivers_variable;
    let is_set = |name: &&str| {
        variable(name).is_some_and(|value| {
            !["0", "n", "no", "f", "false"].iter().any(|no| value.eq_ignore_ascii_case(no))
        })
    };
    let is_off = [
        "MESA_SHADER_CACHE_DISABLE",
        "MESA_GLSL_CACHE_DISABLE",
        "MESA_DISK_CACHE_SINGLE_FILE",
        "MESA_DISK_CACHE_DATABASE",
    ]
    .iter()
    .any(is_set);
    let named = [DIR_VARIABLE, "MESA_GLSL_CACHE_DIR", "XDG_CACHE_HOME"].into_iter().find_map(variable);
    let parent = named.map(PathBuf::from).or_else(|| Some(paths::home()?.join(".cache")))?;
    paths::absolute(parent.join("mesa_shader_cache")).filter(|_| !is_off)
});

/// It ends a word at every double quote, and at spaces outside them.
fn split_flags(flags: &[u8]) -> Vec<Vec<u8>> {
    let mut in_quotes = false;
    let ends_word = |byte: &u8| {
        in_quotes ^= *byte == b'"';
        *byte == b'"' || (*byte == b' ' && !in_quotes)
    };
    flags.split(ends_word).map(<[u8]>::to_vec).collect()
}
