//! The committed header is what cbindgen makes of today's source.

use std::{env, fs};

#[test]
fn the_committed_header_is_current() {
    let generated = include_str!(concat!(env!("OUT_DIR"), "/oclshim.h"));
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/include/oclshim.h");
    if env::var_os("OCLSHIM_UPDATE_HEADER").is_some() {
        fs::write(path, generated).unwrap();
    }
    assert!(fs::read_to_string(path).unwrap() == generated, "include/oclshim.h is stale: run `make header`");
}

#[test]
fn the_version_number_is_the_package_version() {
    let parts = env!("CARGO_PKG_VERSION").split('.').map(|part| part.parse::<u32>().unwrap());
    assert_eq!(parts.fold(0, |number, part| number * 1000 + part), oclshim::constants::OCLSHIM_VERSION);
}
