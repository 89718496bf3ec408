//! Lists the files that an include of unknown name probably means.

use std::collections::HashSet;
use std::path::{Path, PathBuf};

use super::places::Places;
use super::stamp::Stamp;
use crate::base::sort::sort_by;
use crate::os::files::{self, FileKind};

const MAX_NAMES: usize = 4096;
const MAX_HEADERS: usize = 512;

const EXTENSIONS: &[&str] =
    &["h", "hh", "hpp", "hxx", "cl", "clh", "clcpp", "ocl", "cuh", "inc", "inl", "def"];

#[derive(Default)]
pub struct Swept {
    pub headers: Vec<PathBuf>,
    /// Each as it was before its names were read.
    pub folders: Vec<(PathBuf, Stamp)>,
}

/// Goes through `roots` and all below them, except hidden folders and caches. `None` if there are too many files.
pub fn sweep(roots: &[&Path], places: &Places) -> Option<Swept> {
    let id_of = |dir: &Path| Some(Stamp::at(dir).ok()??.id);
    // The driver leaves its copies of sources there.
    let mut seen: HashSet<_> = places.driver_caches().filter_map(id_of).collect();
    let (mut swept, mut names_left) = (Swept::default(), MAX_NAMES);
    let mut pending: Vec<PathBuf> = roots.iter().rev().map(|root| Path::new(".").join(root)).collect();
    while let Some(path) = pending.pop() {
        let extension = path.extension().unwrap_or_default();
        match Stamp::at(&path).ok().flatten() {
            Some(stamp) if stamp.kind == FileKind::Folder => {
                if !seen.insert(stamp.id) || files::is_file(&path.join("CACHEDIR.TAG")) {
                    continue;
                }
                let mut names = files::names_up_to(&path, names_left)?;
                names_left -= names.len();
                names.retain(|name| !name.as_encoded_bytes().starts_with(b"."));
                sort_by(&mut names, Ord::cmp);
                pending.extend(names.iter().rev().map(|name| path.join(name)));
                swept.folders.push((path, stamp));
            }
            _ if EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) => {
                swept.headers.push(path)
            }
            _ => {}
        }
    }
    (swept.headers.len() <= MAX_HEADERS).then_some(swept)
}
