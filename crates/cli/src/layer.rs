//! Finds the shared library, and puts it under a command: as a loader layer, and through the forwarder.

mod door;

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use oclshim_core::base::status::OCLSHIM_ERROR_NOT_FOUND;
use oclshim_core::base::{Error, Result};
use oclshim_core::opencl::platform;
use oclshim_core::os;
use oclshim_core::os::library::{LIBRARY, LIBRARY_REMEDY, OPENCL_LOADER};
use oclshim_core::os::{environment, parse};

pub use self::door::{Door, executable_of, runs_layers};

pub const PROBE_VERB: &str = "layer-probe";
const LAYERS: &str = "OPENCL_LAYERS";
const LIBRARY_PATH: &str = "LD_LIBRARY_PATH";

pub fn find_library() -> Result<PathBuf> {
    if let Some(named) = parse::file_named_by("OCLSHIM_LIBRARY") {
        let no_layer = || {
            Error::argument(format!(
                "OCLSHIM_LIBRARY is {}, which cannot be loaded as a layer",
                named.display()
            ))
        };
        return os::library::find_layer(named.as_os_str()).ok_or_else(no_layer);
    }
    let own_dir = os::library::own_file().and_then(|file| Some(file.parent()?.to_owned()));
    let beside = |dir: PathBuf| {
        ["../lib/liboclshim.so.1", "liboclshim.so"].iter().find_map(|name| dir.join(name).canonicalize().ok())
    };
    let missing = format!(
        "{LIBRARY} is not installed, and `cargo install` brings only the command; {LIBRARY_REMEDY}, \
         or set OCLSHIM_LIBRARY to the file"
    );
    own_dir
        .and_then(beside)
        .or_else(|| os::library::find_layer(LIBRARY.as_ref()))
        .ok_or_else(|| Error::new(OCLSHIM_ERROR_NOT_FOUND, missing))
}

/// The layer is named in any case: a child may bundle a loader, or open one by its path.
pub fn put_under(command: &mut Command, library: &Path, door: Door) -> Result<()> {
    // After the layers that are named already, which puts it nearest the application.
    let mut layers = list(LAYERS);
    layers.retain(|layer| !layer.as_os_str().is_empty());
    if !layers.iter().any(|layer| os::files::real_path(layer).is_some_and(|layer| layer == library)) {
        layers.push(library.into());
    }
    set_list(command, LAYERS, layers, library)?;
    if let Some(folder) = forwarder_folder(library).filter(|_| door == Door::Forwarder) {
        let mut folders = list(LIBRARY_PATH);
        folders.retain(|other| *other != folder);
        folders.insert(0, folder.clone());
        set_list(command, LIBRARY_PATH, folders, &folder)?;
    }
    Ok(())
}

/// The folder in which the forwarder has the loader's name.
pub fn forwarder_folder(library: &Path) -> Option<PathBuf> {
    Some(library.with_file_name("oclshim")).filter(|folder| folder.join(OPENCL_LOADER).exists())
}

fn list(variable: &str) -> Vec<PathBuf> {
    environment::variable(variable).iter().flat_map(env::split_paths).collect()
}

fn set_list(command: &mut Command, variable: &str, paths: Vec<PathBuf>, ours: &Path) -> Result<()> {
    let has_colon =
        |_| Error::argument(format!("{variable} cannot name {}, because of its colon", ours.display()));
    command.env(variable, env::join_paths(paths).map_err(has_colon)?);
    Ok(())
}

/// What is known to keep the layer from loading in `command`.
pub fn obstacle(command: &OsStr, library: &Path, door: Door) -> Option<String> {
    if let Some(loader) = door::unreachable_loader(command) {
        return Some(format!("the command's RPATH names {}, which runs no layers", loader.display()));
    }
    (os::process::is_elevated() && works(library, door) != Ok(true))
        .then(|| format!("this process is elevated, and the OpenCL loader then ignores {LAYERS}"))
}

/// Tries it in another process: a loader ignores `OPENCL_LAYERS` without a word if it cannot use it.
pub fn works(library: &Path, door: Door) -> Result<bool> {
    let own = env::current_exe().map_err(|cause| Error::io("find", Path::new("oclshim"), cause))?;
    let mut probe = Command::new(&own);
    put_under(probe.arg(PROBE_VERB), library, door)?;
    Ok(probe.output().map_err(|cause| Error::io("start", &own, cause))?.status.success())
}

pub fn answer_probe() -> Result<ExitCode> {
    // An application opens this one, whatever OCLSHIM_LOADER says.
    door::usual_loader();
    Ok(crate::verdict(platform::all()?[0].is_layered()))
}
