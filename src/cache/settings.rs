//! The cache's settings: a call wins over a variable, and a variable over the default.

use std::ffi::OsString;
use std::path::PathBuf;
use std::sync::atomic::{AtomicU64, Ordering::SeqCst};
use std::time::Duration;

use etcetera::BaseStrategy;
use parking_lot::Mutex;

use crate::constants::*;
use crate::driver::process;
use crate::error::{Error, Result, quoted};
use crate::format::entry::Key;
use crate::format::envelope::Writer;
use crate::status::OCLSHIM_ERROR_INVALID_SETTING;

const DEFAULT_SIZE: u64 = 1 << 30;
const DEFAULT_WAIT: Duration = Duration::from_secs(20);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(u32)]
pub enum Mode {
    On = OCLSHIM_CACHE_ON,
    Readonly = OCLSHIM_CACHE_READONLY,
    Off = OCLSHIM_CACHE_OFF,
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
}

/// What calls have set.
#[derive(Clone)]
pub struct Overrides {
    pub mode: Option<Mode>,
    pub dir: Option<PathBuf>,
    pub size: Option<u64>,
    pub path: Option<OsString>,
    pub wait: Option<Duration>,
    pub log: Option<OsString>,
}

static OVERRIDES: Mutex<Overrides> =
    Mutex::new(Overrides { mode: None, dir: None, size: None, path: None, wait: None, log: None });
static GENERATION: AtomicU64 = AtomicU64::new(0);

pub fn change(edit: impl FnOnce(&mut Overrides)) {
    edit(&mut OVERRIDES.lock());
    GENERATION.fetch_add(1, SeqCst);
}

/// Goes up with every [`change`].
#[inline]
pub fn generation() -> u64 {
    GENERATION.load(SeqCst)
}

/// `stderr` or a file's path.
pub fn log_destination() -> Option<OsString> {
    let called = OVERRIDES.lock().log.clone();
    called.or_else(|| process::variable("OCLSHIM_LOG")).filter(|log| !log.is_empty())
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub mode: Mode,
    /// An error if the user has no home and names no folder.
    pub dir: Result<PathBuf>,
    pub size: u64,
    pub path: Vec<PathBuf>,
    pub wait: Duration,
}

impl Settings {
    pub fn current() -> Result<Settings> {
        let called = OVERRIDES.lock().clone();
        let parse_mode =
            |text: &str| Mode::ALL.into_iter().find(|mode| text.eq_ignore_ascii_case(mode.name()));
        let parse_wait = |text: &str| Duration::try_from_secs_f64(text.parse().ok()?).ok();
        // Absolute, because the working directory may change while a lock in it is held.
        let named_dir = || std::path::absolute(process::variable("OCLSHIM_CACHE_DIR")?).ok();
        let dir = called.dir.or_else(named_dir);
        let path = called.path.or_else(|| process::variable("OCLSHIM_CACHE_PATH")).unwrap_or_default();
        Ok(Settings {
            mode: setting(called.mode, "OCLSHIM_CACHE", "on, readonly or off", parse_mode)?
                .unwrap_or(Mode::On),
            dir: dir.map_or_else(default_dir, Ok),
            size: setting(called.size, "OCLSHIM_CACHE_SIZE", "a size such as 500M or 2 GiB", parse_size)?
                .unwrap_or(DEFAULT_SIZE),
            path: std::env::split_paths(&path).filter(|dir| !dir.as_os_str().is_empty()).collect(),
            wait: setting(called.wait, "OCLSHIM_CACHE_WAIT", "a number of seconds", parse_wait)?
                .unwrap_or(DEFAULT_WAIT),
        })
    }

    /// Changes with the mode and the folder, so that memory does not keep a new folder from being filled.
    pub fn scope(&self) -> Key {
        let dir = self.dir.as_ref().ok().map(|dir| dir.as_os_str().as_encoded_bytes());
        Writer::default().number(self.mode as u64).optional_bytes(dir).hash()
    }

    /// The variables that give another process these settings.
    pub fn as_variables(&self) -> Vec<(&'static str, OsString)> {
        let absolute = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone());
        vec![
            ("OCLSHIM_CACHE", self.mode.name().into()),
            ("OCLSHIM_CACHE_DIR", self.dir.as_ref().map(absolute).unwrap_or_default().into()),
            ("OCLSHIM_CACHE_SIZE", self.size.to_string().into()),
            ("OCLSHIM_CACHE_PATH", std::env::join_paths(self.path.iter().map(absolute)).unwrap_or_default()),
            ("OCLSHIM_CACHE_WAIT", self.wait.as_secs_f64().to_string().into()),
        ]
    }
}

fn setting<T>(
    called: Option<T>,
    name: &str,
    expected: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>> {
    let Some(text) = process::variable(name).filter(|_| called.is_none()) else { return Ok(called) };
    let malformed = || {
        let message = format!("{name} is {}, and should be {expected}", quoted(text.as_encoded_bytes()));
        Error::new(OCLSHIM_ERROR_INVALID_SETTING, message)
    };
    parse(text.to_string_lossy().trim()).map(Some).ok_or_else(malformed)
}

fn default_dir() -> Result<PathBuf> {
    let base = etcetera::choose_base_strategy().ok().filter(|_| !process::is_privileged());
    let homeless =
        || Error::new(OCLSHIM_ERROR_INVALID_SETTING, "there is no home folder; set OCLSHIM_CACHE_DIR");
    Ok(base.ok_or_else(homeless)?.cache_dir().join("oclshim"))
}

/// `K`, `M`, `G`, `T` and `KiB` to `TiB` are powers of 1024; `kB` to `TB` are powers of 1000.
pub fn parse_size(text: &str) -> Option<u64> {
    let (number, unit) =
        text.split_at(text.find(|c: char| !c.is_ascii_digit() && c != '.').unwrap_or(text.len()));
    let scale = match unit.trim().to_ascii_uppercase().as_bytes() {
        b"" | b"B" => 1.0,
        [prefix, rest @ ..] => {
            let base = match rest {
                b"" | b"IB" => 1024f64,
                b"B" => 1000f64,
                _ => return None,
            };
            base.powi(memchr::memchr(*prefix, b"KMGT")? as i32 + 1)
        }
    };
    let size = number.parse::<f64>().ok()? * scale;
    (size >= 1.0 && size <= u64::MAX as f64).then_some(size as u64)
}
