//! Finds the shared library, and puts it under a command as a loader layer.

use std::env;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use oclshim::driver::process;
use oclshim::error::{Error, Result};
use oclshim::platform;
use oclshim::status::OCLSHIM_ERROR_NOT_FOUND;

pub const PROBE_VERB: &str = "layer-probe";
const LAYERS: &str = "OPENCL_LAYERS";

pub fn find_library() -> Result<PathBuf> {
    if let Some(named) = process::variable("OCLSHIM_LIBRARY") {
        let no_layer = || {
            Error::argument(format!(
                "OCLSHIM_LIBRARY is {}, which cannot be loaded as a layer",
                named.display()
            ))
        };
        return process::find_layer(&named).ok_or_else(no_layer);
    }
    let own_dir = process::own_file().and_then(|file| Some(file.parent()?.to_owned()));
    let beside = |dir: PathBuf| {
        ["../lib/liboclshim.so.1", "liboclshim.so"].iter().find_map(|name| dir.join(name).canonicalize().ok())
    };
    let missing = "liboclshim.so.1 is not installed, and `cargo install` brings only the command; install the \
                   .deb or the tarball, or run `make install` in oclshim's source, or set OCLSHIM_LIBRARY to the file";
    own_dir
        .and_then(beside)
        .or_else(|| process::find_layer("liboclshim.so.1".as_ref()))
        .ok_or_else(|| Error::new(OCLSHIM_ERROR_NOT_FOUND, missing))
}

/// Adds `library` after the layers that are named already, which puts it nearest the application.
pub fn put_under(command: &mut Command, library: &Path) -> Result<()> {
    let named = env::var_os(LAYERS).unwrap_or_default();
    let mut layers: Vec<PathBuf> =
        env::split_paths(&named).filter(|layer| !layer.as_os_str().is_empty()).collect();
    if !layers.iter().any(|layer| layer.canonicalize().is_ok_and(|layer| layer == library)) {
        layers.push(library.into());
    }
    let has_colon =
        |_| Error::argument(format!("{LAYERS} cannot name {}, because of its colon", library.display()));
    command.env(LAYERS, env::join_paths(layers).map_err(has_colon)?);
    Ok(())
}

/// Tries it in another process: a loader ignores `OPENCL_LAYERS` without a word if it cannot use it.
pub fn loader_runs(library: &Path) -> Result<bool> {
    let own = env::current_exe().map_err(|cause| Error::io("find", Path::new("oclshim"), cause))?;
    let mut probe = Command::new(&own);
    put_under(probe.arg(PROBE_VERB), library)?;
    Ok(probe.output().map_err(|cause| Error::io("start", &own, cause))?.status.success())
}

pub fn answer_probe() -> Result<ExitCode> {
    Ok(crate::verdict(platform::all()?[0].is_layered()))
}
