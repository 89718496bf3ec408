//! Finds the `oclshim` command, and starts it with this process's cache.

use std::path::{Path, PathBuf};

use super::remote;
use super::report::{RECORD_VARIABLE, TALLY_VARIABLE};
use super::settings::Settings;
use crate::base::status::OCLSHIM_ERROR_NOT_FOUND;
use crate::base::{Error, Result};
use crate::opencl::loader;
use crate::os::{Launch, environment, files, library, paths, typed};

/// `given` if there is one; otherwise the command that was installed with this library, or is on `PATH`.
pub fn find_command(given: Option<&Path>) -> Result<PathBuf> {
    if let Some(named) = given.map(PathBuf::from).or_else(|| typed::file_named_by("OCLSHIM_WORKER")) {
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

/// A worker tells of nothing: whoever gave it the program does.
pub fn launch<'a>(command: &'a Path, verb: &str, cache_dir: Option<&Path>) -> Launch<'a> {
    let settings = Settings::with_dir(cache_dir).map(|settings| settings.as_variables()).unwrap_or_default();
    let silenced = ["OCLSHIM_LOG", TALLY_VARIABLE, RECORD_VARIABLE].map(|name| (name, None));
    let variables = settings.into_iter().map(|(name, value)| (name, Some(value))).chain(silenced);
    // Expanded here, where `$ORIGIN` is the application's folder.
    let loader = (loader::VARIABLE, typed::file_named_by(loader::VARIABLE).map(Into::into));
    let variables = variables.chain([loader]).chain(remote::variables_for_worker()).collect();
    Launch { program: command, arguments: vec![verb.into()], variables }
}
