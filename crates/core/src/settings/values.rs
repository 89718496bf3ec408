//! The values that settings take, and how each is read from text.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;

use crate::base::status::OCLSHIM_ERROR_INVALID_SETTING;
use crate::base::{Error, Result, quoted};
use crate::os::parse::{self, check_is_no_url, is_one_of, parse_path, parse_switch, unwrapped};
use crate::os::paths;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Mode {
    On,
    Readonly,
    Off,
}

impl Mode {
    pub const ALL: [Mode; 3] = [Mode::On, Mode::Readonly, Mode::Off];

    pub fn name(self) -> &'static str {
        match self {
            Mode::On => "on",
            Mode::Readonly => "readonly",
            Mode::Off => "off",
        }
    }

    pub(super) fn parse(text: &str) -> Option<Mode> {
        let is_readonly =
            is_one_of(text.as_bytes(), &["readonly", "read-only", "read_only", "read only", "ro"]);
        let switched = parse_switch(text.as_bytes()).map(|is_on| if is_on { Mode::On } else { Mode::Off });
        switched.or(is_readonly.then_some(Mode::Readonly))
    }
}

/// When a new entry is stored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StoreTime {
    Now,
    Background,
}

impl StoreTime {
    pub const ALL: [StoreTime; 2] = [StoreTime::Now, StoreTime::Background];

    pub fn name(self) -> &'static str {
        match self {
            StoreTime::Now => "now",
            StoreTime::Background => "background",
        }
    }
}

/// Where a line for each request goes.
#[derive(Clone)]
pub enum Log {
    Stderr,
    File(PathBuf),
}

impl Log {
    /// `None` for a word that turns it off.
    pub(super) fn parse(text: &[u8]) -> Option<Result<Log, &'static str>> {
        // These words turn on other programs' logs. Ours has a single level.
        const LEVELS: &[&str] = &["all", "verbose", "trace", "debug", "info", "warn", "warning", "error"];
        let is_level = is_one_of(text, LEVELS) || text.iter().all(u8::is_ascii_digit);
        Some(match parse_switch(text) {
            Some(false) => return None,
            Some(true) => Ok(Log::Stderr),
            None if is_level || is_one_of(text, &["stderr", "err", "console", "&2", ">&2"]) => {
                Ok(Log::Stderr)
            }
            None if is_one_of(
                text,
                &["stdout", "out", "-", "&1", "syslog", "journal", "file", "json", "null"],
            ) =>
            {
                Err("stderr or a file's path, such as /dev/stdout or ./oclshim.log")
            }
            None => parse_path(text).map(Log::File),
        })
    }

    /// For a process in another folder.
    pub(crate) fn absolute_name(self) -> OsString {
        match self {
            Log::File(path) => paths::absolute(&path).unwrap_or(path).into(),
            other => other.name(),
        }
    }

    pub fn name(self) -> OsString {
        match self {
            Log::Stderr => "stderr".into(),
            Log::File(path) => path.into(),
        }
    }
}

/// The cache folder that a variable or a call names. It is absolute, because the working
/// directory may change while a lock in it is held.
pub fn folder_named(text: &OsStr) -> Result<PathBuf> {
    let refuse = |expected| malformed("OCLSHIM_CACHE_DIR", text, expected);
    let is_word = text.to_str().and_then(Mode::parse).is_some()
        || is_one_of(text.as_encoded_bytes(), &["default", "auto", "null"]);
    if is_word && !parse::exists(text.as_ref()) {
        return Err(refuse("a folder's path, or unset; it is OCLSHIM_CACHE that turns the cache on or off"));
    }
    let path = parse_path(text.as_encoded_bytes()).map_err(refuse)?;
    paths::absolute(path).ok_or_else(|| refuse("an absolute path, since the working directory is gone"))
}

pub(super) fn folders_named(list: &OsStr) -> Result<Vec<PathBuf>> {
    let parse =
        |dir: PathBuf| Some(unwrapped(paths::to_bytes(&dir))).filter(|text| !text.is_empty()).map(parse_path);
    let folders: Result<_, _> = check_is_no_url(list.as_encoded_bytes())
        .and_then(|()| paths::split_list(list).filter_map(parse).collect());
    folders.map_err(|expected| malformed("OCLSHIM_CACHE_PATH", list, expected))
}

pub(super) fn malformed(name: &str, text: &OsStr, expected: &str) -> Error {
    let message = format!("{name} is {}, and should be {expected}", quoted(text.as_encoded_bytes()));
    Error::new(OCLSHIM_ERROR_INVALID_SETTING, message)
}
