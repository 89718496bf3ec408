//! Finds the `oclshim` command, and gives it this process's settings.

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::base::status::OCLSHIM_ERROR_NOT_FOUND;
use crate::base::{Error, Result};
use crate::opencl::loader;
use crate::os::{CommandLine, environment, files, library, parse, paths};
use crate::settings::{RECORD_VARIABLE, Settings, TALLY_VARIABLE, remote};

/// The verb that makes the command a worker. The role's name follows it.
pub const VERB: &str = "worker";

/// The variables that list paths by which a process finds its libraries, its drivers and its layers.
const PATH_VARIABLES: &[&str] = &["LD_LIBRARY_PATH", "OCL_ICD_FILENAMES", "OCL_ICD_VENDORS", "OPENCL_LAYERS"];

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Role {
    /// Does a batch's jobs while its parent waits, by supervising a compiler.
    Batch,
    /// Does a queue's pending stores in the background, also by supervising a compiler.
    Store,
    /// Does pending stores at once, while an application and other machines wait for them.
    Foreground,
    /// Runs the driver, and so may crash or hang.
    Compiler,
    /// Speaks to a shared cache.
    Remote,
}

impl Role {
    pub const ALL: [Role; 5] = [Role::Batch, Role::Store, Role::Foreground, Role::Compiler, Role::Remote];

    pub fn name(self) -> &'static str {
        ["batch", "store", "foreground", "compiler", "remote"][self as usize]
    }
}

/// `given` if there is one; otherwise the command that was installed with this library, or is on `PATH`.
pub fn find_command(given: Option<&Path>) -> Result<PathBuf> {
    if let Some(named) = given.map(PathBuf::from).or_else(|| parse::file_named_by("OCLSHIM_WORKER")) {
        return Ok(named);
    }
    let library_dir = library::own_file().and_then(|file| Some(file.parent()?.to_owned()));
    let beside = library_dir.into_iter().flat_map(|dir| [dir.join("../bin"), dir.join("../../bin"), dir]);
    let path = environment::variable("PATH").unwrap_or_default();
    let dirs = beside.chain(paths::split_list(&path).filter(|dir| dir.is_absolute()));
    let missing = "the oclshim command is not beside the library or on PATH, and OCLSHIM_WORKER is not set";
    let found = dirs.map(|dir| dir.join(library::COMMAND)).find(|file| files::is_file(file));
    found.ok_or_else(|| Error::new(OCLSHIM_ERROR_NOT_FOUND, missing))
}

/// A worker neither logs nor counts: the process that gave it the program does.
pub fn command(role: Role, program: PathBuf, settings: &Settings) -> CommandLine {
    let program = locate(program);
    let mut command =
        CommandLine { program, arguments: vec![VERB.into(), role.name().into()], variables: Vec::new() };
    // A malformed setting is inherited as it is, so that the worker bypasses the cache too.
    for (name, value) in settings.as_variables().into_iter().filter(|_| settings.malformed.is_none()) {
        command.set(name, Some(value));
    }
    ["OCLSHIM_LOG", TALLY_VARIABLE, RECORD_VARIABLE].into_iter().for_each(|name| command.set(name, None));
    with_absolute_paths().for_each(|(name, value)| command.set(name, value));
    for (name, path) in remote::with_absolute_paths(settings.remote.as_ref()) {
        command.set(name, Some(path));
    }
    command
}

/// A bare name is looked for on `PATH`.
fn locate(program: PathBuf) -> PathBuf {
    let path =
        environment::variable("PATH").filter(|_| program.components().count() == 1).unwrap_or_default();
    let found = paths::split_list(&path).map(|dir| dir.join(&program)).find(|file| files::is_file(file));
    paths::absolute(found.as_ref().unwrap_or(&program)).unwrap_or(program)
}

/// The variables by which this process found its driver, spelled so that they work from any folder.
pub fn with_absolute_paths() -> impl Iterator<Item = (&'static str, Option<OsString>)> {
    // A name that is no file here is one for the dynamic linker to find.
    let absolute = |path: PathBuf| paths::absolute(&path).filter(|_| parse::exists(&path)).unwrap_or(path);
    let list = move |name| paths::join_list(paths::split_list(&environment::variable(name)?).map(absolute));
    // Expanded here, where `$ORIGIN` is the application's folder.
    let loader = (loader::VARIABLE, parse::file_named_by(loader::VARIABLE).map(|path| absolute(path).into()));
    PATH_VARIABLES.iter().map(move |name| (*name, list(name))).chain([loader])
}
