use std::env::var;
use std::path::Path;
use std::process::Command;

fn main() -> Result<(), Box<dyn std::error::Error>> {
    println!("cargo::rerun-if-changed=versions.map");
    println!("cargo::rustc-check-cfg=cfg(symbol_versions)");
    if var("CARGO_CFG_TARGET_OS")? != "linux" {
        return Ok(());
    }
    println!("cargo::rustc-link-arg=-Wl,-soname,liboclshim-opencl.so.1");
    println!("cargo::rustc-link-arg=-Wl,-z,nodelete");

    // GNU ld refuses a version script beside rustc's own. lld takes both, and comes with Rust.
    let sysroot = String::from_utf8(Command::new(var("RUSTC")?).arg("--print=sysroot").output()?.stdout)?;
    let linkers = Path::new(sysroot.trim_end()).join("lib/rustlib").join(var("HOST")?).join("bin/gcc-ld");
    if !linkers.join("ld.lld").exists() {
        println!(
            "cargo::warning=this Rust has no lld, so liboclshim-opencl gets no symbol versions, and the \
             dynamic linker will warn where it stands in for libOpenCL.so.1; use rustup's Rust"
        );
        return Ok(());
    }
    println!("cargo::rustc-cfg=symbol_versions");
    println!("cargo::rustc-link-arg=-B{}", linkers.display());
    println!("cargo::rustc-link-arg=-fuse-ld=lld");
    println!("cargo::rustc-link-arg=-Wl,--version-script={}/versions.map", var("CARGO_MANIFEST_DIR")?);
    Ok(())
}
