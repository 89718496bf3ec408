//! Build flags from the command line, and `oclshim flags`.

use std::ffi::OsString;
use std::os::unix::ffi::OsStrExt;
use std::process::ExitCode;

use oclshim::error::Result;
use oclshim::flags::{Flags, is_space};
use oclshim::identity::Identity;
use oclshim::opencv;
use serde_json::json;

use crate::arguments::DeviceChoice;
use crate::output::{self, text};

pub fn show(device: &DeviceChoice, arguments: &[OsString], json: bool) -> Result<ExitCode> {
    let flags = parse(arguments)?;
    let prefix = match device.or_default().and_then(Identity::of) {
        Ok(identity) => Some(text(opencv::prefix(&identity, &flags))),
        Err(error) if device.is_made() => return Err(error),
        Err(error) => {
            output::say(format_args!("warning: there is no prefix, because {error}"));
            None
        }
    };
    let canonical = text(flags.canonical());
    output::report_as(&json!({ "canonical": canonical, "prefix": prefix }), json, || {
        let prefix = prefix.iter().flat_map(|prefix| prefix.lines()).map(|line| format!("prefix: {line}\n"));
        format!("canonical: {canonical}\n") + &prefix.collect::<String>()
    })?;
    Ok(ExitCode::SUCCESS)
}

/// The shell has taken the quotes off `-D "A=a b"`, so they go back on. An argument that
/// has quotes of its own, or is a whole list of options, is used as it is.
pub fn parse(arguments: &[OsString]) -> Result<Flags> {
    let mut words: Vec<Vec<u8>> = Vec::new();
    for argument in arguments.iter().map(|argument| argument.as_bytes()) {
        let is_a_value = words.last().is_some_and(|last| takes_value(last));
        let is_bare = argument.iter().any(is_space) && !argument.contains(&b'"');
        words.push(match argument.split_at_checked(2) {
            _ if is_bare && is_a_value => [b"\"", argument, b"\""].concat(),
            Some((option, value)) if is_bare && takes_value(option) && !is_list_of_options(argument) => {
                [option, b" \"", value.trim_ascii_start(), b"\""].concat()
            }
            _ => argument.to_vec(),
        });
    }
    Flags::parse(&words.join(&b' '))
}

fn takes_value(word: &[u8]) -> bool {
    matches!(word, b"-D" | b"-I" | b"-U" | b"-x")
}

fn is_list_of_options(argument: &[u8]) -> bool {
    let words: Vec<&[u8]> = argument.split(is_space).filter(|word| !word.is_empty()).collect();
    words.windows(2).all(|pair| {
        takes_value(pair[0]) || matches!(pair[1], [b'-', letter, ..] if letter.is_ascii_alphabetic())
    })
}
