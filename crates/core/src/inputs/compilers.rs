//! The identity of compilers that can be upgraded while their driver's version stays.

use std::path::PathBuf;

use once_cell::sync::OnceCell;

use super::drivers::{Driver, DriverSettings};
use crate::format::Writer;
use crate::os::{environment, files, library, paths};

/// The starts of the names of libraries that a compiler links to, and that shape its code.
const PARTS: &[&str] = &["libLLVM", "libclang", "liblld", "libopencl-clang", "libclspv"];

/// Found once for each driver. `None` if its version says all, or if no compiler is found.
pub fn identity(driver: Driver, settings: &DriverSettings) -> Option<[u8; 32]> {
    static FOUND: [OnceCell<Option<[u8; 32]>>; Driver::ALL.len()] = [const { OnceCell::new() }; _];
    *FOUND[driver as usize].get_or_init(|| {
        // How the driver's own library is called, and the names that it opens.
        let (own, opened): (&[&str], &[&str]) = match driver {
            Driver::IntelGpu => {
                (&["libigdrcl"], &["libigc.so.1", "libigc.so.2", "libigdfcl.so.1", "libigdfcl.so.2"])
            }
            Driver::Amd => (&["libamdocl"], &["libamd_comgr.so.1", "libamd_comgr.so.2", "libamd_comgr.so.3"]),
            Driver::Clvk => (&["libOpenCL.so.0", "libclvk"], &[]),
            _ => return None,
        };
        let mut programs: Vec<PathBuf> = own.iter().flat_map(|start| library::loaded_files(start)).collect();
        if driver == Driver::Clvk {
            programs.extend(clspv(settings, &programs));
        }
        let identities = library::identities(&programs, opened, PARTS);
        (!identities.is_empty())
            .then(|| Writer::default().list(&identities, |out, one| _ = out.bytes(one)).hash())
    })
}

/// The commands that clvk may run: those that it is told of, or else any beside it or on `PATH`.
fn clspv(settings: &DriverSettings, drivers: &[PathBuf]) -> Vec<PathBuf> {
    let named = settings.values_of(&["CLVK_CLSPV_PATH", "clspv_path"]);
    let mut names: Vec<PathBuf> = named.into_iter().map(|(_, path)| paths::from_bytes(path).into()).collect();
    if names.is_empty() {
        names.extend(drivers.iter().map(|driver| driver.with_file_name("clspv")).chain(["clspv".into()]));
    }
    let path = environment::drivers_variable("PATH").unwrap_or_default();
    let locate = |name: PathBuf| match name.components().count() {
        1 => paths::split_list(&path).map(|dir| dir.join(&name)).find(|file| files::is_file(file)),
        _ => Some(name),
    };
    names.into_iter().filter_map(locate).collect()
}
