//! Build flags from the command line, and `oclshim flags`.

use std::ffi::OsString;
use std::process::ExitCode;

use oclshim_core::base::status::OCLSHIM_ERROR_INVALID_FLAGS;
use oclshim_core::base::{Error, Result, quoted};
use oclshim_core::model::{Flags, Identity, is_space, opencv};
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
    for argument in arguments.iter().map(|argument| argument.as_encoded_bytes()) {
        let is_a_value = words.last().is_some_and(|last| takes_value(last));
        let parts = split(argument);
        words.push(if argument.contains(&b'"') || !argument.iter().any(is_space) {
            argument.to_vec()
        } else if is_a_value {
            quote(b"", &parts.join(&b' '))?
        } else if argument.get(..2).is_some_and(takes_value) && !is_list_of_options(&parts) {
            if parts[1..].iter().any(|part| looks_like_option(part)) {
                return Err(ambiguous(argument));
            }
            requote(&parts.join(&b' '))?
        } else {
            parts.iter().map(|part| requote(part)).collect::<Result<Vec<_>>>()?.join(&b' ')
        });
    }
    Flags::parse(&words.join(&b' '))
}

/// Splits at unescaped spaces, and removes the backslash from escaped ones.
fn split(argument: &[u8]) -> Vec<Vec<u8>> {
    let mut parts: Vec<Vec<u8>> = Vec::new();
    for piece in argument.split(|byte| *byte == b' ') {
        match parts.last_mut().filter(|last| last.ends_with(b"\\")) {
            Some(last) => *last = [&last[..last.len() - 1], b" ", piece].concat(),
            None => parts.push(piece.to_vec()),
        }
    }
    parts
}

/// One option or one value, in the only spelling that carries a space to every driver.
fn requote(word: &[u8]) -> Result<Vec<u8>> {
    match word.split_at_checked(2) {
        _ if !word.contains(&b' ') => Ok(word.to_vec()),
        Some((option, value)) if takes_value(option) => {
            quote(&[option, b" "].concat(), value.trim_ascii_start())
        }
        _ => quote(b"", word),
    }
}

/// Refuses a value that could also be read as several options.
fn quote(option: &[u8], value: &[u8]) -> Result<Vec<u8>> {
    let is_option = |word: &[u8]| {
        ["-D", "-I", "-U", "-cl-", "-Werror"].iter().any(|start| word.starts_with(start.as_bytes()))
            || matches!(word, b"-w" | b"-g")
            || takes_file(word)
    };
    if value.starts_with(b"'") || value.split(is_space).skip(1).any(is_option) {
        return Err(ambiguous(&[option, value].concat()));
    }
    Ok([option, b"\"", value, b"\""].concat())
}

/// False for `-1`, and for the `-y` in an expression such as `x -y`.
fn looks_like_option(word: &[u8]) -> bool {
    matches!(word, [b'-', b'-' | b'a'..=b'z' | b'A'..=b'Z', b'a'..=b'z' | b'A'..=b'Z' | b'0'..=b'9', ..] | b"-s")
}

fn ambiguous(text: &[u8]) -> Error {
    let message = format!(
        "{} may be one option or several; give each option as an argument of its own, or put double quotes around a value with spaces",
        quoted(text)
    );
    Error::new(OCLSHIM_ERROR_INVALID_FLAGS, message)
}

fn takes_value(word: &[u8]) -> bool {
    matches!(word, b"-D" | b"-I" | b"-U" | b"-x") || takes_file(word)
}

fn takes_file(word: &[u8]) -> bool {
    matches!(word, b"-include" | b"-imacros" | b"-isystem")
}

fn is_list_of_options(parts: &[Vec<u8>]) -> bool {
    // Tabs and line ends separate options too.
    let words = parts.iter().flat_map(|part| part.split(|byte| *byte != b' ' && is_space(byte)));
    let words: Vec<&[u8]> = words.filter(|word| !word.is_empty()).collect();
    words.windows(2).all(|pair| {
        takes_value(pair[0]) || matches!(pair[1], [b'-', letter, ..] if letter.is_ascii_alphabetic())
    })
}
