//! Chooses how a command gets the cache, from the loaders that it may get. It starts no driver.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::path::{Path, PathBuf};

use elf::ElfStream;
use elf::abi::{DT_RPATH, DT_RUNPATH};
use elf::endian::AnyEndian;
use oclshim_core::base::Result;
use oclshim_core::opencl::loader;
use oclshim_core::os::library::{self, OPENCL_LOADER};
use oclshim_core::os::{environment, files, parse};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Door {
    Layer,
    /// On the library path, under the loader's name. A preload would also reach the children that
    /// use no OpenCL, and some of those cannot start with one.
    Forwarder,
}

impl Door {
    /// The layer unless it is known not to work, since it changes least.
    pub fn for_command(command: Option<&OsStr>) -> Result<Door> {
        if parse::variable(loader::VARIABLE).is_some() {
            return loader::api().map(|_| Door::Forwarder);
        }
        let own = command.and_then(|command| own_loader(command, DT_RUNPATH));
        let needs_forwarder = own.into_iter().chain(usual_loader()).any(|loader| !runs_layers(&loader));
        Ok(if needs_forwarder { Door::Forwarder } else { Door::Layer })
    }

    pub fn name(self) -> &'static str {
        match self {
            Door::Layer => "layer",
            Door::Forwarder => "forwarder",
        }
    }
}

/// A loader that runs no layers, and that the command finds ahead of the library path.
pub fn unreachable_loader(command: &OsStr) -> Option<PathBuf> {
    let is_overridden =
        own_loader(command, DT_RUNPATH).is_some() || environment::variable("LD_PRELOAD").is_some();
    own_loader(command, DT_RPATH).filter(|loader| !is_overridden && !runs_layers(loader))
}

pub fn usual_loader() -> Option<PathBuf> {
    library::find(OPENCL_LOADER.as_ref(), "clGetPlatformIDs")
}

/// A loader that runs layers contains the string `OPENCL_LAYERS`.
pub fn runs_layers(loader: &Path) -> bool {
    fs::read(loader).is_ok_and(|bytes| memchr::memmem::find(&bytes, super::LAYERS.as_bytes()).is_some())
}

pub fn executable_of(command: &OsStr) -> Option<PathBuf> {
    let is_name = Path::new(command).components().count() == 1;
    let folders = if is_name { super::list("PATH") } else { vec![PathBuf::new()] };
    files::real_path(&folders.iter().map(|folder| folder.join(command)).find(|file| file.is_file())?)
}

/// The loader in the folders that the command's executable lists under this tag.
fn own_loader(command: &OsStr, tag: i64) -> Option<PathBuf> {
    let file = executable_of(command)?;
    let mut executable = ElfStream::<AnyEndian, _>::open_stream(File::open(&file).ok()?).ok()?;
    let offset = executable.dynamic().ok()??.iter().find(|entry| entry.d_tag == tag)?.d_val();
    let (_, strings) = executable.dynamic_symbol_table().ok()??;
    let origin = file.parent()?;
    let expand = |folder: &str| match folder.strip_prefix("$ORIGIN").or(folder.strip_prefix("${ORIGIN}")) {
        Some(rest) => origin.join(rest.trim_start_matches('/')),
        None => folder.into(),
    };
    let folders = strings.get(offset as usize).ok()?.split(':').map(expand);
    folders.map(|folder| folder.join(OPENCL_LOADER)).find(|loader| loader.is_file())
}
