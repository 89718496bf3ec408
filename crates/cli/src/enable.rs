//! Tells Python's `oclshim.enable()` how to give its running process what `oclshim run` gives a command.

use std::env;
use std::ffi::OsStr;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use oclshim_core::base::Result;
use oclshim_core::os::library::FORWARDER;
use oclshim_core::os::{paths, process};

use crate::layer::{self, Door};
use crate::{cache, output, run};

pub const VERB: &str = "enable-parent";
const OPENCV_LOADER: &str = "OPENCV_OPENCL_RUNTIME";

/// The parent runs `executable`, and may later load the `bundled` loaders. Prints these fields, each ended by a NUL:
/// the forwarder if the parent must load it, `finish` if it must finish the pending stores as it exits, and then
/// each variable to set, as `NAME=value`.
pub fn instruct_parent(executable: &Path, bundled: &[PathBuf]) -> Result<ExitCode> {
    let name = executable.as_os_str();
    // `$ORIGIN` in a setting means the parent's folder, not ours.
    if let Some(file) = layer::executable_of(name) {
        paths::stand_for_executable(file);
    }
    let (library, door) = (layer::find_library()?, Door::for_command(Some(name))?);
    let mut parent = Command::new(executable);
    layer::put_under(&mut parent, &library, door)?;

    let forwarder = layer::forwarder_folder(&library).map(|_| library.with_file_name(FORWARDER));
    // OpenCV opens a loader by name, so only this variable reaches it. The forwarder also makes it share
    // PyOpenCL's loader, which matters because the layer serves only one loader in a process.
    if let (Some(forwarder), None) = (&forwarder, env::var_os(OPENCV_LOADER)) {
        parent.env(OPENCV_LOADER, forwarder);
    }
    // A running process has read its library path already, so it loads the forwarder by its path.
    let obstacle = layer::obstacle(name, &library, Door::Layer);
    let needs_forwarder = door == Door::Forwarder
        || obstacle.is_some()
        || !bundled.iter().all(|loader| layer::runs_layers(loader));
    match obstacle.filter(|_| forwarder.is_none()) {
        Some(obstacle) => output::say(format_args!("warning: {obstacle}")),
        None => {
            _ = parent.envs(run::caches_to_switch_off(false).iter().map(|cache| (cache.variable, cache.off)))
        }
    }
    cache::warn_if_unusable();

    let to_load = forwarder.filter(|_| needs_forwarder).unwrap_or_default().into_os_string();
    let at_exit = if process::parent_exit_ends_workers() { "finish" } else { "" };
    let variables =
        parent.get_envs().map(|(name, value)| [name, value.unwrap_or_default()].join(OsStr::new("=")));
    for field in [to_load, at_exit.into()].into_iter().chain(variables) {
        output::print([field.as_encoded_bytes(), b"\0"].concat())?;
    }
    Ok(ExitCode::SUCCESS)
}
