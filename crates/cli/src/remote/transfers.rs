//! Transfers many entries at once, with progress and a report.

use std::io::IsTerminal;
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc;
use std::thread;
use std::time::{Duration, Instant};

use indicatif::{HumanBytes, ProgressBar};
use oclshim_core::base::{Error, Result};
use oclshim_core::model::{Key, hex};
use serde_json::json;

use crate::output::{self, counted};
use crate::verdict;

const TRANSFERS_AT_ONCE: usize = 8;
/// Between lines of progress, where no bar can be drawn.
const PROGRESS_TIME: Duration = Duration::from_secs(2);

pub enum Transfer {
    /// With its size.
    Copied(usize),
    AlreadyThere,
    /// The fault is this entry's, so the others go on.
    Skipped(Error),
}

/// An error from `one` ends all the transfers. `verb` is for the report.
pub fn transfer_all(
    verb: &str,
    keys: &[Key],
    json: bool,
    one: impl Fn(&Key) -> Result<Transfer> + Sync,
) -> Result<ExitCode> {
    let (next, has_failed, bar) =
        (AtomicUsize::new(0), AtomicBool::new(false), ProgressBar::new(keys.len() as u64));
    let (mut copied, mut size, mut present, mut problems) = (0, 0, 0, Vec::new());
    let ended = thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        let (next, has_failed, one) = (&next, &has_failed, &one);
        for sender in vec![sender; TRANSFERS_AT_ONCE] {
            scope.spawn(move || {
                while let Some(key) =
                    keys.get(next.fetch_add(1, Relaxed)).filter(|_| !has_failed.load(Relaxed))
                {
                    let _ = sender.send((key, one(key).inspect_err(|_| has_failed.store(true, Relaxed))));
                }
            });
        }
        let mut last_said = Instant::now();
        for (key, transfer) in results {
            match transfer? {
                Transfer::Copied(bytes) => (copied, size) = (copied + 1, size + bytes as u64),
                Transfer::AlreadyThere => present += 1,
                Transfer::Skipped(error) => {
                    bar.suspend(|| output::say(format_args!("skipped {:.12}: {error}", hex(key))));
                    problems.push(json!({ "key": hex(key), "problem": error.message }));
                }
            }
            bar.inc(1);
            if !std::io::stderr().is_terminal() && last_said.elapsed() > PROGRESS_TIME {
                output::say(format_args!("{} of {}", bar.position(), counted(keys.len(), "entry")));
                last_said = Instant::now();
            }
        }
        Ok::<_, Error>(())
    });
    bar.finish_and_clear();
    ended?;
    let report = json!({ verb: copied, "size_bytes": size, "present": present, "problems": problems });
    output::report_as(&report, json, || {
        let (copied, size, skipped) = (counted(copied, "entry"), HumanBytes(size), problems.len());
        format!("{copied} {verb} ({size}), {present} there already, {skipped} skipped\n")
    })?;
    Ok(verdict(problems.is_empty()))
}
