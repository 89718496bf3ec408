//! Where this system keeps the real loader and the layer.

use std::ffi::{CStr, OsStr, OsString, c_char, c_void};
use std::iter::once;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

pub const LOADER: &str = if cfg!(target_os = "macos") {
    "/System/Library/Frameworks/OpenCL.framework/OpenCL"
} else if cfg!(target_os = "android") {
    "libOpenCL.so"
} else {
    "libOpenCL.so.1"
};

/// The library's file name when installed, and in a build folder.
const LIBRARIES: [&str; 2] = if cfg!(target_os = "macos") {
    ["liboclshim.1.dylib", "liboclshim.dylib"]
} else if cfg!(target_os = "android") {
    // An APK holds only names that end in `.so`. The linker finds such a library there by its bare name.
    ["liboclshim.so", "liboclshim.so.1"]
} else {
    ["liboclshim.so.1", "liboclshim.so"]
};

/// Empty counts as unset, and a set-user-ID program sees none.
pub fn variable(name: &str) -> Option<OsString> {
    #[cfg(target_os = "linux")]
    // SAFETY: getauxval only reads what the kernel passed at start-up.
    let is_privileged = unsafe { libc::getauxval(libc::AT_SECURE) } != 0;
    #[cfg(not(target_os = "linux"))]
    // SAFETY: these take no arguments, and cannot fail.
    let is_privileged = unsafe { (libc::getuid(), libc::getgid()) != (libc::geteuid(), libc::getegid()) };
    std::env::var_os(name).filter(|value| !value.is_empty() && !is_privileged)
}

/// The paths at which to look for liboclshim, best first.
pub fn layers() -> impl Iterator<Item = OsString> {
    // SAFETY: dladdr fills the struct, whose name is null or a C string.
    let own = unsafe {
        let mut found: libc::Dl_info = std::mem::zeroed();
        libc::dladdr(variable as *const c_void, &mut found);
        path(found.dli_fname).canonicalize().ok()
    };
    // A wheel cannot hold links, so its `lib/oclshim` has copies of the forwarder, one folder below the library.
    let folder = own
        .as_deref()
        .and_then(Path::parent)
        .filter(|folder| folder.ends_with("oclshim"))
        .map(Path::to_owned);
    let beside = own.into_iter().chain(folder).flat_map(|own| LIBRARIES.map(|name| own.with_file_name(name)));
    beside.map(OsString::from).chain(once(LIBRARIES[0].into()))
}

/// The paths at which to look for the real loader, best first. Some may be missing, or be forwarders.
pub fn loaders() -> impl Iterator<Item = OsString> {
    #[cfg(target_env = "gnu")]
    return glibc::loaded_loaders()
        .chain(once(LOADER.into()))
        .chain(std::iter::once_with(glibc::hidden_loaders).flatten())
        .map(OsString::from);
    #[cfg(not(target_env = "gnu"))]
    return once(LOADER.into());
}

/// # Safety
/// `name` is null or a C string.
unsafe fn path(name: *const c_char) -> PathBuf {
    if name.is_null() {
        PathBuf::new()
    } else {
        // SAFETY: by the contract above.
        bytes_path(unsafe { CStr::from_ptr(name) }.to_bytes()).into()
    }
}

fn bytes_path(bytes: &[u8]) -> &Path {
    OsStr::from_bytes(bytes).as_ref()
}

#[cfg(target_env = "gnu")]
mod glibc {
    use std::ffi::{CString, c_int, c_uint};

    use super::*;

    /// The application's own loader, which it may have bundled under another name.
    pub fn loaded_loaders() -> impl Iterator<Item = PathBuf> {
        let is_loader = |name: &OsStr| {
            name.as_bytes().starts_with(b"libOpenCL.") || name.as_bytes().starts_with(b"libOpenCL-")
        };
        loaded_files().into_iter().filter(move |file| file.file_name().is_some_and(is_loader))
    }

    /// The dynamic linker stops searching when it finds the forwarder under the loader's name. This continues that
    /// search: the user's and the application's folders, then ld.so.cache, then the system's folders.
    pub fn hidden_loaders() -> Vec<PathBuf> {
        // The C library names no folders of its own, so its search path ends with the system's.
        let mut system = search_path("libc.so.6".as_ref());
        let chosen = variable("LD_LIBRARY_PATH").unwrap_or_default();
        system.retain(|folder| {
            ["/lib", "/usr/lib"]
                .iter()
                .any(|start| folder.as_os_str().as_bytes().starts_with(start.as_bytes()))
                && !std::env::split_paths(&chosen).any(|own| own == *folder)
        });
        let mut folders = Vec::new();
        for folder in loaded_files().iter().flat_map(|file| search_path(file)) {
            if !folders.contains(&folder) && !system.contains(&folder) {
                folders.push(folder);
            }
        }
        let in_each = |folders: Vec<PathBuf>| folders.into_iter().map(|folder| folder.join(LOADER));
        in_each(folders).chain(listed_in_cache().unwrap_or_default()).chain(in_each(system)).collect()
    }

    /// In the order of loading. The executable's name is empty.
    fn loaded_files() -> Vec<PathBuf> {
        unsafe extern "C" fn add(file: *mut libc::dl_phdr_info, _: usize, files: *mut c_void) -> c_int {
            // SAFETY: the C library's record, and the vector below.
            unsafe { (*files.cast::<Vec<PathBuf>>()).push(path((*file).dlpi_name)) };
            0
        }
        let mut files: Vec<PathBuf> = Vec::new();
        // SAFETY: the callback takes its data for this vector.
        unsafe { libc::dl_iterate_phdr(Some(add), (&raw mut files).cast()) };
        files
    }

    /// The folders in which a loaded file's libraries are looked for.
    fn search_path(file: &Path) -> Vec<PathBuf> {
        #[repr(C)]
        struct SearchFolder(*const c_char, c_uint);
        #[repr(C)]
        #[derive(Clone, Copy, Default)]
        struct Head {
            size: usize,
            count: c_uint,
        }
        let name = CString::new(file.as_os_str().as_bytes()).unwrap_or_default();
        // SAFETY: dlinfo(3)'s protocol: a buffer of the size that it asks for, holding a head and then the folders.
        unsafe {
            let handle = libc::dlopen(name.as_ptr(), libc::RTLD_LAZY | libc::RTLD_NOLOAD);
            if handle.is_null() {
                return Vec::new();
            }
            let mut heads = [Head::default(); 2];
            libc::dlinfo(handle, libc::RTLD_DI_SERINFOSIZE, heads.as_mut_ptr().cast());
            let mut buffer = vec![heads[0]; heads[0].size / size_of::<Head>() + 1];
            let is_filled = heads[0].size > 0
                && libc::dlinfo(handle, libc::RTLD_DI_SERINFO, buffer.as_mut_ptr().cast()) == 0;
            libc::dlclose(handle);
            let count = if is_filled { heads[0].count as usize } else { 0 };
            let folders = std::slice::from_raw_parts(buffer.as_ptr().add(1).cast::<SearchFolder>(), count);
            folders.iter().map(|folder| path(folder.0)).collect()
        }
    }

    /// Reads ld.so.cache: a 48-byte header, then 24 bytes for each library, with the offsets of its name and path.
    fn listed_in_cache() -> Option<Vec<PathBuf>> {
        const MAGIC: &[u8] = b"glibc-ld.so.cache1.1";
        let file = std::fs::read("/etc/ld.so.cache").ok()?;
        let cache = &file[file.windows(MAGIC.len()).position(|bytes| bytes == MAGIC)?..];
        let number = |at: usize| Some(u32::from_ne_bytes(*cache.get(at..)?.first_chunk()?) as usize);
        let text = |at: usize| Some(CStr::from_bytes_until_nul(cache.get(number(at)?..)?).ok()?.to_bytes());
        let entries = (48..cache.len()).step_by(24).take(number(MAGIC.len())?);
        let loaders = entries.filter(|entry| text(entry + 4) == Some(LOADER.as_bytes()));
        loaders.map(|entry| Some(bytes_path(text(entry + 8)?).into())).collect()
    }
}
