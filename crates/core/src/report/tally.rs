//! The file in which a command tells `oclshim run` of its requests, a line for each.

use std::fmt::Display;

use crate::base::one_line;
use crate::model::Miss;
use crate::os::files;
use crate::settings::Settings;

/// A line is its event's word, and a detail.
#[derive(Clone, Copy)]
pub enum Event {
    LayerLoaded,
    /// With the microseconds saved.
    Hit,
    Miss,
    /// With a [`TalliedMiss`].
    MissCause,
    Bypass,
    /// With the key of its entry, and the name of its file.
    Recorded,
    /// With the reason.
    Unrecorded,
}

impl Event {
    /// The command and the library may be of different releases, so these never change.
    pub(crate) fn word(self) -> &'static str {
        match self {
            Event::LayerLoaded => "layer",
            Event::Hit => "hit",
            Event::Miss => "miss",
            Event::MissCause => "cause",
            Event::Bypass => "bypass",
            Event::Recorded => "recorded",
            Event::Unrecorded => "unrecorded",
        }
    }

    pub fn tally(self, settings: &Settings, detail: impl Display) {
        if let Some(path) = &settings.tally_file {
            // Never created here: a daemon may outlive the command that it was started by.
            let _ =
                files::append(path, &format!("{} {}\n", self.word(), one_line(&detail.to_string())), false);
        }
    }

    /// The detail of each such event in a tally.
    pub fn details_in(self, tally: &str) -> impl Iterator<Item = &str> {
        tally.lines().filter_map(move |line| line.strip_prefix(self.word())?.strip_prefix(' '))
    }
}

/// Why one program missed. Its line has the cause, the length of the program's name, that name, and the message.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
pub struct TalliedMiss<'a> {
    pub cause: &'a str,
    pub message: &'a str,
    pub program: &'a str,
}

impl<'a> TalliedMiss<'a> {
    pub(crate) fn tally(settings: &Settings, program: &str, Miss { cause, message }: &Miss) {
        let program = one_line(program);
        Event::MissCause
            .tally(settings, format_args!("{} {} {program}{message}", cause.name(), program.len()));
    }

    pub fn all_in(tally: &'a str) -> impl Iterator<Item = TalliedMiss<'a>> {
        Event::MissCause.details_in(tally).filter_map(|detail| {
            let (cause, rest) = detail.split_once(' ')?;
            let (length, rest) = rest.split_once(' ')?;
            let (program, message) = rest.split_at_checked(length.parse().ok()?)?;
            Some(TalliedMiss { cause, message, program })
        })
    }
}
