//! Builds a recorded program into the cache, under the key that its application will compute.
//! It changes the working directory, so it is for a compiler's process.

use std::path::Path;
use std::sync::Arc;

use memchr::memmem;

use super::protocol::Built;
use crate::base::{Error, Result, quoted};
use crate::cache::pending::PendingStore;
use crate::cache::{self, Caller, Obtained, Policy, RelocatedHeaders, Request, WorkerTask};
use crate::compile::{Compiler, check_flags};
use crate::format::Recorded;
use crate::inputs::search_dirs;
use crate::model::{Bypass, Flags, Outcome, Reason, is_library_option, is_space};
use crate::os::files::TemporaryDir;
use crate::os::paths;
use crate::settings::Settings;
use crate::storage::Scratch;

/// Where the compiler finds the headers.
#[derive(Clone, Copy, PartialEq)]
enum Headers<'a> {
    /// At the paths where the application's build found them.
    InPlace,
    /// Copies replace the headers under the application's working directory, so that the worker does not keep that
    /// folder in use.
    WorkingDirCopied,
    AllCopied,
    /// In copies, laid out as for an application that builds a bundle's source, and if possible in the folder that
    /// it used. The driver's cache then names the program as the application's does, which shows its launches.
    AsForBundle(Option<&'a Path>),
}

/// A recording may come from anywhere, so its flags and paths are checked.
pub fn recording(compiler: &Arc<Compiler>, recorded: Recorded) -> Result<Built> {
    for step in recorded.recipe.steps() {
        let words = step.flags().text().unwrap_or_default().split(|byte| *byte == b' ');
        let words = words.filter(|word| !is_library_option(word));
        let flags = &Flags::parse(&words.collect::<Vec<_>>().join(&b' '))?;
        if let Err(bypass) = search_dirs(flags).and_then(|_| check_names_no_file(flags)) {
            return Ok(skipped(bypass));
        }
    }
    RelocatedHeaders::check_header_names(&recorded.recipe)?;
    let task = WorkerTask {
        launches: recorded.launches.clone(),
        may_lose_kernel_info: true,
        ..WorkerTask::default()
    };
    let recorded = Arc::new(recorded);
    let has_the_same_headers = |request: &Request| {
        let now = request.inputs.record(&recorded.recipe);
        now.is_ok_and(|now| now.headers == recorded.headers && now.working_dir == recorded.working_dir)
    };
    replay(
        compiler,
        &recorded,
        Caller::BatchWorker(task),
        &[Headers::InPlace, Headers::AllCopied],
        has_the_same_headers,
    )
}

pub fn pending_store(compiler: &Arc<Compiler>, store: PendingStore) -> Result<Built> {
    let task = WorkerTask {
        launches: store.recorded.launches.clone(),
        application_cache: store.application_cache.map(Into::into),
        build_time: Some(store.build_time).filter(|time| !time.is_zero()),
        may_lose_kernel_info: true,
    };
    let same_copies = store.copies_dir.and_then(|dir| TemporaryDir::at(paths::from_bytes(&dir)));
    let ways: &[Headers] = match store.was_relocated {
        true => &[Headers::AsForBundle(same_copies.as_ref().map(TemporaryDir::path))],
        false if store.recorded.working_dir.as_os_str().is_empty() => &[Headers::InPlace],
        false => &[Headers::WorkingDirCopied, Headers::InPlace, Headers::AllCopied],
    };
    let has_the_same_keys = |request: &Request| store.keys.iter().all(|key| request.plan.keys.contains(key));
    replay(compiler, &store.recorded.into(), Caller::StoreWorker(task), ways, has_the_same_keys)
}

/// Builds in the first of `ways` that `fits`, or else in the last.
fn replay(
    compiler: &Arc<Compiler>,
    recorded: &Arc<Recorded>,
    caller: Caller,
    ways: &[Headers],
    fits: impl Fn(&Request) -> bool,
) -> Result<Built> {
    let policy = Policy { caller, ..Policy::default() };
    let try_way = |way: Headers, is_last: bool, scratch: Option<&Scratch>| {
        let relocated = match (scratch.map(Scratch::path), way) {
            (None, _) if paths::enter(&recorded.working_dir).is_err() && !is_last => return Ok(None),
            (None, _) => None,
            (Some(dir), Headers::AsForBundle(same)) => {
                Some(RelocatedHeaders::beside_this_process(same.unwrap_or(dir), recorded, &recorded.recipe)?)
            }
            (Some(dir), _) => {
                Some(RelocatedHeaders::around_this_process(dir, recorded, way == Headers::AllCopied)?)
            }
        };
        let paths_differ = relocated
            .as_ref()
            .is_some_and(|it| it.root.is_some() || compiler.targets[0].profile.makes_header_paths_absolute);
        let request = Request::with_headers(
            compiler.clone(),
            compiler.targets.clone(),
            recorded.recipe.clone(),
            policy.clone(),
            relocated,
        );
        if paths_differ && request.inputs.depend_on_paths() {
            return Ok(is_last.then(|| {
                skipped(Bypass::new(
                    Reason::UncertainSource,
                    "a header may show its path, as __FILE__ does, and cannot be moved",
                ))
            }));
        }
        // The application may remove its headers while they are being compiled.
        (is_last || fits(&request))
            .then(|| build(&request))
            .filter(|_| is_last || request.inputs_are_unchanged())
            .transpose()
    };
    for (index, way) in ways.iter().enumerate() {
        let scratch =
            (*way != Headers::InPlace).then(|| Scratch::new(&*Settings::current()?, None)).transpose()?;
        let built: Result<Option<Built>> = try_way(*way, index + 1 == ways.len(), scratch.as_ref());
        paths::leave_working_dir();
        if let Some(built) = built.transpose() {
            return built;
        }
    }
    Err(Error::unsupported("there is no way to find its headers"))
}

fn skipped(bypass: Bypass) -> Built {
    Built { outcome: Outcome { bypass: Some(bypass), ..Outcome::default() }, ..Built::default() }
}

/// A program that could not be stored is not built, and the outcome has the reason.
fn build(request: &Request) -> Result<Built> {
    for step in request.sent.steps() {
        check_flags(step.flags().text().unwrap_or_default(), &request.targets)?;
    }
    match request.plan.bypass.clone() {
        Some(bypass) => Ok(skipped(bypass)),
        None => cache::get(request, cache::build).map(|Obtained { outcome, entries, .. }| Built {
            outcome,
            entries,
            ..Built::default()
        }),
    }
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
