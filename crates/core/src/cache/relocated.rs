//! Lays out a recording's headers in a scratch folder, which stands for the root of the machine that
//! recorded them. A key has the contents of headers but not their paths, so copies give the same key.

use std::ffi::OsStr;
use std::io::{self, ErrorKind};
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use crate::base::{Error, Result, quoted};
use crate::format::{Recorded, recording};
use crate::inputs::Inputs;
use crate::model::{Flags, Recipe, Role, is_space, without_quotes};
use crate::os::files::TemporaryDir;
use crate::os::{files, paths};

#[derive(Clone)]
pub(crate) struct RelocatedHeaders {
    /// With include folders that lead to the copies.
    pub recipe: Arc<Recipe>,
    /// What was put before absolute include folders. `None` if no folder had to change.
    pub root: Option<Vec<u8>>,
    pub original: Arc<Recorded>,
}

impl RelocatedHeaders {
    /// Enters the working directory among the copies, so it is for a worker process. Absolute include
    /// folders lead to the copies only with `moves_folders`.
    pub fn around_this_process(
        scratch: &Path,
        recorded: &Arc<Recorded>,
        moves_folders: bool,
    ) -> Result<RelocatedHeaders> {
        let working_dir = lay_out(scratch, recorded)?;
        paths::enter(&working_dir).map_err(|cause| Error::io("enter", &working_dir, cause))?;
        if !moves_folders {
            return Ok(RelocatedHeaders {
                recipe: recorded.recipe.clone(),
                root: None,
                original: recorded.clone(),
            });
        }
        let depth = working_dir.strip_prefix(scratch).map_or(0, |inside| inside.components().count());
        let root = [".", &"/..".repeat(depth)].concat().into_bytes();
        Ok(RelocatedHeaders::new(&recorded.recipe, recorded, root, None))
    }

    /// Relative include folders of `recipe` are moved too.
    pub fn beside_this_process(
        scratch: &Path,
        recorded: &Arc<Recorded>,
        recipe: &Recipe,
    ) -> Result<RelocatedHeaders> {
        let working_dir = lay_out(scratch, recorded)?;
        Ok(RelocatedHeaders::new(
            recipe,
            recorded,
            paths::to_bytes(scratch).into(),
            Some(paths::to_bytes(&working_dir)),
        ))
    }

    /// For an application, whose working directory is not ours to change: `-I` names the copies instead.
    /// Gives the recipe to ask for, and the folder, which must outlast the build.
    pub fn in_temporary_dir(recorded: Arc<Recorded>) -> Result<(Recipe, RelocatedHeaders, TemporaryDir)> {
        let place = paths::temporary_dir();
        let copies =
            TemporaryDir::new(&place, "oclshim-").map_err(|cause| Error::io("write in", &place, cause))?;
        let working_dir_first = |step: &Recipe| {
            step.source().map(|_| [b"-I . ", step.flags().text().unwrap_or_default()].concat())
        };
        let recipe = recorded.recipe.with_flags(&working_dir_first);
        let relocated = RelocatedHeaders::beside_this_process(copies.path(), &recorded, &recipe)?;
        Ok((recipe, relocated, copies))
    }

    /// Drivers look in the working directory before any `-I` folder, and would build another program.
    pub fn check_none_is_hidden(&self, inputs: &Inputs) -> Result<()> {
        let packed = || {
            let headers = self.original.headers.iter();
            headers.flat_map(|header| {
                header.paths.iter().filter_map(|path| Some((path.file_name()?, &header.contents)))
            })
        };
        let hides = |file: &PathBuf| {
            let mut namesakes = packed().filter(|(name, _)| file.file_name() == Some(name)).peekable();
            let is_same =
                |contents: &Vec<u8>| files::read(file, contents.len()).is_ok_and(|read| read == *contents);
            file.is_relative()
                && namesakes.peek().is_some()
                && files::is_file(file)
                && !namesakes.any(|(_, contents)| is_same(contents))
        };
        let found = inputs.files().unwrap_or_else(|_| packed().map(|(name, _)| name.into()).collect());
        found.into_iter().find(hides).map_or(Ok(()), |file| {
            Err(Error::unsupported(format!(
                "its source would include {} in the working directory, \
                 in place of its own header of that name; run from another folder",
                file.display()
            )))
        })
    }

    fn new(
        recipe: &Recipe,
        recorded: &Arc<Recorded>,
        root: Vec<u8>,
        working_dir: Option<&[u8]>,
    ) -> RelocatedHeaders {
        let move_dirs = |step: &Recipe| {
            move_include_dirs(step.flags().parsed().ok()?, &root, working_dir)
                .filter(|_| !recorded.headers.is_empty())
        };
        let has_moved = recipe.steps().into_iter().any(|step| move_dirs(step).is_some());
        let recipe = recipe.with_flags(&move_dirs).into();
        RelocatedHeaders { recipe, root: has_moved.then_some(root), original: recorded.clone() }
    }

    /// Drivers write in-memory headers into a folder of their own, by their names.
    pub fn check_header_names(recipe: &Recipe) -> Result<()> {
        let mut names = recipe
            .steps()
            .into_iter()
            .flat_map(Recipe::headers)
            .map(|header| paths::from_bytes(header.name()));
        names.find(|name| !paths::stays_below(name)).map_or(Ok(()), |name| Err(escapes(name)))
    }
}

/// The flags with `root` before each absolute `-I` folder, and `working_dir` before each relative one.
/// `None` if that changes nothing.
fn move_include_dirs(flags: &Flags, root: &[u8], working_dir: Option<&[u8]>) -> Option<Vec<u8>> {
    // Where drivers differ on where words end, even a blank between them may be part of a value.
    let words_as_written =
        || flags.items().iter().map(|item| &item.written[..]).collect::<Vec<_>>().join(&b' ');
    if flags.kept_whole() && words_as_written() != flags.tidy().trim_ascii() {
        return None;
    }
    let moved = |role: &Role| {
        let Role::IncludeDir(dir) = role else { return None };
        let was_quoted = dir.contains(&b'"');
        let dir = without_quotes(dir);
        let path = match paths::split_drive(&dir).1 {
            rooted if rooted.first().is_some_and(paths::is_separator) => [root, rooted].concat(),
            relative => [working_dir?, b"/", relative].concat(),
        };
        // No more often than need be, since PoCL 3.1 searches no folder that is in quotes.
        let quote: &[u8] = if was_quoted || path.iter().any(is_space) { b"\"" } else { b"" };
        Some([b"-I ", quote, &path, quote].concat())
    };
    let words = flags.items().iter().map(|item| moved(&item.role).unwrap_or_else(|| item.written.clone()));
    flags
        .items()
        .iter()
        .any(|item| moved(&item.role).is_some())
        .then(|| words.collect::<Vec<_>>().join(&b' '))
}

/// Writes the headers under `root`, and gives the working directory there.
fn lay_out(root: &Path, recorded: &Recorded) -> Result<PathBuf> {
    let working_dir = walk(root, &recorded.working_dir)?;
    for header in &recorded.headers {
        let mut first: Option<PathBuf> = None;
        for path in &header.paths {
            let whole = recorded.working_dir.join(path);
            let (dir, name) = whole.parent().zip(whole.file_name()).ok_or_else(|| escapes(path))?;
            let file = child(&walk(root, dir)?, name).ok_or_else(|| escapes(path))?;
            // One file under several names stays one, as `#pragma once` can tell.
            let written = match &first {
                Some(first) => files::link(first, &file),
                None => files::write_new(&file, &header.contents),
            };
            let is_there = |cause: &io::Error| {
                cause.kind() == ErrorKind::AlreadyExists
                    && files::read(&file, header.contents.len()).is_ok_and(|old| old == header.contents)
            };
            written.or_else(|cause| {
                if is_there(&cause) { Ok(()) } else { Err(Error::io("lay out the header", path, cause)) }
            })?;
            first.get_or_insert(file);
        }
    }
    Ok(working_dir)
}

/// Makes each folder that `path` passes through, taking `root` for `/`, and gives the last.
fn walk(root: &Path, path: &Path) -> Result<PathBuf> {
    let mut here = root.to_owned();
    for component in path.components() {
        match component {
            Component::Normal(name) => {
                here = child(&here, name).ok_or_else(|| escapes(path))?;
                files::make_private_dirs(&here)
                    .map_err(|cause| Error::io("lay out the folder", path, cause))?;
            }
            Component::ParentDir if here == root => return Err(escapes(path)),
            Component::ParentDir => _ = here.pop(),
            _ => {}
        }
    }
    Ok(here)
}

/// `None` for a name such as `C:x`, which on Windows starts a path of its own.
fn child(dir: &Path, name: &OsStr) -> Option<PathBuf> {
    Some(dir.join(name)).filter(|path| path.parent() == Some(dir))
}

fn escapes(path: &Path) -> Error {
    recording::FORMAT.damaged(&format!("the path {} leads out of its root", quoted(paths::to_bytes(path))))
}
