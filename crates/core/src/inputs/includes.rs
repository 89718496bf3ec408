//! Follows a source's includes through the file system, and hashes what it finds.
//!
//! Drivers search in different orders, so every place where any of them might
//! look is a dependency, whether it holds the file or not.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use super::conditions::KnownMacros;
use super::in_memory::{InMemory, Program};
use super::macros::Expander;
use super::options::{self, SearchDirs};
use super::places::{self, Places};
use super::scan::{self, Include, MAX_LOOKUPS, Scan, check_count};
use super::stamp::{PathState, Stamp};
use super::sweep::sweep;
use super::texts::Text;
use super::tree::{Found, Tree};
use crate::base::limits::MAX_SOURCE_SIZE;
use crate::base::{Result, quoted};
use crate::format::Writer;
use crate::model::{Bypass, Reason, Source};
use crate::os::files::{FileId, FileKind};
use crate::os::{files, paths};

const MAX_DEPTH: usize = 64;
const MAX_FILES: usize = 4096;

/// In a digest, these stand before what is not the number of a file.
const NEW_FILE: u64 = u64::MAX;
const FURTHER_PLACE: u64 = u64::MAX - 1;
const UNREADABLE: u64 = u64::MAX - 2;
const BUILTIN_PLACE: u64 = u64::MAX - 3;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Rules {
    Current,
    /// Those behind the keys in a bundle of version 1: every branch is followed, and every `-I` counts.
    Version1,
}

impl Tree {
    /// Fails if not even the likely files are known.
    pub fn gather(program: &Program, rules: Rules) -> Result<Tree, Bypass> {
        let mut of_flags = options::scan(program.flags)?;
        let likely: Vec<PathBuf> =
            of_flags.includes.iter().map(|likely| paths::from_bytes(&likely.name).into()).collect();
        of_flags
            .includes
            .extend(places::replaced_header(program.flags, program.profile).map(Include::anywhere));
        let of_texts = program.texts.iter().map(|text| scan::scan(text.bytes()));
        let scans: Vec<Scan> = [of_flags].into_iter().chain(of_texts).collect();

        let in_memory = InMemory::new(program, &scans);
        let mut tree = Tree {
            uncacheable_reason: scans.iter().find_map(|scan| scan.uncacheable_reason.clone()),
            ..Tree::default()
        };
        if scans.iter().all(|scan| scan.includes.is_empty() && scan.computed.is_empty() && !scan.hides_names)
            && !in_memory.check_pasting(&mut tree)
        {
            return Ok(Tree { uncacheable_reason: tree.uncacheable_reason, ..Tree::default() });
        }
        let mut dirs = SearchDirs::of(program.flags);
        dirs.possible.extend(likely);
        dirs.are_surely_searched &= !program.may_lose_options && program.injected_flags.is_empty();
        if rules == Rules::Current {
            let mut seen = HashSet::new();
            dirs.plain.retain(|dir| seen.insert(dir.as_os_str().to_owned()));
        }
        let mut macros = KnownMacros::new(program.flags, program.injected_flags, program.profile);
        macros.knows_nothing |= rules == Rules::Version1 || program.may_lose_options;
        tree.started = Some(SystemTime::now());
        let places = &Places::new(dirs, &program.profile.headers);
        let mut walk = Walk { in_memory, places, macros, tree, state: Progress::default() };
        match walk.run() {
            Ok(()) => Ok(walk.finish(rules)),
            Err(why) => Err(walk.tree.uncacheable_reason.unwrap_or(why)),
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
    was_found: bool,
}

/// Its methods fail when not even a guess is possible. A lesser fault is noted, and the walk goes on.
struct Walk<'a> {
    in_memory: InMemory<'a>,
    places: &'a Places,
    macros: KnownMacros<'a>,
    tree: Tree,
    state: Progress,
}

#[derive(Default)]
struct Progress {
    /// For each search, the file in each place.
    searches: Writer,
    /// For each search, whether the working directory has the file that `-I` gives anyway.
    also_in_working_dir: Vec<u8>,
    /// Each file and each answer as it is met, which is what keys of version 1 have.
    version_1_fields: Writer,
    /// Each file's index in the tree. `#pragma once` can tell one file from two that are alike.
    files: HashMap<FileId, usize>,
    /// Files whose includes have been followed, with the folder that they were seen in, and its path.
    followed: HashMap<(FileId, Option<FileId>), PathBuf>,
    /// Paths that lead to one such folder.
    twin_dirs: HashSet<PathBuf>,
    /// What each path led to. As a `Path`, "v.h/" would equal "v.h".
    seen: HashMap<OsString, Option<usize>>,
    computed: Vec<Computed>,
    /// Includes in branches that cannot be taken, as far as is known yet.
    skipped: Vec<(Scan, Includer)>,
    has_include_next: bool,
    hides_names: bool,
    lookups: usize,
    size: usize,
    expansion_work: usize,
}

impl Walk<'_> {
    fn run(&mut self) -> Result<(), Bypass> {
        let (dirs, InMemory { program, scans, .. }) = (&self.places.dirs, &self.in_memory);
        let (program, scans) = (*program, *scans);
        if dirs.are_unknown {
            return Err(Bypass::new(Reason::UnknownFlag, "an `-I` folder starts from the system root"));
        }
        let possible = dirs.possible.iter().filter(|_| scans[0].includes.is_empty());
        if let Some(file) = dirs.plain.iter().chain(possible).find(|dir| files::is_file(dir)) {
            return Err(unreadable(file, "`-I` names a file, which clang reads as a map of headers"));
        }
        // Intel's compilers treat a header from memory as if it lay in the working directory, beside the files there.
        let folder_of = |header: &&Source| {
            let dir = paths::from_bytes(header.name()).parent()?;
            Some(Place { path: dir.into(), in_project: dir.is_relative() })
        };
        for (scan, dir) in
            scans.iter().zip([None, None].into_iter().chain(program.texts[1..].iter().map(folder_of)))
        {
            self.follow(scan, &Includer { dir, ..Includer::default() })?;
        }
        // A header that is found may define macros that name more headers, or that open more branches.
        loop {
            let before = (self.state.lookups, self.state.computed.len());
            self.follow_computed()?;
            self.state.hides_names |= self.in_memory.check_pasting(&mut self.tree);
            self.follow_skipped()?;
            if before == (self.state.lookups, self.state.computed.len()) {
                break;
            }
        }
        let mut unresolved =
            self.state.computed.iter().filter(|one| !one.was_found && !one.followed.is_empty());
        if let Some(Computed { line, .. }) =
            unresolved.next().filter(|_| program.profile.may_predefine_any_macro)
        {
            // The real name may come from a macro that only the driver knows.
            self.tree.note(Bypass::new(Reason::MacroInclude, quoted(line.name.trim_ascii())));
            self.state.hides_names = true;
        }
        if self.state.hides_names { self.follow_likely_headers() } else { Ok(()) }
    }

    fn finish(self, rules: Rules) -> Tree {
        let Walk {
            places,
            mut tree,
            state: Progress { mut searches, mut version_1_fields, also_in_working_dir, has_include_next, .. },
            ..
        } = self;
        searches.list(&places.dirs.plain, |out, dir| _ = out.number(places.is_system_dir(dir).into()));
        // `#include_next` goes on from where its file was found, and clang drops a folder that it has already.
        if has_include_next {
            let id_of = |dir: &PathBuf| Stamp::at(dir).ok().flatten().map(|stamp| stamp.id);
            let ids: Vec<_> = [PathBuf::from(".")].iter().chain(&places.dirs.plain).map(id_of).collect();
            let first_of = |id| ids.iter().position(|other| *other == id).unwrap_or(0) as u64;
            searches.bytes(also_in_working_dir).list(&ids, |out, id| _ = out.number(first_of(*id)));
        }
        tree.search_digest = searches.hash();
        let fields = match rules {
            Rules::Current => searches.list(&tree.headers, |out, found| _ = out.bytes(found.text.digest)),
            Rules::Version1 => &mut version_1_fields,
        };
        tree.digest = Some(fields.hash());
        tree.uses_file_macro &= !tree.headers.is_empty();
        tree
    }

    fn follow(&mut self, scan: &Scan, includer: &Includer) -> Result<(), Bypass> {
        self.tree.uses_file_macro |= scan.uses_file_macro;
        self.state.hides_names |= scan.hides_names;
        let taken = self.macros.may_be_taken(&scan.branches);
        let is_taken = |line: &&Include| line.branch.is_none_or(|index| taken[index]);
        let others = |lines: &[Include]| Vec::from_iter(lines.iter().filter(|line| !is_taken(line)).cloned());
        let (includes, computed) = (others(&scan.includes), others(&scan.computed));
        if !includes.is_empty() || !computed.is_empty() {
            let rest = Scan { includes, computed, branches: scan.branches.clone(), ..Scan::default() };
            self.state.skipped.push((rest, includer.clone()));
        }
        for line in scan.computed.iter().filter(is_taken) {
            let (line, includer) = (line.clone(), includer.clone());
            self.state.computed.push(Computed {
                line,
                includer,
                followed: BTreeSet::new(),
                was_found: false,
            });
        }
        scan.includes
            .iter()
            .filter(is_taken)
            .try_for_each(|line| self.search(&line.name, line.next, includer).map(drop))
    }

    fn follow_skipped(&mut self) -> Result<(), Bypass> {
        if !self.state.skipped.is_empty() {
            self.macros.knows_nothing |= self.tree.uncacheable_reason.is_some();
            self.macros.learn(&self.in_memory.definitions_with(&self.tree.texts())[1..]);
        }
        std::mem::take(&mut self.state.skipped)
            .iter()
            .try_for_each(|(scan, includer)| self.follow(scan, includer))
    }

    fn follow_computed(&mut self) -> Result<(), Bypass> {
        if self.state.computed.is_empty() {
            return Ok(());
        }
        let headers = self.tree.texts();
        let all = self.in_memory.definitions_with(&headers);
        let mut expander =
            Expander::new(all[0], &all[1..], self.in_memory.program.profile, &mut self.state.expansion_work);
        let expanded: Vec<_> = self.state.computed.iter().map(|one| expander.names(&one.line.name)).collect();
        for (index, names) in expanded.into_iter().enumerate() {
            let Computed { line, includer, followed, .. } = &mut self.state.computed[index];
            let (next, includer) = (line.next, includer.clone());
            let Some(mut names) = names else {
                let why = Bypass::new(Reason::MacroInclude, quoted(line.name.trim_ascii()));
                let file = includer.file.map(|index| &self.tree.headers[index].file);
                self.tree.note(file.into_iter().fold(why, |why, file| why.within(file)));
                self.state.hides_names = true;
                continue;
            };
            names.retain(|name| followed.insert(name.clone()));
            for name in names {
                self.state.computed[index].was_found |= self.search(&name, next, &includer)?;
            }
        }
        Ok(())
    }

    /// For a name that cannot be known, every file that looks like a header is taken instead.
    fn follow_likely_headers(&mut self) -> Result<(), Bypass> {
        let own = self.tree.headers.iter().filter(|found| !found.paths.is_empty());
        let beside = own.filter_map(|found| found.file.parent());
        let roots: Vec<&Path> = self.places.of_project().chain(beside).collect();
        let too_many = || Bypass::new(Reason::IncludeLimit, "too many files could be meant");
        let swept = sweep(&roots, self.places).ok_or_else(too_many)?;
        for root in roots.iter().map(|root| root.join(".")) {
            self.tree.paths_tried.push((root.clone(), PathState::of(&Stamp::at(&root))));
        }
        self.tree.listed_folders = swept.folders;
        self.macros.knows_nothing = true;
        for path in swept.headers {
            let index = self.find(b"", Place { path: path.clone(), in_project: false }, 0)?;
            self.state.searches.bytes(paths::to_bytes(&path)).number(number_of(index));
        }
        Ok(())
    }

    /// Gives whether any place has the file.
    fn search(&mut self, name: &[u8], next: bool, includer: &Includer) -> Result<bool, Bypass> {
        let (places, path, depth) = (self.places, paths::from_bytes(name), includer.depth);
        let under =
            |dir: &Path, own: bool| Place { path: dir.join(path), in_project: own && path.is_relative() };
        let mut answers = Vec::with_capacity(4 + places.dirs.plain.len());
        let mut look = |walk: &mut Self, place: Place| {
            let index = walk.find(name, place, depth)?;
            walk.state.version_1_fields.number(number_of(index));
            answers.push(number_of(index));
            Ok(index)
        };
        let mut nearby = [look(self, under(Path::new(""), true))?, None];
        if let Some(dir) = &includer.dir {
            nearby[1] = look(self, under(&dir.path, dir.in_project))?;
        }
        let mut in_dirs = None;
        for dir in &places.dirs.plain {
            // Naming a system folder in `-I` does not move it ahead of the others.
            in_dirs = in_dirs.or(look(self, under(dir, true))?.filter(|_| !places.is_system_dir(dir)));
        }
        let goes_on = in_dirs.is_none() || next || places.dirs.are_disputed;
        for dir in places.search.system_dirs.iter().filter(|_| goes_on) {
            look(self, under(Path::new(dir), false))?;
        }
        // The other places count only if they hold the file, so that an empty one costs no hit.
        let mut add = |walk: &mut Self, numbers: &[u64]| {
            numbers.iter().for_each(|number| _ = walk.state.version_1_fields.number(*number));
            answers.extend(numbers);
        };
        if let Some(dir) = places.search.builtin_dir.filter(|_| goes_on && path.is_relative())
            && let Some(index) = self.find(name, under(Path::new(dir), true), depth)?
            && !nearby.contains(&Some(index))
        {
            add(self, &[BUILTIN_PLACE, index as u64]);
        }
        for (rank, dir) in places.further_dirs().filter(|_| path.is_relative()) {
            if let Some(index) = self.find(name, under(dir, true), depth)? {
                add(self, &[FURTHER_PLACE, rank, index as u64]);
            }
        }
        for path in places.beside_source(path, includer.file.is_none()) {
            if let Some(index) = self.find(name, Place { path: path.clone(), in_project: false }, depth)? {
                let detail = format!("{} lies where the driver puts the source", path.display());
                self.tree.note(Bypass::new(Reason::UncertainSource, detail));
                add(self, &[FURTHER_PLACE, index as u64]);
            }
        }

        // The driver may have a header of its own under this name, with any macros in it.
        self.macros.any_may_be_defined |= in_dirs.is_none() && nearby == [None, None];
        self.state.has_include_next |= next;
        let is_found = answers.iter().any(|answer| *answer != 0);
        // It is the same program whether or not it is built from inside its `-I` folder.
        let is_redundant = in_dirs.is_some()
            && nearby[0] == in_dirs
            && nearby[1].is_none_or(|index| Some(index) == in_dirs)
            && places.dirs.are_surely_searched;
        answers[0] *= u64::from(!is_redundant);
        self.state.also_in_working_dir.push(is_redundant.into());
        self.state.searches.bytes(name).list(&answers, |out, answer| _ = out.number(*answer));
        Ok(is_found)
    }

    /// Gives the index in the tree of the file at `place`, and follows its includes.
    fn find(&mut self, name: &[u8], place: Place, depth: usize) -> Result<Option<usize>, Bypass> {
        self.state.lookups += 1;
        check_count("places to look", self.state.lookups, MAX_LOOKUPS)?;
        if let Some(index) = self.state.seen.get(place.path.as_os_str()) {
            return Ok(*index);
        }
        let stamp = Stamp::at(&place.path);
        self.tree.paths_tried.push((place.path.clone(), PathState::of(&stamp)));
        let found = match stamp {
            Ok(None) => {
                self.tree.missing.extend(place.in_project.then(|| place.path.clone()));
                None
            }
            Ok(Some(stamp)) if stamp.kind == FileKind::File => {
                Some((self.read(name, &place.path, &stamp)?, stamp.id))
            }
            Ok(Some(stamp)) if stamp.kind == FileKind::Folder => self.skip(&place.path, "not a regular file"),
            Ok(Some(_)) => return Err(unreadable(&place.path, "not a regular file")),
            Err(cause) => self.skip(&place.path, cause),
        };
        self.state.seen.insert(place.path.clone().into(), found.map(|(index, _)| index));
        let Some((index, id)) = found else { return Ok(None) };
        self.tree.headers[index].paths.extend(place.in_project.then(|| place.path.clone()));
        self.enter(place, index, id, depth)?;
        Ok(Some(index))
    }

    /// For what no compiler can read either.
    fn skip<T>(&mut self, path: &Path, cause: impl std::fmt::Display) -> Option<T> {
        self.tree.note(unreadable(path, cause));
        self.state.searches.number(UNREADABLE);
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
        if let Some(first) = self.state.followed.get(&(id, dir_id)) {
            // A changed link could make these two different folders, and leave the file the same.
            let state = dir_id.map_or(PathState::Missing, PathState::Folder);
            for dir in [first, dir].map(|dir| dir.join(".")) {
                self.tree
                    .paths_tried
                    .extend(self.state.twin_dirs.insert(dir.clone()).then_some((dir, state)));
            }
            return Ok(());
        }
        // A file that is linked into two folders has other neighbours in each, so it matters which path found it.
        if self.state.followed.keys().any(|(other, _)| *other == id) {
            self.state.searches.number(NEW_FILE).number(self.state.lookups as u64);
        }
        self.state.followed.insert((id, dir_id), dir.into());
        check_count("levels of includes", depth + 2, MAX_DEPTH)?;
        self.follow(&text.scan, &includer(dir.into()))
    }

    /// Gives the file's index in the tree.
    fn read(&mut self, name: &[u8], path: &Path, stamp: &Stamp) -> Result<usize, Bypass> {
        if let Some(index) = self.state.files.get(&stamp.id) {
            return Ok(*index);
        }
        let index = self.state.files.len();
        check_count("headers", index + 1, MAX_FILES)?;
        self.state.size = self.state.size.saturating_add(usize::try_from(stamp.size).unwrap_or(usize::MAX));
        check_count("bytes of headers", self.state.size, MAX_SOURCE_SIZE)?;
        let text = Text::read(path).map_err(|cause| unreadable(path, cause))?;
        if let Some(why) = &text.scan.uncacheable_reason {
            self.tree.note(why.clone().within(path));
        }
        self.state.version_1_fields.number(NEW_FILE).bytes(text.digest);
        self.tree.headers.push(Found { name: name.into(), file: path.into(), paths: Vec::new(), text });
        self.state.files.insert(stamp.id, index);
        Ok(index)
    }
}

/// 0 stands for no file.
fn number_of(index: Option<usize>) -> u64 {
    index.map_or(0, |index| index as u64 + 1)
}

fn unreadable(path: &Path, cause: impl std::fmt::Display) -> Bypass {
    Bypass::new(Reason::UnreadableInclude, format!("{}: {cause}", path.display()))
}
