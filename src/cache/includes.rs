//! Follows a source's includes through the file system, and hashes what it finds.
//!
//! Drivers search in different orders, so every place where any of them might
//! look is a dependency, whether it holds the file or not.

use std::collections::{HashMap, HashSet};
use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata, OpenOptions};
use std::io::ErrorKind;
use std::os::unix::ffi::OsStrExt;
use std::os::unix::fs::{MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};
use std::rc::Rc;

use super::Bypass;
use super::scan::{self, Include, Scan};
use crate::constants::*;
use crate::error::quoted;
use crate::files;
use crate::flags::{self, Flags, Role};
use crate::format::envelope::Writer;
use crate::format::recording::Header;

pub const MAX_DEPTH: usize = 64;
pub const MAX_FILES: usize = 4096;
pub const MAX_LOOKUPS: usize = 200_000;

/// Options that we do not otherwise know, but that name no file.
const HARMLESS_FLAGS: &[&str] = &[
    "-cl-",
    "-O",
    "-W",
    "-x",
    "-spir-std=",
    "-nv-",
    "-fno-",
    "-ffast-math",
    "-ffp-",
    "-fbin-",
    "-funroll-",
    "-g",
];

/// The folders that `flags` tell the compiler to search. `None` if they cannot be made out.
pub fn search_dirs(flags: &Flags) -> Result<Option<Vec<PathBuf>>, Bypass> {
    for word in ["__DATE__", "__TIME__", "__TIMESTAMP__", "__has_include", "__has_embed"] {
        if flags.mentions(word) {
            let reason = if word.starts_with("__has") {
                OCLSHIM_BYPASS_UNCERTAIN_SOURCE
            } else {
                OCLSHIM_BYPASS_TIME_MACRO
            };
            return Err(Bypass::new(reason, format!("`{word}` in the flags")));
        }
    }
    let (mut dirs, mut sure) = (Vec::new(), !flags.kept_whole());
    for item in flags.items() {
        match &item.role {
            Role::IncludeDir(dir) => {
                sure &= !dir.contains(&b'\'') && !dir.starts_with(b"=") && !dir.starts_with(b"$");
                sure &= check_options_in(dir)?;
                // Some drivers drop the quotes and some keep them.
                let unquoted: Vec<u8> = dir.iter().copied().filter(|byte| *byte != b'"').collect();
                dirs.push(path(&unquoted).to_owned());
                dirs.extend((unquoted != *dir).then(|| path(dir).to_owned()));
            }
            // Without quotes it is one word to every driver, and can hide no option.
            Role::Macro(_) if !item.written.iter().any(is_quote) => {}
            _ => sure &= check_options_in(&item.written)?,
        }
    }
    Ok(sure.then_some(dirs))
}

/// Fails if any reading of `text` could make the compiler use a file. Gives false if one could add
/// a folder to the search. Quotes hide nothing: PoCL splits at a tab inside them, and rusticl at each.
fn check_options_in(text: &[u8]) -> Result<bool, Bypass> {
    let kept = text.iter().copied().filter(|byte| !is_quote(byte));
    let unquoted: Vec<u8> = if text.iter().any(is_quote) { kept.collect() } else { Vec::new() };
    let words =
        text.split(|byte| flags::is_space(byte) || is_quote(byte)).chain(unquoted.split(flags::is_space));
    let mut sure = true;
    for word in
        words.filter(|word| matches!(word, [b'-', b'-' | b'a'..=b'z' | b'A'..=b'Z', ..] | [b'@', _, ..]))
    {
        let starts = |prefix: &&str| word.starts_with(prefix.as_bytes());
        if ["-include", "--include", "-imacros", "--imacros"].iter().any(starts) {
            return Err(Bypass::new(OCLSHIM_BYPASS_FORCED_INCLUDE, quoted(word)));
        }
        sure &= !starts(&"-I");
        let is_harmless = word == b"-w"
            || (HARMLESS_FLAGS.iter().chain(&["-D", "-U", "-I"]).any(starts) && !starts(&"-Wp,"));
        if !is_harmless {
            return Err(Bypass::new(OCLSHIM_BYPASS_UNKNOWN_FLAG, quoted(word)));
        }
    }
    Ok(sure)
}

fn is_quote(byte: &u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'\\')
}

fn path(bytes: &[u8]) -> &Path {
    Path::new(OsStr::from_bytes(bytes))
}

/// All that a source's includes depend on.
#[derive(Debug, Default, PartialEq, Eq)]
pub struct Tree {
    /// Of contents and absences, but of no path: a project may move. `None` if nothing is included.
    pub digest: Option<[u8; 32]>,
    /// With the paths that reach them through the working directory or `-I`.
    pub headers: Vec<Header>,
    /// The first path to each header, the system's included.
    pub files: Vec<PathBuf>,
    /// A header may expand `__FILE__`, perhaps through a macro of the source's.
    pub header_names_itself: bool,
    /// Each file's time of change. Never part of a key, it shows an edit that was undone mid-build.
    change_times: Vec<(i64, i64)>,
}

impl Tree {
    pub fn gather(
        text: &[u8],
        search_dirs: Option<&[PathBuf]>,
        system_dirs: &[&str],
    ) -> Result<Tree, Bypass> {
        let Scan { includes, names_itself } = scan::scan(text)?;
        if includes.is_empty() {
            return Ok(Tree::default());
        }
        let unsure =
            || Bypass::new(OCLSHIM_BYPASS_UNKNOWN_FLAG, "drivers differ on which folders these flags name");
        let mut walk = Walk { search_dirs: search_dirs.ok_or_else(unsure)?, system_dirs, ..Walk::default() };
        if let Some(file) = walk.search_dirs.iter().find(|dir| dir.is_file()) {
            return Err(unreadable(file, "`-I` names a file, which clang reads as a map of headers"));
        }
        walk.tree.header_names_itself = names_itself;
        walk.follow(&includes, None, 0)?;
        walk.tree.digest = Some(walk.fields.hash());
        Ok(walk.tree)
    }
}

type FileId = (u64, u64);

/// Where a file is, and whether it belongs to the project rather than to the system.
#[derive(Clone, Copy)]
struct Place<'a> {
    path: &'a Path,
    in_project: bool,
}

#[derive(Default)]
struct Walk<'a> {
    search_dirs: &'a [PathBuf],
    system_dirs: &'a [&'a str],
    fields: Writer,
    tree: Tree,
    /// Each file's index in the tree. `#pragma once` can tell one file from two alike.
    files: HashMap<FileId, (usize, Rc<Scan>)>,
    /// Files whose includes have been followed, with the folder that they were seen in.
    followed: HashSet<(FileId, FileId)>,
    /// What each path led to. As a `Path`, "v.h/" would equal "v.h".
    seen: HashMap<OsString, Option<usize>>,
    lookups: usize,
    size: usize,
}

impl Walk<'_> {
    fn follow(
        &mut self,
        includes: &[Include],
        includer_dir: Option<Place>,
        depth: usize,
    ) -> Result<(), Bypass> {
        for include in includes {
            let name = path(&include.name);
            let mut look = |dir: &Path, in_project: bool| {
                self.look(
                    Place { path: &dir.join(name), in_project: in_project && name.is_relative() },
                    depth,
                )
            };
            look(Path::new(""), true)?;
            if let Some(dir) = includer_dir {
                look(dir.path, dir.in_project)?;
            }
            let mut found = false;
            for dir in self.search_dirs {
                // Naming a system folder in `-I` does not move it ahead of the others.
                found |= self.look(Place { path: &dir.join(name), in_project: name.is_relative() }, depth)?
                    && !self.system_dirs.iter().any(|system| dir == Path::new(system));
            }
            for dir in self.system_dirs.iter().filter(|_| !found || include.next) {
                self.look(Place { path: &Path::new(dir).join(name), in_project: false }, depth)?;
            }
        }
        Ok(())
    }

    /// Gives whether a file is there.
    fn look(&mut self, place: Place, depth: usize) -> Result<bool, Bypass> {
        self.lookups += 1;
        check_count("places to look", self.lookups, MAX_LOOKUPS)?;
        let index = match self.seen.get(place.path.as_os_str()) {
            Some(index) => *index,
            None => self.visit(place, depth)?,
        };
        self.fields.number(index.map_or(0, |index| index as u64 + 1));
        Ok(index.is_some())
    }

    fn visit(&mut self, place: Place, depth: usize) -> Result<Option<usize>, Bypass> {
        let Some(metadata) = inspect(place.path)? else {
            self.seen.insert(place.path.into(), None);
            return Ok(None);
        };
        let id = (metadata.dev(), metadata.ino());
        let (index, scan) = match self.files.get(&id) {
            Some(known) => known.clone(),
            None => self.read(place.path, &metadata)?,
        };
        self.seen.insert(place.path.into(), Some(index));
        self.tree.headers[index].paths.extend(place.in_project.then(|| place.path.into()));

        let dir = place.path.parent().unwrap_or(place.path);
        if !scan.includes.is_empty() {
            let dir_metadata = fs::metadata(dir.join(".")).map_err(|cause| unreadable(dir, cause))?;
            if self.followed.insert((id, (dir_metadata.dev(), dir_metadata.ino()))) {
                check_count("levels of includes", depth + 2, MAX_DEPTH)?;
                self.follow(&scan.includes, Some(Place { path: dir, ..place }), depth + 1)?;
            }
        }
        Ok(Some(index))
    }

    fn read(&mut self, path: &Path, metadata: &Metadata) -> Result<(usize, Rc<Scan>), Bypass> {
        let index = self.files.len();
        check_count("headers", index + 1, MAX_FILES)?;
        self.size = self.size.saturating_add(metadata.len() as usize);
        check_count("bytes of headers", self.size, OCLSHIM_MAX_SOURCE_SIZE)?;
        // It may have become a pipe since it was inspected.
        let file = OpenOptions::new().read(true).custom_flags(libc::O_NONBLOCK).open(path);
        let file = file.map_err(|cause| unreadable(path, cause))?;
        // Files that hold more than their size, as under /proc, are not what they seem.
        let contents = files::read_open(&file, path, metadata.len(), metadata.len() as usize);
        let contents = contents.map_err(|cause| unreadable(path, cause))?;
        let scan = Rc::new(scan::scan(&contents).map_err(|bypass| bypass.within(path))?);

        self.fields.number(u64::MAX).bytes(blake3::hash(&contents).as_bytes());
        self.tree.header_names_itself |= scan.names_itself;
        self.tree.change_times.push((metadata.ctime(), metadata.ctime_nsec()));
        self.tree.files.push(path.into());
        self.tree.headers.push(Header { paths: Vec::new(), contents });
        self.files.insert((metadata.dev(), metadata.ino()), (index, scan.clone()));
        Ok((index, scan))
    }
}

/// `None` if nothing is there.
fn inspect(path: &Path) -> Result<Option<Metadata>, Bypass> {
    match fs::metadata(path) {
        Ok(metadata) if metadata.is_file() => Ok(Some(metadata)),
        Ok(_) => Err(unreadable(path, "not a regular file")),
        Err(cause) if matches!(cause.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => Ok(None),
        Err(cause) => Err(unreadable(path, cause)),
    }
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Bypass {
    Bypass::new(OCLSHIM_BYPASS_UNREADABLE_INCLUDE, format!("{}: {cause}", path.display()))
}

pub(super) fn check_count(what: &str, count: usize, limit: usize) -> Result<(), Bypass> {
    if count <= limit {
        return Ok(());
    }
    Err(Bypass::new(OCLSHIM_BYPASS_INCLUDE_LIMIT, format!("more than {limit} {what}")))
}
