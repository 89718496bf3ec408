//! Where each driver looks for a header.

use std::path::{Component, Path, PathBuf};

use once_cell::sync::Lazy;

use super::drivers::Driver;
use super::options::SearchDirs;
use crate::model::Flags;
use crate::os::{environment, files, paths};

/// Lists of folders that clang searches when a driver runs it as a whole, as AMD's does.
const PATH_VARIABLES: &[&str] = &["CPATH", "C_INCLUDE_PATH", "CPLUS_INCLUDE_PATH"];

/// PoCL chooses its folder as it starts.
static POCL_CACHE_AT_START: Lazy<PathBuf> = Lazy::new(pocl_cache);

pub fn remember_places() {
    Lazy::force(&POCL_CACHE_AT_START);
}

fn pocl_cache() -> PathBuf {
    let dir = |name| environment::drivers_variable(name).map(PathBuf::from);
    let is_on = environment::drivers_variable("POCL_KERNEL_CACHE")
        .is_none_or(|value| value.as_encoded_bytes().starts_with(b"1"));
    let caches =
        || dir("XDG_CACHE_HOME").or_else(|| Some(dir("HOME")?.join(".cache"))).unwrap_or("/tmp".into());
    dir("POCL_CACHE_DIR")
        .unwrap_or_else(|| caches().join(if is_on { "pocl/kcache" } else { "pocl/uncached" }))
}

/// A header that the driver includes unasked, if the project has a file that takes its place.
pub fn replaced_header(flags: &Flags, driver: Driver) -> Option<&'static str> {
    let name = (driver == Driver::Rusticl).then_some("opencl-c-base.h")?;
    let SearchDirs { plain, possible, .. } = SearchDirs::of(flags);
    [PathBuf::new()]
        .iter()
        .chain(&plain)
        .chain(&possible)
        .any(|dir| files::is_file(&dir.join(name)))
        .then_some(name)
}

pub struct Places {
    pub dirs: SearchDirs,
    /// Searched after every `-I` folder.
    pub system_dirs: &'static [&'static str],
    /// So is this. A clang that was given no folder of its own seeks its headers below the working directory.
    pub builtin_dir: Option<&'static str>,
    /// Each with a number for its variable, and for its place in it.
    of_variables: Vec<(u64, PathBuf)>,
    /// The driver writes the source, or headers from memory, this many levels below each folder.
    source_dirs: Vec<(PathBuf, usize)>,
}

impl Places {
    pub fn new(dirs: SearchDirs, driver: Driver) -> Places {
        let system_dirs: &[&str] = match driver {
            Driver::Pocl | Driver::Oclgrind => &[],
            _ => &["/usr/local/include", "/usr/include"],
        };
        let builtin_dir =
            (!matches!(driver, Driver::Pocl | Driver::Rusticl | Driver::Amd)).then_some("include");
        let mut of_variables = Vec::new();
        for (number, name) in (1u64..).zip(PATH_VARIABLES) {
            let is_read = matches!(driver, Driver::Amd | Driver::Clvk | Driver::Other);
            let Some(list) = is_read.then(|| environment::drivers_variable(name)).flatten() else { continue };
            of_variables.extend((number << 32..).zip(paths_in(&list)));
        }
        let temporary = || {
            let named =
                ["TMPDIR", "TMP", "TEMP", "TEMPDIR"].into_iter().find_map(environment::drivers_variable);
            named.map_or("/tmp".into(), PathBuf::from)
        };
        let source_dirs = match driver {
            Driver::Pocl => {
                let mut caches = vec![POCL_CACHE_AT_START.clone(), pocl_cache()];
                caches.dedup();
                caches.into_iter().flat_map(|cache| [0, 1, 2].map(|levels| (cache.clone(), levels))).collect()
            }
            Driver::Amd => vec![(temporary(), 2)],
            Driver::Clvk => vec![(temporary(), 1)],
            _ => Vec::new(),
        };
        Places { dirs, system_dirs, builtin_dir, of_variables, source_dirs }
    }

    /// Folders that only some drivers search, each with a number that stands for it in a key.
    pub fn further_dirs(&self) -> impl Iterator<Item = (u64, &Path)> {
        let of_variables = self.of_variables.iter().map(|(rank, dir)| (*rank, dir.as_path()));
        (0..).zip(self.dirs.possible.iter().map(PathBuf::as_path)).chain(of_variables)
    }

    /// The working directory, and every folder that the user named.
    pub fn of_project(&self) -> impl Iterator<Item = &Path> {
        let plain = self.dirs.plain.iter().map(PathBuf::as_path);
        [Path::new("")].into_iter().chain(plain).chain(self.further_dirs().map(|(_, dir)| dir))
    }

    pub fn driver_caches(&self) -> impl Iterator<Item = &Path> {
        self.source_dirs.iter().filter(|(_, levels)| *levels == 0).map(|(dir, _)| dir.as_path())
    }

    /// Where `name` leads from the driver's own copies, if that is outside the folders made for one build.
    /// The folder of a header from memory is searched for every text, and the source's only for the source.
    pub fn beside_source(&self, name: &Path, is_from_memory: bool) -> Vec<PathBuf> {
        let leads_to = |(dir, levels): &(PathBuf, usize)| {
            let (mut levels, mut rest) = (*levels, name.components());
            (is_from_memory || levels > 0).then_some(())?;
            while levels > 0 {
                match rest.next()? {
                    Component::ParentDir => levels -= 1,
                    Component::Normal(_) => levels += 1,
                    _ => {}
                }
            }
            Some(dir.join(rest))
        };
        self.source_dirs.iter().filter(|_| name.is_relative()).filter_map(leads_to).collect()
    }
}

/// An empty entry stands for the working directory.
fn paths_in(list: &std::ffi::OsStr) -> impl Iterator<Item = PathBuf> {
    let separator = paths::join_list(["", ""]).unwrap_or_default();
    let entries = list.as_encoded_bytes().split(move |byte| separator.as_encoded_bytes().contains(byte));
    entries.map(|entry| paths::from_bytes(entry).to_owned())
}
