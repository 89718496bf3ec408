//! Builds a recorded program into the cache, under the key that its application will compute.
//! Unless its headers are still where they were, it builds with copies of them, inside the cache.

use std::sync::Arc;
use std::time::Duration;

use memchr::memmem;

use super::protocol::Built;
use crate::base::{Result, quoted};
use crate::cache;
use crate::cache::settings::Settings;
use crate::cache::{Caller, Folder, Moved, Obtained, Policy, Request};
use crate::compile::{Compiler, check_flags};
use crate::format::Recorded;
use crate::inputs::search_dirs;
use crate::model::{Bypass, Flags, Outcome, Reason, is_library_option, is_space};
use crate::os::paths;

/// Changes the working directory, so it is for a worker process. It builds nothing that it
/// could not store: the outcome then has the reason.
pub fn replay(
    compiler: &Arc<Compiler>,
    recorded: &Recorded,
    caller: Caller,
    build_time: Option<Duration>,
) -> Result<Built> {
    let skipped = |bypass| {
        Ok(Built { outcome: Outcome { bypass: Some(bypass), ..Outcome::default() }, entries: Vec::new() })
    };
    // A recording may come from anywhere. A store is of what the application has just built itself.
    for step in recorded.recipe.steps().into_iter().filter(|_| caller != Caller::Background) {
        let words = step.flags().text().unwrap_or_default().split(|byte| *byte == b' ');
        let words = words.filter(|word| !is_library_option(word));
        let flags = &Flags::parse(&words.collect::<Vec<_>>().join(&b' '))?;
        if let Err(bypass) = search_dirs(flags).and_then(|_| check_names_no_file(flags)) {
            return skipped(bypass);
        }
    }
    if caller != Caller::Background {
        Moved::check_header_names(&recorded.recipe)?;
    }
    let request = |moved| {
        let policy = Policy { caller, build_time, answers_kernel_queries: true, ..Policy::default() };
        Request::with_headers(
            compiler.clone(),
            compiler.targets.clone(),
            recorded.recipe.clone(),
            policy,
            moved,
        )
    };
    let has_the_same_headers = |request: &Request| {
        let now = request.inputs.record(&recorded.recipe);
        now.is_ok_and(|now| now.headers == recorded.headers && now.working_dir == recorded.working_dir)
    };
    let build = |request: &Request| {
        for step in request.sent.steps() {
            check_flags(step.flags().text().unwrap_or_default(), &compiler.targets)?;
        }
        match request.storable() {
            Ok(_) => cache::get(request, Request::build)
                .map(|Obtained { outcome, entries, .. }| Built { outcome, entries }),
            Err(bypass) => skipped(bypass),
        }
    };
    let build_with_copies = || {
        let settings = Settings::current()?;
        let scratch = Folder::create(&settings.dir?, settings.size)?.scratch()?;
        let moved = Moved::around_this_process(scratch.dir.path(), recorded)?;
        let paths_differ =
            moved.root.is_some() || compiler.targets[0].identity.family().makes_header_paths_absolute();
        let request = request(Some(moved));
        let built = match paths_differ && request.inputs.depend_on_paths() {
            true => {
                skipped(Bypass::new(Reason::UncertainSource, "a header uses __FILE__, and cannot be moved"))
            }
            false => build(&request),
        };
        leave(recorded);
        built
    };
    let is_back = paths::enter(&recorded.working_dir).is_ok();
    // The application may remove its headers while they are being compiled.
    let in_place = (is_back.then(|| request(None)).filter(has_the_same_headers))
        .and_then(|request| Some(build(&request)).filter(|_| request.inputs_are_unchanged()));
    leave(recorded);
    in_place.unwrap_or_else(build_with_copies)
}

/// On Windows, nobody can remove a folder that a process is in.
fn leave(recorded: &Recorded) {
    recorded.working_dir.ancestors().last().map(paths::enter);
}

/// However a driver splits the flags, no option but `-I` may lead out of the working directory.
fn check_names_no_file(flags: &Flags) -> Result<(), Bypass> {
    let words = flags.canonical().split(|byte| is_space(byte) || b"\"'\\".contains(byte));
    let mut options =
        words.filter(|word| matches!(word, [b'-' | b'@', letter, ..] if !b"DUI".contains(letter)));
    match options.find(|word| word.contains(&b'/') || memmem::find(word, b"..").is_some()) {
        Some(option) => Err(Bypass::new(Reason::UnknownFlag, quoted(option))),
        None => Ok(()),
    }
}
