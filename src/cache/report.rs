//! Tells of each request: in the counters, the log, and for `oclshim run` its tally and recording.

use std::fmt::Display;
use std::fs::{self, OpenOptions};
use std::io::{self, Write};
use std::os::unix::fs::OpenOptionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use super::plan::Inputs;
use super::{Job, Provenance, counters, disk, settings};
use crate::constants::*;
use crate::driver::process;
use crate::error::{Error, Result, one_line, quoted};
use crate::files;
use crate::flags::Flags;
use crate::format::recording::{self, Recorded};
use crate::source::Kind;

/// A file that gets a line for each event: its name, then the microseconds saved or another detail.
pub const TALLY_VARIABLE: &str = "OCLSHIM_RUN_TALLY";
/// The folder to record into.
pub const RECORD_VARIABLE: &str = "OCLSHIM_RUN_RECORD";

pub fn is_watched() -> bool {
    settings::log_destination().is_some() || process::variable(TALLY_VARIABLE).is_some()
}

/// `saved` is zero except for a hit.
pub fn report(job: &Job, provenance: &Provenance, succeeded: bool, saved: Duration) {
    let reason = match (provenance.tier(), &provenance.bypass) {
        (Some((tier, counter)), _) => {
            counters::add(counter, 1);
            counters::add(OCLSHIM_COUNTER_MICROSECONDS_SAVED, saved.as_micros() as u64);
            tier
        }
        (None, Some(bypass)) => {
            counters::add_bypass(bypass.reason);
            bypass.name()
        }
        (None, None) => {
            counters::add(OCLSHIM_COUNTER_MISSES, 1);
            if succeeded { "built" } else { "failed" }
        }
    };
    if let Some(destination) = settings::log_destination() {
        let milliseconds = job.started.elapsed().as_secs_f64() * 1e3;
        let mut line =
            format!("oclshim: {} {reason} {milliseconds:.2} ms {}", provenance.outcome(), job.source.label());
        line.extend(job.sent.iter().map(|flags| format!(" {}", quoted(flags))));
        line.extend(provenance.bypass.iter().map(|bypass| format!(" ({bypass})")));
        let line = one_line(&line) + "\n";
        // A log that cannot be written must not fail a build; `check_log` tells of it.
        let _ = match destination == "stderr" {
            true => io::stderr().write_all(line.as_bytes()),
            false => append(Path::new(&destination), &line),
        };
    }
    tally(provenance.outcome(), saved.as_micros());
    if let Some(dir) =
        process::variable(RECORD_VARIABLE).filter(|_| succeeded && job.source.kind() != Kind::Binary)
    {
        match record(job, Path::new(&dir)) {
            Ok(file) => tally("recorded", file.display()),
            Err(why) => tally("unrecorded", why),
        }
    }
}

pub fn tally(event: &str, detail: impl Display) {
    if let Some(path) = process::variable(TALLY_VARIABLE) {
        // Never created here: a daemon may outlive the command that it was started by.
        let file = OpenOptions::new().append(true).open(path);
        let _ = file.and_then(|mut file| {
            file.write_all(format!("{event} {}\n", one_line(&detail.to_string())).as_bytes())
        });
    }
}

pub fn check_log() -> Result<()> {
    let Some(path) = settings::log_destination().filter(|log| log != "stderr") else { return Ok(()) };
    append(Path::new(&path), "").map_err(|cause| Error::io("write the log", Path::new(&path), cause))
}

/// One write, so that lines of different processes do not mix. It never waits for a pipe's reader.
fn append(path: &Path, line: &str) -> io::Result<()> {
    let mut file = OpenOptions::new().append(true).create(true).custom_flags(libc::O_NONBLOCK).open(path)?;
    disk::check_file_size(file.metadata()?.len() + line.len() as u64)?;
    file.write_all(line.as_bytes())
}

fn record(job: &Job, dir: &Path) -> Result<PathBuf, Box<dyn std::error::Error>> {
    let flags = Flags::parse(job.sent.as_deref().unwrap_or_default())?;
    let tree = Inputs::gather(job, &flags).map_err(|why| why.to_string())?.tree;
    let working_dir = if tree.digest.is_some() { std::env::current_dir()? } else { PathBuf::new() };
    let headers = tree.headers.into_iter().filter(|header| !header.paths.is_empty()).collect();
    let bytes =
        Recorded { source: job.source.clone(), flags: job.sent.clone(), working_dir, headers }.encode();
    let path = dir.join(&blake3::hash(&bytes).to_hex()[..32]).with_extension(recording::EXTENSION);
    if !fs::read(&path).is_ok_and(|existing| existing == bytes) {
        files::write(&path, &bytes)?;
    }
    Ok(path)
}
