//! Where each driver looks for a header.

use std::path::{Component, Path, PathBuf};

use super::options::SearchDirs;
use super::settings::variable_at_start;
use crate::driver::{CURRENT_ENVIRONMENT, HeaderSearch, Profile};
use crate::model::Flags;
use crate::os::{files, paths};

/// A header that the driver includes unasked, if the project has a file that takes its place.
pub fn replaced_header(flags: &Flags, profile: &Profile) -> Option<&'static [u8]> {
    let name = profile.headers.implicit_header?;
    let SearchDirs { plain, possible, .. } = SearchDirs::of(flags);
    let has_it = |dir: &PathBuf| files::is_file(&dir.join(name));
    [PathBuf::new()].iter().chain(&plain).chain(&possible).any(has_it).then_some(name.as_bytes())
}

pub struct Places {
    pub dirs: SearchDirs,
    pub search: HeaderSearch,
    /// Each with a number that tells its variable, and its place in that variable's list.
    of_variables: Vec<(u64, PathBuf)>,
    source_dirs: Vec<(PathBuf, usize)>,
}

impl Places {
    pub fn new(dirs: SearchDirs, search: &HeaderSearch) -> Places {
        let mut of_variables = Vec::new();
        for (number, name) in (1u64..).zip(search.path_variables) {
            let Some(list) = CURRENT_ENVIRONMENT(name) else { continue };
            of_variables.extend((number << 32..).zip(paths_in(&list)));
        }
        // A driver may choose these folders as it starts, or for each build.
        let [mut source_dirs, now] = [&variable_at_start, CURRENT_ENVIRONMENT].map(search.source_dirs);
        if now != source_dirs {
            source_dirs.extend(now);
        }
        Places { dirs, search: *search, of_variables, source_dirs }
    }

    pub fn is_system_dir(&self, dir: &Path) -> bool {
        self.search.system_dirs.iter().any(|system| dir == Path::new(system))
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
