//! The settings in force. They are read once, and again only after a call or a variable has changed.

use std::ffi::OsString;
use std::path::{Path, PathBuf};
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use parking_lot::Mutex;

use super::remote::{Address, Keys, SIGNING_VARIABLE, TRUST_VARIABLE, Trusted};
use super::values::{Log, Mode, StoreTime, folder_named, folders_named, malformed};
use crate::base::status::OCLSHIM_ERROR_INVALID_SETTING;
use crate::base::{Error, Result};
use crate::format::Entry;
use crate::os::parse::{parse_size, parse_time, spell_folder, spell_time, variable};
use crate::os::{environment, paths};

/// `oclshim run` sets these for its command: a file that gets a line for each request, and the folder to record into.
pub const TALLY_VARIABLE: &str = "OCLSHIM_RUN_TALLY";
pub const RECORD_VARIABLE: &str = "OCLSHIM_RUN_RECORD";

const A_MODE: &str = "on, readonly or off; it is OCLSHIM_CACHE_DIR that names the folder";
const A_TIME: &str = "a time such as 30s, 500ms or 2m";
const DEFAULT_SIZE: u64 = 1 << 30;
const DEFAULT_WAIT: Duration = Duration::from_secs(20);
const DEFAULT_STORE_TIMEOUT: Duration = Duration::from_secs(600);

/// The settings that calls of the C API have made, which win over variables.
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

/// Changes whenever a call changes a setting, or a variable changes.
#[inline]
pub(crate) fn stamp() -> (u64, u64) {
    (environment::stamp(), GENERATION.load(SeqCst))
}

/// Receives each line of the log.
pub type Listener = Arc<dyn Fn(&str) + Send + Sync>;

/// What a context has in place of the process's folder, and besides its log.
#[derive(Clone, Default)]
pub struct ContextSettings {
    pub dir: Option<PathBuf>,
    pub listener: Option<Listener>,
}

#[derive(Clone)]
pub struct Settings {
    /// The first setting that is malformed. Its default stands in for it, and the cache is not used.
    pub(crate) malformed: Option<Error>,
    pub mode: Mode,
    /// An error if the user has no home and names no folder.
    dir: Result<PathBuf>,
    pub size: u64,
    pub path: Vec<PathBuf>,
    pub wait: Duration,
    /// `None` leaves the choice to the driver's profile.
    pub store: Option<StoreTime>,
    /// How long a store in the background may take.
    pub store_timeout: Duration,
    pub remote: Option<Address>,
    pub(crate) has_signing_key: bool,
    trust_list: Result<Option<Keys>>,
    pub log: Option<Result<Log>>,
    pub(crate) listener: Option<Listener>,
    pub(crate) tally_file: Option<PathBuf>,
    pub(crate) record_dir: Option<PathBuf>,
    stamp: (u64, u64),
}

impl Settings {
    /// Fails if a setting is malformed.
    pub fn current() -> Result<Arc<Settings>> {
        Settings::even_if_malformed().checked()
    }

    pub(crate) fn checked(self: Arc<Self>) -> Result<Arc<Settings>> {
        self.malformed.clone().map_or(Ok(self), Err)
    }

    pub fn even_if_malformed() -> Arc<Settings> {
        static LAST: Mutex<Option<Arc<Settings>>> = Mutex::new(None);
        let stamp = stamp();
        // In a forked child, a thread that no longer exists may hold the lock.
        let Some(mut last) = LAST.try_lock() else { return Settings::read(stamp).into() };
        // A path that looks malformed stops doing so once its folder exists.
        last.take_if(|last| last.stamp != stamp || last.malformed.is_some());
        last.get_or_insert_with(|| Settings::read(stamp).into()).clone()
    }

    pub fn of_context(own: &ContextSettings) -> Arc<Settings> {
        let mut settings = Settings::even_if_malformed();
        if let Some(dir) = &own.dir {
            Arc::make_mut(&mut settings).dir = Ok(dir.clone());
        }
        if own.listener.is_some() {
            Arc::make_mut(&mut settings).listener = own.listener.clone();
        }
        settings
    }

    fn read(stamp: (u64, u64)) -> Settings {
        let (called, mut first) = (OVERRIDES.lock().clone(), FirstError(None));
        let parse_store =
            |text: &str| StoreTime::ALL.into_iter().find(|time| text.eq_ignore_ascii_case(time.name()));
        // In other tools zero often means no limit. Here it would fail every store.
        let parse_timeout = |text: &str| parse_time(text).filter(|time| !time.is_zero());
        let parse_log = |text: OsString| {
            let log = Log::parse(text.as_encoded_bytes())?;
            Some(log.map_err(|expected| malformed("OCLSHIM_LOG", &text, expected)))
        };
        let path = called.path.or_else(|| variable("OCLSHIM_CACHE_PATH"));
        Settings {
            mode: called
                .mode
                .or_else(|| first.parse("OCLSHIM_CACHE", A_MODE, Mode::parse))
                .unwrap_or(Mode::On),
            dir: (called.dir.or_else(|| first.note(folder_named(&variable("OCLSHIM_CACHE_DIR")?))))
                .map_or_else(default_dir, Ok),
            size: (called.size)
                .or_else(|| first.parse("OCLSHIM_CACHE_SIZE", "a size such as 500M or 2 GiB", parse_size))
                .unwrap_or(DEFAULT_SIZE),
            path: path.and_then(|list| first.note(folders_named(&list))).unwrap_or_default(),
            wait: called
                .wait
                .or_else(|| first.parse("OCLSHIM_CACHE_WAIT", A_TIME, parse_time))
                .unwrap_or(DEFAULT_WAIT),
            store: called
                .store
                .or_else(|| first.parse("OCLSHIM_CACHE_STORE", "now or background", parse_store)),
            store_timeout: (first.parse("OCLSHIM_CACHE_STORE_TIMEOUT", A_TIME, parse_timeout))
                .unwrap_or(DEFAULT_STORE_TIMEOUT),
            remote: Address::current(),
            has_signing_key: variable(SIGNING_VARIABLE).is_some(),
            trust_list: Keys::named_by(TRUST_VARIABLE),
            log: called
                .log
                .or_else(|| variable("OCLSHIM_LOG"))
                .filter(|log| !log.is_empty())
                .and_then(parse_log),
            listener: None,
            tally_file: environment::variable(TALLY_VARIABLE).map(Into::into),
            record_dir: environment::variable(RECORD_VARIABLE).map(Into::into),
            malformed: first.0,
            stamp,
        }
    }

    pub fn dir(&self) -> Result<&Path> {
        self.dir.as_deref().map_err(Error::clone)
    }

    /// Fails for an entry from a remote whose signer is no longer trusted. With no trust list, as in a
    /// container whose image was given the entries, nothing is checked.
    pub fn check_signer(&self, entry: &Entry) -> Result<()> {
        match (entry.signer(), &self.trust_list) {
            (None, _) | (_, Ok(None)) => Ok(()),
            (Some(signer), Ok(Some(keys))) => Trusted::read(keys)?.check(signer),
            (_, Err(error)) => Err(error.clone()),
        }
    }

    /// Whether each request must be reported, beyond counting it.
    pub(crate) fn is_watched(&self) -> bool {
        self.log.is_some() || self.listener.is_some() || self.tally_file.is_some()
    }

    /// Entries in memory are keyed by this too, so that a memory hit does not stop a newly chosen folder from being
    /// filled.
    pub(crate) fn scope(&self) -> u64 {
        let dir = self.dir.as_deref().map_or(&[][..], paths::to_bytes);
        twox_hash::XxHash3_64::oneshot_with_seed(self.mode as u64, dir)
    }

    /// The variables that give another process these settings.
    pub(crate) fn as_variables(&self) -> Vec<(&'static str, OsString)> {
        let absolute = |path: &PathBuf| spell_folder(paths::absolute(path).unwrap_or_else(|| path.clone()));
        vec![
            ("OCLSHIM_CACHE", self.mode.name().into()),
            ("OCLSHIM_CACHE_DIR", self.dir.as_ref().map(absolute).unwrap_or_default().into()),
            ("OCLSHIM_CACHE_SIZE", self.size.to_string().into()),
            ("OCLSHIM_CACHE_PATH", paths::join_list(self.path.iter().map(absolute)).unwrap_or_default()),
            ("OCLSHIM_CACHE_WAIT", spell_time(self.wait).into()),
            ("OCLSHIM_CACHE_STORE", self.store.map_or("", StoreTime::name).into()),
            ("OCLSHIM_CACHE_STORE_TIMEOUT", spell_time(self.store_timeout).into()),
        ]
    }
}

struct FirstError(Option<Error>);

impl FirstError {
    fn note<T>(&mut self, value: Result<T>) -> Option<T> {
        value.map_err(|error| _ = self.0.get_or_insert(error)).ok()
    }

    fn parse<T>(&mut self, name: &str, expected: &str, parse: impl Fn(&str) -> Option<T>) -> Option<T> {
        let text = variable(name)?;
        self.note(parse(text.to_string_lossy().trim()).ok_or_else(|| malformed(name, &text, expected)))
    }
}

fn default_dir() -> Result<PathBuf> {
    const HOMELESS: &str =
        "there is no home folder; set OCLSHIM_CACHE_DIR to a folder that this user can write";
    let homeless = || Error::new(OCLSHIM_ERROR_INVALID_SETTING, HOMELESS);
    Ok(paths::user_cache_dir().ok_or_else(homeless)?.join("oclshim"))
}
