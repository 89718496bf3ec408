//! Parses settings as people type them, and as files of variables leave them, with stray quotes and spaces.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;
use std::time::Duration;

use super::{environment, files, paths};
use crate::base::Result;

/// The variables that a worker was given outside its environment, since they may hold secrets.
static WITHHELD: OnceLock<Vec<(OsString, OsString)>> = OnceLock::new();

pub(crate) fn set_withheld_variables(variables: Vec<(OsString, OsString)>) {
    let _ = WITHHELD.set(variables);
}

pub(crate) fn withheld_variables() -> &'static [(OsString, OsString)] {
    WITHHELD.get().map_or(&[], Vec::as_slice)
}

/// One that holds nothing but spaces or quotes counts as unset.
pub fn variable(name: &str) -> Option<OsString> {
    let withheld = || Some(withheld_variables().iter().find(|(known, _)| known == name)?.1.clone());
    let value = environment::variable(name).or_else(withheld)?;
    let text = unwrapped(value.as_encoded_bytes());
    (!text.is_empty()).then(|| paths::from_bytes(text).as_os_str().to_owned())
}

/// A variable that names a file. What cannot be expanded stays as it is, for the error of not finding it.
pub fn file_named_by(name: &str) -> Option<PathBuf> {
    variable(name).map(|text| parse_path(text.as_encoded_bytes()).unwrap_or_else(|_| text.into()))
}

/// Without the spaces, the carriage return and the quotes that no shell has taken off.
pub(crate) fn unwrapped(text: &[u8]) -> &[u8] {
    match text.trim_ascii() {
        [open @ (b'"' | b'\''), inner @ .., close] if open == close && !inner.contains(open) => {
            inner.trim_ascii()
        }
        bare => bare,
    }
}

pub(crate) fn is_one_of(text: &[u8], words: &[&str]) -> bool {
    words.iter().any(|word| text.eq_ignore_ascii_case(word.as_bytes()))
}

pub(crate) fn parse_switch(text: &[u8]) -> Option<bool> {
    let is_on = is_one_of(text, &["on", "1", "true", "yes", "y", "enable", "enabled"]);
    let is_off = is_one_of(text, &["off", "0", "false", "no", "n", "disable", "disabled", "none"]);
    (is_on || is_off).then_some(is_on)
}

/// `K` to `T`, `Ki` to `Ti` and `KiB` to `TiB` are powers of 1024; `kB` to `TB` are powers of 1000.
pub fn parse_size(text: &str) -> Option<u64> {
    let text = text.trim();
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let scale = match unit.trim().to_ascii_uppercase().as_bytes() {
        b"" | b"B" | b"BYTES" => 1,
        [prefix, rest @ ..] => {
            let base: u128 = match rest {
                b"" | b"I" | b"IB" => 1024,
                b"B" => 1000,
                _ => return None,
            };
            base.pow(memchr::memchr(*prefix, b"KMGT")? as u32 + 1)
        }
    };
    scaled(number, scale)?.try_into().ok().filter(|size| *size > 0)
}

/// A decimal number times `scale`, rounded down. Floating point would add 30 kB to the library.
fn scaled(number: &str, scale: u128) -> Option<u128> {
    let (number, exponent) = number.split_once(['e', 'E']).unwrap_or((number, "0"));
    let (whole, fraction) = number.split_once('.').unwrap_or((number, ""));
    let value = [whole, fraction].concat().parse::<u128>().ok()?.checked_mul(scale)?;
    let exponent = exponent.parse::<i32>().ok()?.checked_sub(fraction.len().try_into().ok()?)?;
    let power = 10u128.checked_pow(exponent.unsigned_abs())?;
    if exponent < 0 { Some(value / power) } else { value.checked_mul(power) }
}

/// Seconds, or numbers with units: `30s`, `500 ms`, `1.5 hours`, `1m30s`.
pub fn parse_time(text: &str) -> Option<Duration> {
    match scaled(text.trim(), 1_000_000) {
        Some(microseconds) => Some(Duration::from_micros(microseconds.try_into().unwrap_or(u64::MAX))),
        // In lower case, or `M` would be months.
        None => humantime::parse_duration(&text.trim().to_ascii_lowercase()).ok(),
    }
}

/// As [`parse_time`] reads it.
pub(crate) fn spell_time(time: Duration) -> String {
    humantime::format_duration(time).to_string()
}

/// Expands `~`, and refuses what else a shell would have expanded. The error says what the text should be.
pub(crate) fn parse_path(text: &[u8]) -> Result<PathBuf, &'static str> {
    const IN_FULL: &str =
        "written in full: oclshim expands `~/` and `$ORIGIN/`, but no variable and no `~user`";
    check_is_no_url(text)?;
    let written = paths::from_bytes(text);
    if text.ends_with(b"/.") && written.is_absolute() {
        return Ok(written.into());
    }
    if let Some(below) = ["$ORIGIN", "${ORIGIN}"].iter().find_map(|start| written.strip_prefix(start).ok()) {
        return Ok(paths::executable_dir()
            .ok_or("written in full, since the executable's folder is unknown")?
            .join(below));
    }
    let path = match (written.strip_prefix("~"), text.first()) {
        (Ok(below), _) => paths::home().ok_or("written in full, since there is no home folder")?.join(below),
        (_, Some(b'~' | b'$' | b'%' | b'`')) => return Err(IN_FULL),
        (_, Some(b'"' | b'\'')) => return Err("a path with both of its quotes, or neither"),
        _ => written.into(),
    };
    if memchr::memchr2(b'$', b'%', text).is_none() {
        return Ok(path);
    }
    // A name that looks like an unexpanded variable is accepted if that file exists.
    let is_variable = |part: &Path| {
        part.file_name().is_some_and(|name| holds_variable(name.as_encoded_bytes())) && !exists(part)
    };
    if path.ancestors().any(is_variable) { Err(IN_FULL) } else { Ok(path) }
}

pub(crate) fn check_is_no_url(text: &[u8]) -> Result<(), &'static str> {
    // A single letter is a drive.
    let scheme = text.iter().take_while(|byte| byte.is_ascii_alphanumeric()).count();
    match scheme > 1 && text[scheme..].starts_with(b"://") {
        true => Err("a path, not a URL; it is OCLSHIM_REMOTE that names a shared cache"),
        false => Ok(()),
    }
}

/// The text that [`unwrapped`] and [`parse_path`] read as this absolute folder, however odd its name.
pub(crate) fn spell_folder(dir: PathBuf) -> PathBuf {
    if parse_path(unwrapped(paths::to_bytes(&dir))).as_ref() == Ok(&dir) { dir } else { dir.join(".") }
}

pub(crate) fn exists(path: &Path) -> bool {
    matches!(files::info(path), Ok(Some(_)))
}

/// `$NAME`, `${name}`, `$(name)` or `%NAME%`.
fn holds_variable(name: &[u8]) -> bool {
    (0..name.len()).any(|at| match &name[at..] {
        [b'$', b'{' | b'(' | b'A'..=b'Z' | b'a'..=b'z', ..] => true,
        [b'%', rest @ ..] => {
            let length = rest.iter().take_while(|byte| byte.is_ascii_alphabetic() || **byte == b'_').count();
            length > 0 && rest.get(length) == Some(&b'%')
        }
        _ => false,
    })
}

#[cfg(all(test, unix))]
mod tests {
    use super::*;

    #[test]
    fn a_worker_reads_an_odd_folder_as_it_is() {
        for dir in ["/plain", "/absent/$USER/x", "/absent/%X%", "/absent/space "] {
            let spelled = spell_folder(dir.into());
            assert_eq!(parse_path(unwrapped(paths::to_bytes(&spelled))), Ok(dir.into()));
        }
    }
}
