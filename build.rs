fn main() {
    // Not rustc-cdylib-link-arg: that form leaks into dependent crates.
    if std::env::var("CARGO_CFG_TARGET_OS").is_ok_and(|system| system == "linux") {
        println!("cargo::rustc-link-arg=-Wl,-soname,liboclshim.so.1");
        // The last name wins. With the library's, the command would be taken for it.
        println!("cargo::rustc-link-arg-bins=-Wl,-soname,oclshim");
        println!("cargo::rustc-link-arg=-Wl,-z,nodelete");
    }
    println!("cargo::rerun-if-changed=build.rs");
}
