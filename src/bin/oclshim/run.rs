//! `oclshim run`.

use std::collections::BTreeSet;
use std::fs;
use std::io::{self, ErrorKind};
use std::os::unix::process::ExitStatusExt;
use std::path::{Path, PathBuf};
use std::process::{Command, ExitCode};

use oclshim::cache::report::{RECORD_VARIABLE, TALLY_VARIABLE};
use oclshim::driver::signals;
use oclshim::error::{Error, Result};
use serde_json::json;

use crate::arguments::Run;
use crate::output::{self, counted};
use crate::{cache, layer};

/// These three are as for `env` and the shell, so that they stand apart from the command's own.
pub const TROUBLE: u8 = 125;
const CANNOT_BE_RUN: u8 = 126;
const NOT_FOUND: u8 = 127;

pub fn run(arguments: &Run, json: bool) -> Result<ExitCode> {
    let mut command = Command::new(&arguments.command[0]);
    layer::put_under(command.args(&arguments.command[1..]), &layer::find_library()?)?;
    if let Some(dir) = &arguments.record {
        command.env(
            RECORD_VARIABLE,
            prepare_recording(dir).map_err(|cause| Error::io("record into", dir, cause))?,
        );
    }
    let tally = tempfile::Builder::new().prefix("oclshim-run-").tempfile();
    let tally = tally.map_err(|cause| Error::io("write in", &std::env::temp_dir(), cause))?;
    command.env(TALLY_VARIABLE, tally.path());
    cache::warn_if_unusable();

    let status = match signals::run_in_our_place(&mut command) {
        Ok(status) => status,
        Err(cause) => {
            let status = if cause.kind() == ErrorKind::NotFound { NOT_FOUND } else { CANNOT_BE_RUN };
            output::say(Error::io("run", arguments.command[0].as_ref(), cause));
            return Ok(status.into());
        }
    };
    summarise(&io::read_to_string(tally).unwrap_or_default(), arguments, json);
    status.signal().inspect(|signal| signals::die_of(*signal));
    Ok(status.code().map_or(TROUBLE, |code| code as u8).into())
}

/// Absolute, since the command may change its working directory.
fn prepare_recording(dir: &Path) -> io::Result<PathBuf> {
    fs::create_dir_all(dir)?;
    tempfile::tempfile_in(dir).map_err(|cause| cause.kind())?;
    std::path::absolute(dir)
}

fn summarise(tally: &str, arguments: &Run, json: bool) {
    let details = |event: &'static str| {
        tally.lines().filter_map(move |line| line.strip_prefix(event)?.strip_prefix(' '))
    };
    let [layers, hits, misses, bypasses] =
        ["layer", "hit", "miss", "bypass"].map(|event| details(event).count());
    let saved =
        details("hit").filter_map(|microseconds| microseconds.parse::<u64>().ok()).sum::<u64>() as f64 / 1e6;
    let [recorded, unrecorded] =
        ["recorded", "unrecorded"].map(|event| details(event).collect::<BTreeSet<_>>());
    let recorded = recorded.len();
    if json {
        let report = json!({
            "layer_loaded": layers > 0, "hits": hits, "misses": misses, "bypasses": bypasses,
            "seconds_saved": saved, "recorded": recorded, "not_recorded_because": unrecorded,
        });
        return output::relay(format!("{report}\n"));
    }
    let builds = hits + misses + bypasses;
    if layers == 0 {
        output::say(
            "warning: the layer never loaded; the command did not use OpenCL, or its loader does not run layers \
             (`oclshim info` tries this machine's)",
        );
    }
    if !arguments.quiet && layers + builds > 0 {
        let [hits, misses, bypasses] =
            [(hits, "hit"), (misses, "miss"), (bypasses, "bypass")].map(|(count, noun)| counted(count, noun));
        let recorded = arguments
            .record
            .as_ref()
            .map_or(String::new(), |dir| format!("; {recorded} recorded in {}", dir.display()));
        output::say(format_args!("{hits}, {misses}, {bypasses}; {saved:.2} s of compiling saved{recorded}"));
    }
    for why in &unrecorded {
        output::say(format_args!("warning: a program was not recorded: {why}"));
    }
    if arguments.record.is_some() && layers > 0 && builds == 0 {
        output::say(
            "warning: the command built nothing from source; if it has a cache of its own, turn that off \
             while recording (OpenCV: OPENCV_OPENCL_CACHE_ENABLE=0)",
        );
    }
}
