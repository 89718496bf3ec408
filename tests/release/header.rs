//! The committed header is what cbindgen makes of today's source.

use std::{env, fs};

#[test]
fn the_committed_header_is_current() {
    let sources = ["crates/core/src/base/status.rs", "src/capi/constants.rs", "src/capi/mod.rs"];
    let builder = cbindgen::Builder::new().with_config(cbindgen::Config::from_file("cbindgen.toml").unwrap());
    let mut generated = Vec::new();
    sources.iter().fold(builder, |all, one| all.with_src(one)).generate().unwrap().write(&mut generated);
    let path = "include/oclshim.h";
    if env::var_os("OCLSHIM_UPDATE_HEADER").is_some() {
        fs::write(path, &generated).unwrap();
    }
    assert!(fs::read(path).unwrap() == generated, "include/oclshim.h is stale: run `make header`");
}

#[test]
fn the_version_number_is_the_package_version() {
    let parts = env!("CARGO_PKG_VERSION").split('.').map(|part| part.parse::<u32>().unwrap());
    assert_eq!(parts.fold(0, |number, part| number * 1000 + part), oclshim_core::base::RELEASE);
}
