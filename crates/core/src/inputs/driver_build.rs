//! Tells builds of a driver apart, since it or its compiler may be rebuilt under the same version.

use parking_lot::Mutex;

use super::settings::DriverSettings;
use crate::driver::Profile;
use crate::format::Writer;
use crate::model::Key;
use crate::os::library;

/// `address` is that of some code in the driver's library. The answer is found once for each driver.
pub(crate) fn driver_build(profile: &Profile, address: usize) -> Option<Key> {
    static FOUND: Mutex<Vec<(usize, Option<Key>)>> = Mutex::new(Vec::new());
    if let Some((_, build)) = FOUND.lock().iter().find(|(other, _)| *other == address) {
        return *build;
    }
    let build = library::library_at(address).map(|driver| {
        let compiler = &profile.compiler_files;
        let commands = (compiler.commands)(&DriverSettings::of(profile).values, &driver);
        let ids = library::build_ids(&[vec![driver], commands].concat(), compiler.opened, compiler.linked);
        Writer::default().list(&Vec::from_iter(ids), |out, id| _ = out.bytes(id)).hash()
    });
    FOUND.lock().push((address, build));
    build
}
