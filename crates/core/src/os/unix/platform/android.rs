//! Android. It is compiled, and has never been run.

use std::fs;
use std::path::{Path, PathBuf};

use etcetera::BaseStrategy;

use rustix::process::geteuid;

/// There is no standard loader: each maker ships OpenCL under a name of its own.
/// An app may open only bare names, and a shell's program may need the whole path.
pub const LOADERS: &[&str] = &[
    "libOpenCL.so",
    "libGLES_mali.so",
    "libmali.so",
    "libPVROCL.so",
    "libOpenCL-pixel.so",
    "libOpenCL-car.so",
    if cfg!(target_pointer_width = "64") { "/vendor/lib64/libOpenCL.so" } else { "/vendor/lib/libOpenCL.so" },
];
pub const LOADER_REMEDY: &str = "name it in a <uses-native-library> of the app's manifest, or in OCLSHIM_LOADER; \
                                 some devices have no OpenCL";

/// An app has no home, but a folder that the system empties when it needs room. A shell may have a home.
pub fn user_cache_dir() -> Option<PathBuf> {
    app_cache_dir().or_else(|| Some(etcetera::base_strategy::Xdg::new().ok()?.cache_dir()))
}

/// What `Context.getCacheDir` gives, without Java. An app's process is named `package` or `package:service`.
fn app_cache_dir() -> Option<PathBuf> {
    const IDS_PER_PERSON: u32 = 100_000;
    let name = fs::read_to_string("/proc/self/cmdline").ok()?;
    let package = name.split(['\0', ':']).next().filter(|name| !name.contains('/'))?;
    let dir = Path::new("/data/user")
        .join((geteuid().as_raw() / IDS_PER_PERSON).to_string())
        .join(package)
        .join("cache");
    dir.is_dir().then_some(dir)
}

/// The system decides an app's share, and kills a process for some of the calls that Linux allows.
pub fn lower_priority(_niceness: i32) {}
