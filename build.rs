use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let out = PathBuf::from(env::var("OUT_DIR")?);

    // cl-sys puts -lOpenCL on the link line though only its types are used. An
    // empty archive satisfies it, so the library loads where OpenCL is missing.
    fs::write(out.join("libOpenCL.a"), b"!<arch>\n")?;
    println!("cargo::rustc-link-search=native={}", out.display());

    // Not rustc-cdylib-link-arg: that form leaks into dependent crates.
    if env::var("CARGO_CFG_TARGET_OS")? == "linux" {
        println!("cargo::rustc-link-arg=-Wl,-soname,liboclshim.so.1");
        // The last name wins. With the library's, the command would be taken for it.
        println!("cargo::rustc-link-arg-bins=-Wl,-soname,oclshim");
        println!("cargo::rustc-link-arg=-Wl,-z,nodelete");
    }

    let sources = ["src/status.rs", "src/constants.rs", "src/ffi/mod.rs"];
    let config = cbindgen::Config::from_file("cbindgen.toml")?;
    let builder = cbindgen::Builder::new().with_config(config);
    let builder = sources.iter().fold(builder, |all, one| all.with_src(one));
    builder.generate()?.write_to_file(out.join("oclshim.h"));
    for input in ["cbindgen.toml", "src/status.rs", "src/constants.rs", "src/ffi"] {
        println!("cargo::rerun-if-changed={input}");
    }
    Ok(())
}
