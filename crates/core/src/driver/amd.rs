//! AMD's ROCm driver.

use super::inputs::{CompilerFiles, HeaderSearch, SettingNames, temporary_dir};
use super::profile::{CAUTIOUS, LogFile, ONLY_OWN_SETTINGS, Profile};
use super::words::{below_temporary_folder, file_name, split_at_white_space};

pub const PROFILE: Profile = Profile {
    name: "AMD",
    matches: |device| device.platform.starts_with("AMD"),
    settings: SettingNames {
        change_code: "AMD_OCL_* AMD_COMGR_* AMD_GPU_FORCE_* HSA_OVERRIDE_* HSA_XNACK* GPU_ENABLE_* GPU_FORCE_* \
            GPU_IMAGE_* GPU_MAX_WORKGROUP_* GPU_MIPMAP* GPU_WAVE* OCL_STUB_PROGRAMS* LLVM_PATH* ROCM_PATH*",
        leave_code_alone: "GPU_DEVICE_ORDINAL ROCR_VISIBLE_DEVICES HIP_VISIBLE_DEVICES",
        add_flags: "AMD_COMGR_DRIVER_OPTIONS_APPEND AMD_OCL_BUILD_OPTIONS AMD_OCL_BUILD_OPTIONS_APPEND",
        replace_code: "AMD_OCL_SUBST_OBJFILE",
        ..ONLY_OWN_SETTINGS
    },
    headers: HeaderSearch {
        builtin_dir: None,
        source_dirs: |variable| vec![(temporary_dir(variable), 2)],
        ..CAUTIOUS.headers
    },
    compiler_files: CompilerFiles {
        opened: &["libamd_comgr.so.1", "libamd_comgr.so.2", "libamd_comgr.so.3"],
        ..CAUTIOUS.compiler_files
    },
    may_predefine_any_macro: false,
    harmless_options: "-Wb,* -Wh,* -legacy* -frontend=* -m32* -m64* -mno-* -mcumode* -mwavefrontsize64* \
        -mimage-support* -mfast-fma* -msmall-global-objects* -falias* -fbin-* -fper-pointer-uav* -fc99-inline* \
        -fsc-* -sc-xnack-iommu* -scras=* -scopt=* -unroll-* -limit-vector-registers=* -limit-scalar-registers=* \
        -fuse-native* -fmad-enable* -ffma-enable* -fdisable-avx* -fdiv2fmul=* -kcache-disable* -wgs=* \
        -code-object-version=* -set-vector-registers=* -set-scalar-registers=* -set-lds=* -force-wave-size-32* \
        -force-wgp-mode*",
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
