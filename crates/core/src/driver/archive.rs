//! For a driver whose binary is an archive of a folder in its own cache.
//!
//! Such a driver unpacks a binary into the folder that the binary names, and keeps the files that are
//! there already, so two builds of one source would mix. It also exports whatever lies in that folder.
//! oclshim therefore *seals* each binary: it removes the files that it cannot vouch for, and names
//! the folder after the binary's contents.

use std::borrow::Cow;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::model::Launches;

/// What a load knows of a binary and of its device.
pub struct Loading<'a> {
    /// False for a raw binary that the application brings.
    pub was_stored_by_oclshim: bool,
    /// Answers a `clGetDeviceInfo` whose value is a number.
    pub device_number: &'a dyn Fn(u32) -> Option<u64>,
}

pub trait Archive: Sync {
    /// Keeps only the portable code, and the machine code for `launches`. `None` if the binary is incomplete.
    fn seal(&self, binary: &[u8], launches: &Launches) -> Option<Vec<u8>>;

    /// Gives a binary that can mix with no other build, and repairs the files that an earlier load of it left
    /// in the driver's cache. One that is sealed is usually not copied.
    fn prepare_load<'a>(&self, binary: &'a [u8], loading: &Loading) -> Cow<'a, [u8]>;

    /// The folder that a binary names, relative to the driver's cache.
    fn folder_of(&self, binary: &[u8]) -> Option<PathBuf>;

    /// Whether a binary has the path of the cache in which it was built. One from a worker has a neutral path.
    fn names_cache_dir(&self, binary: &[u8]) -> bool;

    /// The launches that a binary has machine code for.
    fn launches_in_binary(&self, binary: &[u8]) -> Launches;

    /// The launches that the driver has compiled in a program's folder. `None` if there is no such folder.
    fn launches_in_folder(&self, folder: &Path) -> Option<Launches>;

    /// A quick test that a program's folder has as many launches as `launches`. False proves nothing.
    fn has_no_other_launch(&self, folder: &Path, launches: &Launches) -> bool;

    /// Where this process's driver keeps its cache. `None` if the user has switched that off.
    fn cache_dir(&self) -> Option<PathBuf>;

    /// The folders of the programs in a cache, relative to it.
    fn folders_in(&self, cache_dir: &Path) -> Vec<PathBuf>;

    /// The variables that give a worker's driver this private cache.
    fn worker_variables(&self, cache_dir: &Path) -> Vec<(&'static str, OsString)>;

    /// Makes the next export compile `launches` and, if it can, nothing else. `folders` are those of the
    /// program, in a worker's private cache. Once `launches` has not been empty, that worker must export no more.
    fn prepare_export(&self, folders: &[PathBuf], kernels: &[&[u8]], launches: &Launches);

    /// The launches that the last export in a worker's `folder` has left to another, in a new process with the same
    /// cache.
    fn postponed_launches(&self, folder: &Path) -> Launches;

    /// For the superuser, whose `HOME` may be another user's. The process must have no other thread.
    fn move_cache_to_own_home(&self);
}
