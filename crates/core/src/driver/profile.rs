//! The facts that differ between drivers, and what is assumed of a driver that is not known.

use super::archive::Archive;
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

    // Flags and logs.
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
