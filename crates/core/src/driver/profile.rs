//! The facts that differ between drivers, and what is assumed of a driver that is not known.

use super::archive::Archive;
use super::inputs::{CompilerFiles, HeaderSearch, OwnCacheOption, SettingNames};
use super::own_cache::OwnCache;
use crate::model::{Identity, Recipe};

/// What a path in a build log stands for, where the driver made it up.
pub enum LogFile<'a> {
    Source,
    /// A header that was given in memory, under this name.
    Header(&'a [u8]),
}

/// To export a program is to ask the driver for its binary.
#[derive(Clone, Copy)]
pub struct Profile {
    pub name: &'static str,
    pub matches: fn(&Identity) -> bool,

    // What a build depends on.
    pub settings: SettingNames,
    pub headers: HeaderSearch,
    pub compiler_files: CompilerFiles,
    pub own_cache_option: OwnCacheOption,
    /// Its headers have not been read, so it may predefine macros under names that belong to programs.
    pub may_predefine_any_macro: bool,
    /// It renames built-in functions with macros such as `#define step _cl_step`. This is what it puts before them.
    pub builtin_prefix: &'static str,
    /// On a CPU, its binaries depend on the processor's features.
    pub compiles_for_host_cpu: bool,
    /// Extensions, each with the `clGetDeviceInfo` queries that it adds for a GPU's generation.
    pub generation_queries: &'static [(&'static str, &'static [u32])],

    // Flags and logs.
    /// Its own options that use no file, unless their value looks like a file's name. A list for `is_listed`.
    pub harmless_options: &'static str,
    /// Its options whose value is a list of settings, which may span several words.
    pub list_options: &'static str,
    /// Finds a word in the flags that the driver would crash on.
    pub fatal_word: fn(flags: &[u8]) -> Option<Vec<u8>>,
    /// What `CL_PROGRAM_BUILD_OPTIONS` gives, where the driver's variables add `injected` to the flags.
    pub reported_flags: fn(&Recipe, injected: &[u8]) -> Vec<u8>,
    pub log_file: fn(path: &[u8]) -> Option<LogFile<'_>>,
    /// It accepts an `-I` folder with a space in its path, and may then not search it.
    pub ignores_folders_with_spaces: bool,
    /// `__FILE__` in a header may hold the working directory.
    pub makes_header_paths_absolute: bool,

    // Exporting.
    /// Exporting an executable compiles its kernels, used or not, which is slow and may crash.
    pub export_compiles: bool,
    /// After an export, the program's variables never get their initial values.
    pub export_spoils_variables: bool,
    /// `clCreateKernel` may compile, and so may crash on a kernel that the application never uses.
    pub creating_kernels_compiles: bool,
    /// An export may hold the machine code of the kernels that were created before it.
    pub binaries_gain_kernels: bool,
    /// Set if its binaries are archives of folders in its own cache.
    pub archive: Option<&'static dyn Archive>,
    /// Set if the machine code for a binary can be carried from its own cache to another.
    pub own_cache: Option<&'static OwnCache>,

    // Programs that are made from binaries.
    /// Whether it is known to abort, rather than fail, when it is given these bytes as a binary.
    pub aborts_on_binary: fn(&[u8]) -> bool,
    /// It is a debugger, whose reports quote the source that a binary has lost.
    pub reports_need_source: bool,
    pub binaries_lose_argument_info: bool,
    /// Whether a kernel has argument info depends only on the flags that its binary was loaded with.
    pub load_flags_decide_argument_info: bool,
    pub binaries_lose_attributes: bool,
    /// `CL_PROGRAM_BUILD_OPTIONS` is empty.
    pub binaries_lose_flags: bool,
    pub binaries_reorder_kernels: bool,
    /// A link has no argument names if its parts were made from binaries.
    pub objects_lose_argument_info: bool,
    /// For a kernel that has argument info, `clGetKernelArgInfo` fails only with `CL_INVALID_VALUE`.
    pub always_has_argument_info: bool,
    /// It reports success for a binary that has not been built.
    pub calls_binaries_built: bool,
    /// It crashes if it is asked for the kernels of an object, a library or a binary that is not built.
    pub crashes_without_executable: bool,

    // Building again, and building for some devices.
    /// A build with a callback may return before it has ended.
    pub may_return_early: bool,
    /// A program whose build has failed fails every later build too, with the old log.
    pub failures_are_final: bool,
    /// A program that is built again lists the kernels of both builds.
    pub rebuilds_add_kernels: bool,
    /// It builds a program again while its kernels exist, which the specification forbids.
    pub rebuilds_under_live_kernels: bool,
    pub compiles_under_live_kernels: bool,
    /// It refuses to compile a program that has a second reference.
    pub compiles_only_unshared: bool,
    /// A build for some devices discards what the others had, and all devices report its status and options.
    pub has_one_build_state: bool,
    /// After a build for some devices, `CL_PROGRAM_BINARIES` has no place for the others.
    pub lists_only_built_binaries: bool,
}

/// Assumes each fault that can be guarded against without knowing the driver.
pub const CAUTIOUS: Profile = Profile {
    name: "unknown",
    matches: |_| true,

    settings: SettingNames {
        change_code: "CLOVER_* GPU_*",
        leave_code_alone: "",
        add_flags: "CLOVER_EXTRA_BUILD_OPTIONS CLOVER_EXTRA_COMPILE_OPTIONS",
        replace_code: "",
        prefixes: &[],
        include_other_drivers: true,
        debug_keys_switch: None,
        files: &[],
        other_file: || None,
    },
    headers: HeaderSearch {
        system_dirs: &["/usr/local/include", "/usr/include"],
        builtin_dir: Some("include"),
        path_variables: &["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"],
        source_dirs: |_| Vec::new(),
        implicit_header: None,
    },
    compiler_files: CompilerFiles {
        linked: "libLLVM* libclang* liblld* libopencl-clang* libclspv*",
        opened: &[],
        commands: |_, _| Vec::new(),
    },
    own_cache_option: |_, _| None,
    may_predefine_any_macro: true,
    builtin_prefix: "",
    compiles_for_host_cpu: true,
    generation_queries: &[
        // The IP version. "Intel(R) Graphics" names several families.
        ("cl_intel_device_attribute_query", &[0x4250]),
        // The compute capability.
        ("cl_nv_device_attribute_query", &[0x4000, 0x4001]),
    ],

    // Qualcomm's and Arm's.
    harmless_options: "-qcom-* -fkernel-vectorizer* -fkernel-unroller* -fregister-allocation=*",
    list_options: "",
    fatal_word: |_| None,
    reported_flags: |recipe, _| recipe.flags().text().unwrap_or_default().into(),
    log_file: |path| matches!(path, b"input.cl" | b"<kernel>").then_some(LogFile::Source),
    ignores_folders_with_spaces: false,
    makes_header_paths_absolute: true,

    export_compiles: false,
    export_spoils_variables: false,
    creating_kernels_compiles: true,
    binaries_gain_kernels: true,
    archive: None,
    own_cache: None,

    aborts_on_binary: |_| false,
    reports_need_source: false,
    binaries_lose_argument_info: true,
    load_flags_decide_argument_info: false,
    binaries_lose_attributes: true,
    binaries_lose_flags: false,
    binaries_reorder_kernels: true,
    objects_lose_argument_info: false,
    always_has_argument_info: false,
    calls_binaries_built: false,
    crashes_without_executable: false,

    may_return_early: true,
    failures_are_final: false,
    rebuilds_add_kernels: false,
    rebuilds_under_live_kernels: false,
    compiles_under_live_kernels: false,
    compiles_only_unshared: false,
    has_one_build_state: false,
    lists_only_built_binaries: false,
};

/// The start for a driver whose own variables are known.
pub const ONLY_OWN_SETTINGS: SettingNames =
    SettingNames { change_code: "", add_flags: "", include_other_drivers: false, ..CAUTIOUS.settings };
