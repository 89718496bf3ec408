//! Tells of each request: in the counters, the log, and for `oclshim run` its tally and recording.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use super::counters::{self, Counter};
use super::settings::Log;
use super::{Request, settings};
use crate::base::{Error, Result, one_line, quoted};
use crate::format::recording;
use crate::model::{Bypass, Kind, Origin, Outcome, Verdict};
use crate::os::{environment, files};

/// A file that gets a line for each [`Event`].
pub const TALLY_VARIABLE: &str = "OCLSHIM_RUN_TALLY";
/// The folder to record into.
pub const RECORD_VARIABLE: &str = "OCLSHIM_RUN_RECORD";

/// Hears each line of the log.
pub type Listener = Arc<dyn Fn(&str) + Send + Sync>;

/// What `oclshim run` hears of. Each has a detail.
#[derive(Clone, Copy)]
pub enum Event {
    LayerLoaded,
    /// With the microseconds saved.
    Hit,
    Miss,
    Bypass,
    /// With the file.
    Recorded,
    /// With the reason.
    Unrecorded,
}

impl Event {
    /// The command and the library may be of different releases, so these never change.
    fn word(self) -> &'static str {
        match self {
            Event::LayerLoaded => "layer",
            Event::Hit => "hit",
            Event::Miss => "miss",
            Event::Bypass => "bypass",
            Event::Recorded => "recorded",
            Event::Unrecorded => "unrecorded",
        }
    }

    pub fn tally(self, detail: impl Display) {
        if let Some(path) = environment::variable(TALLY_VARIABLE) {
            // Never created here: a daemon may outlive the command that it was started by.
            let _ = files::append(
                path.as_ref(),
                &format!("{} {}\n", self.word(), one_line(&detail.to_string())),
                false,
            );
        }
    }

    /// The detail of each such event in a tally.
    pub fn details_in(self, tally: &str) -> impl Iterator<Item = &str> {
        tally.lines().filter_map(move |line| line.strip_prefix(self.word())?.strip_prefix(' '))
    }
}

/// Whether each request must be told of, beyond counting it.
pub(crate) fn is_watched() -> bool {
    settings::log_destination().is_some() || environment::variable(TALLY_VARIABLE).is_some()
}

/// `saved` is zero except for a hit.
pub(crate) fn report(request: &Request, outcome: &Outcome, succeeded: bool, saved: Duration) {
    let subject = || {
        let flags =
            request.recipe.flags().text().map_or(String::new(), |flags| format!(" {}", quoted(flags)));
        request.recipe.label() + &flags
    };
    tell(
        request.policy.own_cache.log.as_ref(),
        subject,
        outcome,
        succeeded,
        request.started.elapsed(),
        saved,
    );
    let is_recordable = succeeded && request.recipe.first_source().kind() != Kind::Binary;
    if let Some(dir) = environment::variable(RECORD_VARIABLE).filter(|_| is_recordable) {
        match record(request, dir.as_ref()) {
            Ok(file) => Event::Recorded.tally(file.display()),
            Err(why) => Event::Unrecorded.tally(why),
        }
    }
}

/// Tells of a build that could not even be made a request.
pub fn report_unserved(subject: impl Display, bypass: Bypass, time: Duration) {
    let outcome = Outcome { bypass: Some(bypass), ..Origin::Built.into() };
    tell(None, || subject.to_string(), &outcome, true, time, Duration::ZERO);
}

fn tell(
    listener: Option<&Listener>,
    subject: impl Fn() -> String,
    outcome: &Outcome,
    succeeded: bool,
    time: Duration,
    saved: Duration,
) {
    let (event, detail) = match outcome.verdict() {
        Verdict::Hit => {
            let (counter, tier) = match outcome.origin {
                Origin::Disk => (Counter::DiskHits, "disk"),
                Origin::CachePath => (Counter::CachePathHits, "path"),
                Origin::Remote => (Counter::RemoteHits, "remote"),
                _ => (Counter::MemoryHits, "memory"),
            };
            counters::add(counter, 1);
            counters::add(Counter::MicrosecondsSaved, saved.as_micros() as u64);
            (Event::Hit, tier)
        }
        Verdict::Miss => {
            counters::add(Counter::Misses, 1);
            (Event::Miss, if succeeded { "built" } else { "failed" })
        }
        Verdict::Bypass(reason) => {
            counters::add_bypass(reason);
            (Event::Bypass, reason.name())
        }
    };
    log(listener, || {
        let why = outcome.bypass.as_ref().map_or(String::new(), |bypass| format!(" ({bypass})"));
        format!("{} {detail} {:.2} ms {}{why}", event.word(), time.as_secs_f64() * 1e3, subject())
    });
    event.tally(saved.as_micros());
}

/// A log that cannot be written must not fail a build; [`check_log`] tells of it.
pub(crate) fn log(listener: Option<&Listener>, line: impl Fn() -> String) {
    static HAS_COMPLAINED: AtomicBool = AtomicBool::new(false);
    listener.inspect(|listen| listen(&one_line(&line())));
    let Some(destination) = settings::log_destination() else { return };
    let line = format!("oclshim: {}\n", one_line(&line()));
    let _ = match destination {
        Ok(Log::File(path)) => files::append(&path, &line, true),
        // Whoever set it wants a log, and would otherwise wait for one in vain.
        Err(error) if !HAS_COMPLAINED.swap(true, Ordering::Relaxed) => {
            files::print_error(&format!("oclshim: {error}\n{line}"))
        }
        _ => files::print_error(&line),
    };
}

pub(super) fn check_log() -> Result<()> {
    let Some(Log::File(path)) = settings::log_destination().transpose()? else { return Ok(()) };
    files::append(&path, "", true).map_err(|cause| {
        let mut error = Error::io("write the log", &path, cause);
        error.message +=
            "; set OCLSHIM_LOG to stderr, or to a file in a folder that exists and can be written";
        error
    })
}

fn record(request: &Request, dir: &Path) -> Result<PathBuf, Box<dyn std::error::Error>> {
    let bytes = request.inputs.record(&request.recipe)?.encode();
    let path = dir.join(&blake3::hash(&bytes).to_hex()[..32]).with_extension(recording::EXTENSION);
    if !files::read(&path, bytes.len()).is_ok_and(|existing| existing == bytes) {
        files::write(&path, &bytes)?;
    }
    Ok(path)
}
