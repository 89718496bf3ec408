//! The log.

use std::sync::atomic::{AtomicBool, Ordering};

use crate::base::{Error, Result, one_line};
use crate::os::files;
use crate::settings::{Log, Settings};

/// A log that cannot be written must not fail a build; [`check_log`] reports it.
pub fn log(settings: &Settings, line: impl Fn() -> String) {
    static HAS_COMPLAINED: AtomicBool = AtomicBool::new(false);
    settings.listener.as_ref().inspect(|listen| listen(&one_line(&line())));
    let Some(destination) = &settings.log else { return };
    let line = format!("oclshim: {}\n", one_line(&line()));
    let _ = match destination {
        Ok(Log::File(path)) => files::append(path, &line, true),
        // Whoever set it wants a log, and would otherwise wait for one in vain.
        Err(error) if !HAS_COMPLAINED.swap(true, Ordering::Relaxed) => {
            files::print_error(&format!("oclshim: {error}\n{line}"))
        }
        _ => files::print_error(&line),
    };
}

pub(crate) fn check_log(settings: &Settings) -> Result<()> {
    let Some(Log::File(path)) = settings.log.clone().transpose()? else { return Ok(()) };
    files::append(&path, "", true).map_err(|cause| {
        let mut error = Error::io("write the log", &path, cause);
        error.message +=
            "; set OCLSHIM_LOG to stderr, or to a file in a folder that exists and can be written";
        error
    })
}
