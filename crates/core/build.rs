use std::path::PathBuf;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    // cl-sys puts -lOpenCL on the link line though only its types are used. An
    // empty archive satisfies it, so the library loads where OpenCL is missing.
    let out = PathBuf::from(env::var("OUT_DIR")?);
    fs::write(out.join("libOpenCL.a"), b"!<arch>\n")?;
    println!("cargo::rustc-link-search=native={}", out.display());
    println!("cargo::rerun-if-changed=build.rs");
    Ok(())
}
