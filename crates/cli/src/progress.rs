//! Progress through a list of programs: a bar on a terminal, and a line for each elsewhere.

use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressStyle};
use oclshim_core::base::{Error, Result, one_line, status};
use oclshim_core::model::{Bypass, Origin, Outcome, Reason, Verdict};
use oclshim_core::os::signals;
use serde_json::{Value, json};

use crate::output::{self, counted, text};

/// How one program ended.
pub struct Ending {
    pub name: String,
    pub result: Result<Outcome, Error>,
    pub log: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum EndingKind {
    Built,
    Cached,
    Skipped,
    Failed,
}

impl EndingKind {
    fn word(self) -> &'static str {
        match self {
            EndingKind::Built => "built",
            EndingKind::Cached => "cached",
            EndingKind::Skipped => "skipped",
            EndingKind::Failed => "failed",
        }
    }
}

impl Ending {
    /// For a program that stayed in its worker, so that only a failure has a log.
    pub fn in_worker(name: String, result: Result<Outcome>) -> Ending {
        let log = result.as_ref().err().map(|error| error.log.clone()).unwrap_or_default();
        Ending { name, result, log }
    }

    fn status(&self) -> EndingKind {
        match &self.result {
            Ok(outcome) if outcome.verdict() == Verdict::Hit => EndingKind::Cached,
            Ok(outcome) if outcome.origin == Origin::Caller => EndingKind::Skipped,
            Ok(_) => EndingKind::Built,
            Err(_) => EndingKind::Failed,
        }
    }

    fn bypass(&self) -> Option<&Bypass> {
        self.result.as_ref().ok()?.bypass.as_ref()
    }

    /// What the library added to the driver's log.
    pub fn hint(&self) -> Option<&str> {
        let last = self.result.as_ref().err()?.message.lines().next_back()?;
        (last.starts_with("note: ") && !text(&self.log).contains(last)).then_some(last)
    }

    pub fn to_json(&self) -> Value {
        let code = self.result.as_ref().map_or_else(|error| error.status, |_| status::OCLSHIM_OK);
        let miss = self.result.as_ref().ok().and_then(|outcome| outcome.miss.as_ref());
        json!({
            "file": self.name,
            "outcome": self.status().word(),
            "status": code,
            "status_name": status::meaning(code).0.to_string_lossy(),
            "message": self.result.as_ref().err().map(|error| &error.message),
            "not_cached": self.bypass().map(ToString::to_string),
            "miss_cause": miss.map(|miss| miss.cause.name()),
            "miss_message": miss.map(|miss| &miss.message),
            "log": text(&self.log),
        })
    }

    /// What a compiler would print.
    fn messages(&self) -> String {
        let lines = text(&self.log).lines().map(|line| located_first(line) + "\n").collect::<String>();
        match &self.result {
            Err(error) if !lines.contains(": error: ") && !lines.contains(": fatal error: ") => {
                let summary = if error.log.is_empty() {
                    &error.message
                } else {
                    error.message.lines().next().unwrap_or_default()
                };
                let summary = summary.strip_prefix(&format!("{}: ", self.name)).unwrap_or(summary);
                format!("{}{}\n", lines.trim_start(), one_line(&format!("{}: error: {summary}", self.name)))
            }
            // Some drivers log their steps even when all is well.
            Ok(_) if !lines.contains("warning") => String::new(),
            _ => lines,
        }
    }
}

/// PoCL writes `error: file:1:2: text`, and editors want `file:1:2: error: text`.
fn located_first(line: &str) -> String {
    let reorder = || {
        let (severity, rest) =
            line.split_once(": ").filter(|(word, _)| ["error", "warning", "note"].contains(word))?;
        let is_number = |field: &str| field.parse::<u32>().is_ok();
        let ends_place = |(at, _): &(usize, &str)| rest[..*at].rsplit(':').take(2).all(is_number);
        let spelling = rest.match_indices(" <Spelling=").find(ends_place);
        let (end, gap) = spelling.or_else(|| rest.match_indices(": ").find(ends_place))?;
        let message = if gap == ": " { &rest[end + 2..] } else { rest[end..].split_once(">: ")?.1 };
        Some(format!("{}: {severity}: {message}", &rest[..end]))
    };
    reorder().unwrap_or_else(|| line.into())
}

pub struct Progress {
    bar: ProgressBar,
    total: usize,
    ended: Vec<EndingKind>,
    quiet: bool,
}

impl Progress {
    /// From now on, Ctrl-C stops the work cleanly.
    pub fn start(total: usize, quiet: bool) -> Progress {
        signals::catch_interruptions();
        let bar = if io::stderr().is_terminal() && !quiet {
            ProgressBar::new(total as u64)
        } else {
            ProgressBar::hidden()
        };
        let style = ProgressStyle::with_template("{bar:30} {pos}/{len} {elapsed} {wide_msg}");
        bar.set_style(style.expect("the template is well formed"));
        Progress { bar, total, ended: Vec::new(), quiet }
    }

    pub fn ended(&mut self, ending: &Ending) {
        self.ended.push(ending.status());
        let line = one_line(&format!("{} {}", ending.status().word(), ending.name));
        if self.bar.is_hidden() && !self.quiet {
            output::relay(format!("[{}/{}] {line}\n", self.ended.len(), self.total));
        }
        self.bar.set_message(line);
        self.bar.inc(1);
        self.bar.suspend(|| output::relay(ending.messages()));
        if let Some(hint) = ending.hint() {
            self.say(hint);
        }
        let was_asked_for = |why: &&Bypass| [Reason::Requested, Reason::Disabled].contains(&why.reason);
        if let Some(why) = ending.bypass().filter(|why| !was_asked_for(why)) {
            self.say(format_args!("warning: {} is not cached, because {why}", ending.name));
        }
    }

    pub fn say(&self, message: impl std::fmt::Display) {
        self.bar.suspend(|| output::say(message));
    }

    pub fn goes_on(&self) -> bool {
        self.bar.tick();
        signals::interruption().is_none()
    }

    /// Gives the time taken.
    pub fn finish(self) -> Duration {
        self.bar.finish_and_clear();
        let tally = |status: EndingKind| {
            let count = self.ended.iter().filter(|each| **each == status).count();
            (count > 0).then(|| format!(", {count} {}", status.word()))
        };
        let tallies: String =
            [EndingKind::Built, EndingKind::Cached, EndingKind::Skipped, EndingKind::Failed]
                .into_iter()
                .filter_map(tally)
                .collect();
        let (programs, time) = (counted(self.total, "program"), self.bar.elapsed());
        if signals::interruption().is_some() {
            output::say(format_args!("interrupted after {} of {programs}", self.ended.len()));
        } else if !self.quiet {
            output::say(format_args!("{programs} in {:.1} s{tallies}", time.as_secs_f64()));
        }
        time
    }
}

#[cfg(test)]
mod tests {
    use super::located_first;

    #[test]
    fn a_location_moves_before_its_severity() {
        for (written, wanted) in [
            ("error: my: k.cl:3:5: no `a: b`", "my: k.cl:3:5: error: no `a: b`"),
            ("warning: k.cl:3:5 <Spelling=v.h:1:9>: odd", "k.cl:3:5: warning: odd"),
            ("k.cl:3:5: error: as it is", "k.cl:3:5: error: as it is"),
            ("error: unknown argument: '-x'", "error: unknown argument: '-x'"),
        ] {
            assert_eq!(located_first(written), wanted);
        }
    }
}
