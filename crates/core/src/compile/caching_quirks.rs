//! What makes a driver's binaries, or its own cache, unsafe to rely on. docs/drivers.md has the observations.

use crate::model::Family;

/// Where drivers keep their own caches.
pub(crate) const DRIVER_CACHE_VARIABLES: &[&str] =
    &["XDG_CACHE_HOME", "POCL_CACHE_DIR", "CUDA_CACHE_PATH", "MESA_SHADER_CACHE_DIR"];

impl Family {
    /// Whether asking for an executable's binary compiles every kernel in it, used or not, which may crash.
    pub(crate) fn export_compiles(self) -> bool {
        self == Family::Pocl
    }

    /// Whether a program whose binary has been asked for never gets the first values of its variables.
    pub(crate) fn export_spoils_variables(self) -> bool {
        self == Family::Pocl
    }

    /// Whether exporting and loading write files, which ends a process that may not write so much.
    pub(crate) fn binaries_pass_through_files(self) -> bool {
        self == Family::Pocl
    }

    /// Whether it is a debugger, whose reports quote the source that a binary has lost.
    pub(crate) fn reports_need_source(self) -> bool {
        self == Family::Oclgrind
    }

    /// Whether `__FILE__` in a header may hold the working directory.
    pub(crate) fn makes_header_paths_absolute(self) -> bool {
        !matches!(self, Family::Pocl | Family::Rusticl | Family::Oclgrind)
    }
}
