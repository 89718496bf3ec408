//! The cache's settings: a call wins over a variable, and a variable over the default.

use std::ffi::{OsStr, OsString};
use std::path::{Path, PathBuf};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use parking_lot::Mutex;

use crate::base::status::OCLSHIM_ERROR_INVALID_SETTING;
use crate::base::{Error, Result, quoted};
use crate::format::Writer;
use crate::model::Key;
use crate::os::paths;
use crate::os::typed::{
    self, check_is_no_url, is_one_of, parse_path, parse_size, parse_switch, parse_time, spell_folder,
    unwrapped, variable,
};

const A_MODE: &str = "on, readonly or off; it is OCLSHIM_CACHE_DIR that names the folder";
const A_TIME: &str = "a time such as 30s, 500ms or 2m";
const DEFAULT_SIZE: u64 = 1 << 30;
const DEFAULT_WAIT: Duration = Duration::from_secs(20);
const DEFAULT_STORE_TIMEOUT: Duration = Duration::from_secs(600);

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

    fn parse(text: &str) -> Option<Mode> {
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

/// What calls have set.
#[derive(Clone)]
pub struct Overrides {
    pub mode: Option<Mode>,
    pub dir: Option<PathBuf>,
    pub size: Option<u64>,
    pub path: Option<OsString>,
    pub wait: Option<Duration>,
    pub store: Option<StoreTime>,
    pub log: Option<OsString>,
}

static OVERRIDES: Mutex<Overrides> = Mutex::new(Overrides {
    mode: None,
    dir: None,
    size: None,
    path: None,
    wait: None,
    store: None,
    log: None,
});
static GENERATION: AtomicU64 = AtomicU64::new(0);

pub fn change(edit: impl FnOnce(&mut Overrides)) {
    edit(&mut OVERRIDES.lock());
    GENERATION.fetch_add(1, SeqCst);
}

/// Goes up with every [`change`].
#[inline]
pub(crate) fn generation() -> u64 {
    GENERATION.load(SeqCst)
}

/// Where a line for each request goes.
pub enum Log {
    Stderr,
    File(PathBuf),
}

impl Log {
    /// `None` for a word that turns it off.
    fn parse(text: &[u8]) -> Option<Result<Log, &'static str>> {
        // What turns on other programs' logs. This one has a single level.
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

    pub fn name(self) -> OsString {
        match self {
            Log::Stderr => "stderr".into(),
            Log::File(path) => path.into(),
        }
    }
}

/// `None` if there is to be no log.
pub fn log_destination() -> Option<Result<Log>> {
    let called = OVERRIDES.lock().log.clone();
    let text = called.or_else(|| variable("OCLSHIM_LOG")).filter(|log| !log.is_empty())?;
    let log = Log::parse(text.as_encoded_bytes())?;
    Some(log.map_err(|expected| malformed("OCLSHIM_LOG", &text, expected)))
}

/// The cache folder that a variable or a call names. It is absolute, because the working
/// directory may change while a lock in it is held.
pub fn folder_named(text: &OsStr) -> Result<PathBuf> {
    let refuse = |expected| malformed("OCLSHIM_CACHE_DIR", text, expected);
    let is_word = text.to_str().and_then(Mode::parse).is_some()
        || is_one_of(text.as_encoded_bytes(), &["default", "auto", "null"]);
    if is_word && !typed::exists(text.as_ref()) {
        return Err(refuse("a folder's path, or unset; it is OCLSHIM_CACHE that turns the cache on or off"));
    }
    let path = parse_path(text.as_encoded_bytes()).map_err(refuse)?;
    paths::absolute(path).ok_or_else(|| refuse("an absolute path, since the working directory is gone"))
}

fn folders_named(list: &OsStr) -> Result<Vec<PathBuf>> {
    let parse =
        |dir: PathBuf| Some(unwrapped(paths::to_bytes(&dir))).filter(|text| !text.is_empty()).map(parse_path);
    let folders: Result<_, _> = check_is_no_url(list.as_encoded_bytes())
        .and_then(|()| paths::split_list(list).filter_map(parse).collect());
    folders.map_err(|expected| malformed("OCLSHIM_CACHE_PATH", list, expected))
}

#[derive(Clone, Debug)]
pub struct Settings {
    pub mode: Mode,
    /// An error if the user has no home and names no folder.
    pub dir: Result<PathBuf>,
    pub size: u64,
    pub path: Vec<PathBuf>,
    pub wait: Duration,
    /// `None` leaves the choice to the caller.
    pub store: Option<StoreTime>,
    /// How long a store in the background may take.
    pub store_timeout: Duration,
}

impl Settings {
    pub fn current() -> Result<Settings> {
        let called = OVERRIDES.lock().clone();
        let parse_store =
            |text: &str| StoreTime::ALL.into_iter().find(|time| text.eq_ignore_ascii_case(time.name()));
        // Elsewhere zero often means no limit. Here it would fail every store.
        let parse_timeout = |text: &str| parse_time(text).filter(|time| !time.is_zero());
        let dir = called.dir.map(Ok).or_else(|| Some(folder_named(&variable("OCLSHIM_CACHE_DIR")?)));
        let path = called.path.or_else(|| variable("OCLSHIM_CACHE_PATH"));
        Ok(Settings {
            mode: setting(called.mode, "OCLSHIM_CACHE", A_MODE, Mode::parse)?.unwrap_or(Mode::On),
            dir: dir.transpose()?.map_or_else(default_dir, Ok),
            size: setting(called.size, "OCLSHIM_CACHE_SIZE", "a size such as 500M or 2 GiB", parse_size)?
                .unwrap_or(DEFAULT_SIZE),
            path: path.map_or(Ok(Vec::new()), |list| folders_named(&list))?,
            wait: setting(called.wait, "OCLSHIM_CACHE_WAIT", A_TIME, parse_time)?.unwrap_or(DEFAULT_WAIT),
            store: setting(called.store, "OCLSHIM_CACHE_STORE", "now or background", parse_store)?,
            store_timeout: setting(None, "OCLSHIM_CACHE_STORE_TIMEOUT", A_TIME, parse_timeout)?
                .unwrap_or(DEFAULT_STORE_TIMEOUT),
        })
    }

    /// The process's, but with `dir` as the folder if there is one.
    pub(crate) fn with_dir(dir: Option<&Path>) -> Result<Settings> {
        let settings = Settings::current()?;
        Ok(Settings { dir: dir.map_or(settings.dir, |dir| Ok(dir.into())), ..settings })
    }

    /// Changes with the mode and the folder, so that memory does not keep a new folder from being filled.
    pub(crate) fn scope(&self) -> Key {
        let dir = self.dir.as_ref().ok().map(|dir| dir.as_os_str().as_encoded_bytes());
        Writer::default().number(self.mode as u64).optional_bytes(dir).hash()
    }

    /// The variables that give another process these settings.
    pub(crate) fn as_variables(&self) -> Vec<(&'static str, OsString)> {
        let absolute = |path: &PathBuf| spell_folder(paths::absolute(path).unwrap_or_else(|| path.clone()));
        vec![
            ("OCLSHIM_CACHE", self.mode.name().into()),
            ("OCLSHIM_CACHE_DIR", self.dir.as_ref().map(absolute).unwrap_or_default().into()),
            ("OCLSHIM_CACHE_SIZE", self.size.to_string().into()),
            ("OCLSHIM_CACHE_PATH", paths::join_list(self.path.iter().map(absolute)).unwrap_or_default()),
            ("OCLSHIM_CACHE_WAIT", self.wait.as_secs_f64().to_string().into()),
            ("OCLSHIM_CACHE_STORE", self.store.map_or("", StoreTime::name).into()),
            ("OCLSHIM_CACHE_STORE_TIMEOUT", self.store_timeout.as_secs_f64().to_string().into()),
        ]
    }
}

fn malformed(name: &str, text: &OsStr, expected: &str) -> Error {
    let message = format!("{name} is {}, and should be {expected}", quoted(text.as_encoded_bytes()));
    Error::new(OCLSHIM_ERROR_INVALID_SETTING, message)
}

fn setting<T>(
    called: Option<T>,
    name: &str,
    expected: &str,
    parse: impl Fn(&str) -> Option<T>,
) -> Result<Option<T>> {
    let Some(text) = variable(name).filter(|_| called.is_none()) else { return Ok(called) };
    parse(text.to_string_lossy().trim()).map(Some).ok_or_else(|| malformed(name, &text, expected))
}

fn default_dir() -> Result<PathBuf> {
    const HOMELESS: &str =
        "there is no home folder; set OCLSHIM_CACHE_DIR to a folder that this user can write";
    let homeless = || Error::new(OCLSHIM_ERROR_INVALID_SETTING, HOMELESS);
    Ok(paths::user_cache_dir().ok_or_else(homeless)?.join("oclshim"))
}
