//! Stands in for the rest of this folder in a build without the feature `remote`.

use std::path::Path;
use std::process::ExitCode;

use oclshim_core::base::{Error, Result};
use oclshim_core::settings::remote::Address;
use oclshim_core::storage::remote;
use oclshim_core::worker::Parent;

fn absent<T>() -> Result<T> {
    Err(Error::unsupported(
        "this oclshim was built without the shared cache; build it with the cargo feature `remote`",
    ))
}

pub fn check() -> Result<()> {
    Address::current().map_or(Ok(()), |_| absent())
}

pub fn serve(parent: Parent) -> Result<()> {
    remote::serve(parent, |_| absent());
    Ok(())
}

pub fn keygen(_file: &Path, _json: bool) -> Result<ExitCode> {
    absent()
}

pub fn push(_site: Option<&Path>, _json: bool) -> Result<ExitCode> {
    absent()
}

pub fn pull(_json: bool) -> Result<ExitCode> {
    absent()
}
