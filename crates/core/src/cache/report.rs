//! Reports each request: in the counters, the log, and for `oclshim run` its tally and recording.

use std::fmt::Display;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::Request;
use crate::base::limits::MAX_BLOB_SIZE;
use crate::base::quoted;
use crate::format::{Recorded, recording};
use crate::model::{Bypass, Kind, Origin, Outcome, Recipe, Verdict, hex};
use crate::os::files;
use crate::report::counters::{self, Counter};
use crate::report::{Event, TalliedMiss, log};
use crate::settings::Settings;

/// `saved` is zero except for a hit.
pub fn report(request: &Request, outcome: &Outcome, succeeded: bool, saved: Duration) {
    let (settings, recipe) = (&request.plan.settings, &request.recipe);
    let subject = || {
        recipe.label() + &recipe.flags().text().map_or(String::new(), |flags| format!(" {}", quoted(flags)))
    };
    report_outcome(settings, subject, outcome, succeeded, request.started.elapsed(), saved);
    if let Some(miss) = outcome.miss.as_ref().filter(|_| settings.tally_file.is_some()) {
        TalliedMiss::tally(settings, &name_for_summary(recipe), miss);
    }
    let is_recordable = succeeded && recipe.first_source().kind() != Kind::Binary;
    if let Some(dir) = settings.record_dir.as_ref().filter(|_| is_recordable) {
        let key = hex(&request.plan.keys.first().copied().unwrap_or_default());
        match record(request, dir) {
            Ok(file) => Event::Recorded
                .tally(settings, format_args!("{key} {}", file.file_name().unwrap_or_default().display())),
            Err(why) => Event::Unrecorded.tally(settings, why),
        }
    }
}

/// The sources of an application under the layer have no names.
fn name_for_summary(recipe: &Recipe) -> String {
    let source = recipe.first_source();
    match source.name().is_empty().then(|| source.outer_kernel_names()).flatten() {
        Some([first, _]) => format!("kernel {}", quoted(first)),
        None => recipe.label(),
    }
}

/// Reports a build that could not even be made a request.
pub fn report_unserved(subject: impl Display, bypass: Bypass, time: Duration) {
    let outcome = Outcome { bypass: Some(bypass), ..Origin::Built.into() };
    report_outcome(
        &Settings::even_if_malformed(),
        || subject.to_string(),
        &outcome,
        true,
        time,
        Duration::ZERO,
    );
}

pub fn report_outcome(
    settings: &Settings,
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
                Origin::Bundle => (Counter::CachePathHits, "bundle"),
                Origin::Remote => (Counter::RemoteHits, "remote"),
                _ => (Counter::MemoryHits, "memory"),
            };
            counters::add(counter, 1);
            counters::add(Counter::MicrosecondsSaved, saved.as_micros() as u64);
            (Event::Hit, tier)
        }
        Verdict::Miss => {
            counters::add_miss(outcome.miss.as_ref().map(|miss| miss.cause));
            (Event::Miss, if succeeded { "built" } else { "failed" })
        }
        Verdict::Bypass(reason) => {
            counters::add_bypass(reason);
            (Event::Bypass, reason.name())
        }
    };
    log(settings, || {
        let why = match (&outcome.bypass, &outcome.miss) {
            (Some(bypass), _) => format!(" ({bypass})"),
            (None, Some(miss)) => format!(" ({miss})"),
            (None, None) => String::new(),
        };
        let (whole, hundredths) = (time.as_millis(), time.subsec_micros() % 1000 / 10);
        format!("{} {detail} {whole}.{hundredths:02} ms {}{why}", event.word(), subject())
    });
    event.tally(settings, saved.as_micros());
}

fn record(request: &Request, dir: &Path) -> Result<PathBuf, Box<dyn std::error::Error>> {
    let bytes = match &request.relocated {
        // The copies of a bundle's headers are temporary, so their paths must not be recorded.
        Some(relocated) => relocated.original.encode(),
        None => request.inputs.record(&request.recipe)?.encode(),
    };
    let path = dir.join(&blake3::hash(&bytes).to_hex()[..32]).with_extension(recording::EXTENSION);
    // One that is there may have gained launches since.
    if files::read(&path, MAX_BLOB_SIZE).and_then(|existing| Recorded::decode(&existing)).is_err() {
        files::write(&path, &bytes)?;
    }
    Ok(path)
}
