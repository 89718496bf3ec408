//! Finishes the pending stores, for `oclshim cache wait` and at the end of `oclshim run`.

use std::io::{IsTerminal, stderr};
use std::process::ExitCode;
use std::time::{Duration, Instant};

use indicatif::ProgressBar;
use oclshim_core::base::Result;
use oclshim_core::jobs::finish_pending;
use oclshim_core::os::signals;
use serde_json::json;

use crate::output::{self, counted};
use crate::verdict;

/// The time between progress lines, where no spinner can be drawn.
const PROGRESS_TIME: Duration = Duration::from_secs(10);

/// Gives the number of stores and uploads that are still pending.
pub fn finish(timeout: Option<Duration>) -> Result<usize> {
    let (started, spinner, mut lines) = (Instant::now(), ProgressBar::new_spinner(), 1);
    let finished = finish_pending(|left| {
        let progress = format!("{} pending", counted(left, "store"));
        if !stderr().is_terminal() && started.elapsed() > lines * PROGRESS_TIME {
            output::say(&progress);
            lines += 1;
        }
        spinner.set_message(progress);
        signals::interruption().is_none() && timeout.is_none_or(|timeout| started.elapsed() < timeout)
    });
    spinner.finish_and_clear();
    let finished = finished?;
    finished.problems.iter().for_each(|problem| output::say(format_args!("warning: not stored: {problem}")));
    Ok(finished.left)
}

pub fn wait(timeout: Option<Duration>, json: bool) -> Result<ExitCode> {
    signals::catch_interruptions();
    let (started, left) = (Instant::now(), finish(timeout)?);
    let report = json!({ "pending_stores": left, "seconds": started.elapsed().as_secs_f64() });
    output::report_as(&report, json, || match left {
        0 => String::new(),
        _ => format!("{} still pending\n", counted(left, "store")),
    })?;
    Ok(verdict(left == 0))
}
