//! Follows a source's includes through the file system, and hashes what it finds.
//!
//! Drivers search in different orders, so every place where any of them might
//! look is a dependency, whether it holds the file or not.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::time::SystemTime;

use super::drivers::Driver;
use super::macros::{Definitions, Expander};
use super::options::{self, SearchDirs};
use super::places::{self, Places};
use super::scan::{self, Include, Scan};
use super::sweep::sweep;
use super::texts::{self, Proof, Text};
use super::watch::{Sight, Stamp};
use crate::base::limits::MAX_SOURCE_SIZE;
use crate::base::{Result, quoted};
use crate::format::Writer;
use crate::model::{Bypass, Flags, Reason, Source};
use crate::os::files::{FileId, FileKind};
use crate::os::{files, paths};

pub const MAX_DEPTH: usize = 64;
pub const MAX_FILES: usize = 4096;
pub const MAX_LOOKUPS: usize = 200_000;

/// In the digest, these stand before what is not the number of a file.
const NEW_FILE: u64 = u64::MAX;
const FURTHER_PLACE: u64 = u64::MAX - 1;
const NO_TEXT: u64 = u64::MAX - 2;
const BUILTIN_PLACE: u64 = u64::MAX - 3;

#[derive(Debug, PartialEq)]
pub struct Found {
    /// The first path to it.
    pub file: PathBuf,
    /// Those that reach it through the working directory or the flags.
    pub paths: Vec<PathBuf>,
    pub text: Arc<Text>,
}

/// All that a source's includes depend on.
#[derive(Debug, Default)]
pub struct Tree {
    /// Of contents and absences, but of no path: a project may move. `None` if nothing is included.
    pub digest: Option<[u8; 32]>,
    pub headers: Vec<Found>,
    /// A header may expand `__FILE__`, perhaps through a macro of the source's.
    pub header_names_itself: bool,
    /// The first reason why this may not be all. The rest then holds what the program may well read.
    pub doubt: Option<Bypass>,
    pub is_beyond_guessing: bool,
    /// Every path that was tried. Never part of a key, their stamps show an edit that was undone mid-build.
    pub sights: Vec<(PathBuf, Sight)>,
    /// Folders whose names were read. A build may well write there, so they count in no comparison.
    pub listings: Vec<(PathBuf, Stamp)>,
    /// When the first path was tried.
    pub started: Option<SystemTime>,
}

impl PartialEq for Tree {
    fn eq(&self, other: &Tree) -> bool {
        (self.digest, &self.doubt, &self.sights) == (other.digest, &other.doubt, &other.sights)
    }
}

impl Tree {
    pub fn unknown(why: Bypass) -> Tree {
        Tree { doubt: Some(why), is_beyond_guessing: true, ..Tree::default() }
    }

    /// `texts` are the source and its headers in memory.
    pub fn gather(texts: &[&Source], flags: &Flags, driver: Driver, proof: Proof) -> Tree {
        let mut scans: Vec<Scan> = texts.iter().map(|text| scan::scan(text.bytes())).collect();
        // What the flags bring in is one more text.
        let mut of_flags = Scan { doubt: options::check_macros(flags).err(), ..Scan::default() };
        of_flags.hides_names = of_flags.doubt.as_ref().is_some_and(|why| why.reason != Reason::TimeMacro);
        if let Err(why) = options::check_options(flags) {
            let Some(names) = options::likely_paths(flags) else { return Tree::unknown(why) };
            of_flags.includes = names.into_iter().map(|name| Include { name, next: true }).collect();
            of_flags.doubt = Some(why);
        }
        let likely: Vec<PathBuf> =
            of_flags.includes.iter().map(|likely| paths::from_bytes(&likely.name).into()).collect();
        let replaced = places::replaced_header(flags, driver);
        of_flags.includes.extend(replaced.map(|name| Include { name: name.into(), next: true }));
        scans.insert(0, of_flags);

        let doubt = scans.iter().find_map(|scan| scan.doubt.clone());
        if scans.iter().all(|scan| scan.includes.is_empty() && scan.computed.is_empty() && !scan.hides_names)
        {
            return Tree { doubt, ..Tree::default() };
        }
        let mut dirs = SearchDirs::of(flags);
        dirs.possible.extend(likely);
        let places = Places::new(dirs, driver);
        let mut walk = Walk::new(&places, proof);
        walk.tree.doubt = doubt;
        match walk.run(texts, &scans, flags) {
            Ok(()) => Tree { digest: Some(walk.fields.hash()), ..walk.tree },
            Err(why) => Tree::unknown(walk.tree.doubt.unwrap_or(why)),
        }
    }
}

/// Where a file is, and whether it belongs to the project rather than to the system.
#[derive(Clone)]
struct Place {
    path: PathBuf,
    in_project: bool,
}

/// A text that includes others.
#[derive(Clone, Default)]
struct Includer {
    /// Its index in the tree, unless it is in memory.
    file: Option<usize>,
    dir: Option<Place>,
    depth: usize,
}

/// A directive whose name is made by macros.
struct Computed {
    line: Include,
    includer: Includer,
    followed: BTreeSet<Vec<u8>>,
}

/// Its methods fail when not even a guess is possible. A lesser doubt is noted, and the walk goes on.
struct Walk<'a> {
    places: &'a Places,
    proof: Proof,
    fields: Writer,
    tree: Tree,
    /// Each file's index in the tree. `#pragma once` can tell one file from two alike.
    files: HashMap<FileId, usize>,
    /// Files whose includes have been followed, with the folder that they were seen in, and its path.
    followed: HashMap<(FileId, Option<FileId>), PathBuf>,
    /// Paths that lead to one such folder.
    twin_dirs: HashSet<PathBuf>,
    /// What each path led to. As a `Path`, "v.h/" would equal "v.h".
    seen: HashMap<OsString, Option<usize>>,
    computed: Vec<Computed>,
    hides_names: bool,
    lookups: usize,
    size: usize,
}

impl<'a> Walk<'a> {
    fn new(places: &'a Places, proof: Proof) -> Walk<'a> {
        let tree = Tree { started: Some(SystemTime::now()), ..Tree::default() };
        let (fields, files, followed, twin_dirs, seen, computed, hides_names, lookups, size) =
            Default::default();
        Walk {
            places,
            proof,
            fields,
            tree,
            files,
            followed,
            twin_dirs,
            seen,
            computed,
            hides_names,
            lookups,
            size,
        }
    }

    fn run(&mut self, texts: &[&Source], scans: &[Scan], flags: &Flags) -> Result<(), Bypass> {
        let dirs = &self.places.dirs;
        if dirs.are_unknown {
            return Err(Bypass::new(Reason::UnknownFlag, "an `-I` folder starts from the system root"));
        }
        let possible = dirs.possible.iter().filter(|_| scans[0].includes.is_empty());
        if let Some(file) = dirs.plain.iter().chain(possible).find(|dir| files::is_file(dir)) {
            return Err(unreadable(file, "`-I` names a file, which clang reads as a map of headers"));
        }
        // Intel's compilers lay a header from memory over the working directory, beside the files there.
        let folder_of = |header: &&Source| {
            let dir = paths::from_bytes(header.name()).parent()?;
            Some(Place { path: dir.into(), in_project: dir.is_relative() })
        };
        for (scan, dir) in scans.iter().zip([None, None].into_iter().chain(texts[1..].iter().map(folder_of)))
        {
            self.follow(scan, &Includer { dir, ..Includer::default() })?;
        }
        self.follow_computed(texts, flags)?;
        if self.hides_names { self.follow_likely_headers() } else { Ok(()) }
    }

    fn note(&mut self, doubt: Bypass) {
        self.tree.doubt.get_or_insert(doubt);
    }

    fn follow(&mut self, scan: &Scan, includer: &Includer) -> Result<(), Bypass> {
        self.tree.header_names_itself |= scan.names_itself;
        self.hides_names |= scan.hides_names;
        for line in &scan.computed {
            let (line, includer) = (line.clone(), includer.clone());
            self.computed.push(Computed { line, includer, followed: BTreeSet::new() });
        }
        scan.includes.iter().try_for_each(|include| self.search(&include.name, include.next, includer))
    }

    /// A header that is found may bring more definitions, so this goes on until no new one is.
    fn follow_computed(&mut self, texts: &[&Source], flags: &Flags) -> Result<(), Bypass> {
        if self.computed.is_empty() {
            return Ok(());
        }
        let of_flags = options::definitions(flags);
        let in_memory: Vec<Definitions> = texts.iter().map(|text| scan::definitions(text.bytes())).collect();
        let mut work = 0;
        loop {
            let headers: Vec<Arc<Text>> = self.tree.headers.iter().map(|found| found.text.clone()).collect();
            let all: Vec<_> = in_memory.iter().chain(headers.iter().map(|text| text.definitions())).collect();
            let (mut expander, count) = (Expander::new(&of_flags, &all, &mut work), self.computed.len());
            for index in 0..count {
                let Computed { line, includer, followed } = &mut self.computed[index];
                let (next, includer) = (line.next, includer.clone());
                let Some(mut names) = expander.names(&line.name) else {
                    let why = Bypass::new(Reason::MacroInclude, quoted(line.name.trim_ascii()));
                    let file = includer.file.map(|index| &self.tree.headers[index].file);
                    self.note(file.into_iter().fold(why, |why, file| why.within(file)));
                    self.hides_names = true;
                    continue;
                };
                names.retain(|name| followed.insert(name.clone()));
                names.iter().try_for_each(|name| self.search(name, next, &includer))?;
            }
            if (headers.len(), count) == (self.tree.headers.len(), self.computed.len()) {
                return Ok(());
            }
        }
    }

    /// For a name that cannot be known, all that looks like a header will have to do.
    fn follow_likely_headers(&mut self) -> Result<(), Bypass> {
        let own = self.tree.headers.iter().filter(|found| !found.paths.is_empty());
        let beside = own.filter_map(|found| found.file.parent());
        let roots: Vec<&Path> = self.places.of_project().chain(beside).collect();
        let too_many = || Bypass::new(Reason::IncludeLimit, "too many files could be meant");
        let swept = sweep(&roots, self.places).ok_or_else(too_many)?;
        let sights: Vec<_> = roots
            .iter()
            .map(|root| root.join("."))
            .map(|root| (Sight::of(&Stamp::at(&root)), root))
            .collect();
        self.tree.sights.extend(sights.into_iter().map(|(sight, root)| (root, sight)));
        self.tree.listings = swept.folders;
        for path in swept.headers {
            self.fields.bytes(paths::to_bytes(&path));
            self.look(Place { path, in_project: false }, 0)?;
        }
        Ok(())
    }

    fn search(&mut self, name: &[u8], next: bool, includer: &Includer) -> Result<(), Bypass> {
        let (places, name, depth) = (self.places, paths::from_bytes(name), includer.depth);
        let under =
            |dir: &Path, own: bool| Place { path: dir.join(name), in_project: own && name.is_relative() };
        let mut nearby = [self.look(under(Path::new(""), true), depth)?, None];
        if let Some(dir) = &includer.dir {
            nearby[1] = self.look(under(&dir.path, dir.in_project), depth)?;
        }
        let mut found = false;
        for dir in &places.dirs.plain {
            // Naming a system folder in `-I` does not move it ahead of the others.
            found |= self.look(under(dir, true), depth)?.is_some()
                && !places.system_dirs.iter().any(|system| dir == Path::new(system));
        }
        let goes_on = !found || next || places.dirs.are_disputed;
        for dir in places.system_dirs.iter().filter(|_| goes_on) {
            self.look(under(Path::new(dir), false), depth)?;
        }
        // An absence from the rest leaves the digest as it is, so a folder that holds nothing costs no hit.
        if let Some(dir) = places.builtin_dir.filter(|_| goes_on && name.is_relative()) {
            let index = self.find(under(Path::new(dir), true), depth)?;
            if let Some(index) = index.filter(|_| !nearby.contains(&index)) {
                self.fields.number(BUILTIN_PLACE).number(index as u64);
            }
        }
        for (rank, dir) in places.further_dirs().filter(|_| name.is_relative()) {
            if let Some(index) = self.find(under(dir, true), depth)? {
                self.fields.number(FURTHER_PLACE).number(rank).number(index as u64);
            }
        }
        for path in places.beside_source(name, includer.file.is_none()) {
            if let Some(index) = self.find(Place { path: path.clone(), in_project: false }, depth)? {
                let detail = format!("{} lies where the driver puts the source", path.display());
                self.note(Bypass::new(Reason::UncertainSource, detail));
                self.fields.number(FURTHER_PLACE).number(index as u64);
            }
        }
        Ok(())
    }

    /// As [`Walk::find`], and the digest records the answer.
    fn look(&mut self, place: Place, depth: usize) -> Result<Option<usize>, Bypass> {
        let index = self.find(place, depth)?;
        self.fields.number(index.map_or(0, |index| index as u64 + 1));
        Ok(index)
    }

    fn find(&mut self, place: Place, depth: usize) -> Result<Option<usize>, Bypass> {
        self.lookups += 1;
        check_count("places to look", self.lookups, MAX_LOOKUPS)?;
        if let Some(index) = self.seen.get(place.path.as_os_str()) {
            return Ok(*index);
        }
        let stamp = Stamp::at(&place.path);
        self.tree.sights.push((place.path.clone(), Sight::of(&stamp)));
        let found = match stamp {
            Ok(None) => None,
            Ok(Some(stamp)) if stamp.kind == FileKind::File => {
                Some((self.read(&place.path, &stamp)?, stamp.id))
            }
            Ok(Some(stamp)) if stamp.kind == FileKind::Folder => self.skip(&place.path, "not a regular file"),
            Ok(Some(_)) => return Err(unreadable(&place.path, "not a regular file")),
            Err(cause) => self.skip(&place.path, cause),
        };
        self.seen.insert(place.path.clone().into(), found.map(|(index, _)| index));
        let Some((index, id)) = found else { return Ok(None) };
        self.tree.headers[index].paths.extend(place.in_project.then(|| place.path.clone()));
        self.enter(place, index, id, depth)?;
        Ok(Some(index))
    }

    /// For what no compiler can read either.
    fn skip<T>(&mut self, path: &Path, cause: impl std::fmt::Display) -> Option<T> {
        self.note(unreadable(path, cause));
        self.fields.number(NO_TEXT);
        None
    }

    /// Follows a file's includes, once for each folder that it is seen in.
    fn enter(&mut self, place: Place, index: usize, id: FileId, depth: usize) -> Result<(), Bypass> {
        let text = self.tree.headers[index].text.clone();
        let includer =
            |dir| Includer { file: Some(index), dir: Some(Place { path: dir, ..place }), depth: depth + 1 };
        if text.scan.includes.is_empty() && text.scan.computed.is_empty() {
            return self.follow(&text.scan, &Includer::default());
        }
        let dir = place.path.parent().unwrap_or(&place.path);
        let dir_id = Stamp::at(&dir.join(".")).map_err(|cause| unreadable(dir, cause))?.map(|stamp| stamp.id);
        if let Some(first) = self.followed.get(&(id, dir_id)) {
            // A changed link could part the two folders, and leave the file the same.
            let sight = dir_id.map_or(Sight::Nothing, Sight::Folder);
            for dir in [first, dir].map(|dir| dir.join(".")) {
                self.tree.sights.extend(self.twin_dirs.insert(dir.clone()).then_some((dir, sight)));
            }
            return Ok(());
        }
        self.followed.insert((id, dir_id), dir.into());
        check_count("levels of includes", depth + 2, MAX_DEPTH)?;
        self.follow(&text.scan, &includer(dir.into()))
    }

    /// Gives the file's index in the tree.
    fn read(&mut self, path: &Path, stamp: &Stamp) -> Result<usize, Bypass> {
        if let Some(index) = self.files.get(&stamp.id) {
            return Ok(*index);
        }
        let index = self.files.len();
        check_count("headers", index + 1, MAX_FILES)?;
        self.size = self.size.saturating_add(usize::try_from(stamp.size).unwrap_or(usize::MAX));
        check_count("bytes of headers", self.size, MAX_SOURCE_SIZE)?;
        let text = texts::read(path, stamp, self.proof).map_err(|cause| unreadable(path, cause))?;
        if let Some(doubt) = &text.scan.doubt {
            self.note(doubt.clone().within(path));
        }
        self.fields.number(NEW_FILE).bytes(text.digest);
        self.tree.headers.push(Found { file: path.into(), paths: Vec::new(), text });
        self.files.insert(stamp.id, index);
        Ok(index)
    }
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Bypass {
    Bypass::new(Reason::UnreadableInclude, format!("{}: {cause}", path.display()))
}

pub(super) fn check_count(what: &str, count: usize, limit: usize) -> Result<(), Bypass> {
    if count <= limit {
        return Ok(());
    }
    Err(Bypass::new(Reason::IncludeLimit, format!("more than {limit} {what}")))
}
