//! Reports the remote's events: in the counters, the log, and a file from which `oclshim cache stats` reads.
//!
//! The file is work/<hash of the address as shown>.remote: a number for each [`Event`], then the
//! last failure's message. It is only a convenience, so whatever goes wrong with it is ignored.

use std::fmt::Display;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use crate::base::Error;
use crate::model::{Key, hex};
use crate::os::FileLock;
use crate::os::files::{self, Record};
use crate::report::counters::{self, Counter};
use crate::report::log;
use crate::settings::Settings;
use crate::settings::remote::Address;
use crate::storage::{Folder, PendingKind};

const COUNTS_SIZE: usize = 4 * 8;
const SIZE: usize = 512;
/// In place of an address's hash, for the failed uploads that no command has reported yet.
const FAILED_UPLOADS: Key = [0xFF; 32];

#[derive(Clone, Copy)]
pub enum Event {
    Hit,
    /// One that the remote has taken.
    Upload,
    Rejection,
    Failure,
}

/// Since the cache folder was made.
#[derive(Default)]
pub struct Statistics {
    counts: [u64; 4],
    pub last_failure: String,
}

impl Statistics {
    pub fn of(settings: &Settings, address: &Address) -> Statistics {
        let read = || Statistics::read(&Folder::open(settings.dir().ok()?).ok()??, &name_of(address));
        read().unwrap_or_default()
    }

    fn read(folder: &Folder, name: &Key) -> Option<Statistics> {
        Some(Statistics::decode(&files::read(&path_of(folder, name), SIZE).ok()?.try_into().ok()?))
    }

    pub fn count(&self, event: Event) -> u64 {
        self.counts[event as usize]
    }

    fn decode(bytes: &[u8; SIZE]) -> Statistics {
        let counts = std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]));
        let last_failure = String::from_utf8_lossy(&bytes[COUNTS_SIZE..]).trim_end_matches('\0').into();
        Statistics { counts, last_failure }
    }

    fn encode(&self) -> Vec<u8> {
        let mut bytes =
            [self.counts.map(u64::to_le_bytes).as_flattened(), self.last_failure.as_bytes()].concat();
        bytes.resize(SIZE, 0);
        bytes
    }
}

fn path_of(folder: &Folder, name: &Key) -> PathBuf {
    folder.work().join(hex(name) + ".remote")
}

fn name_of(address: &Address) -> Key {
    blake3::hash(address.shown().as_bytes()).into()
}

/// A hit is logged and counted with its request, and an upload is counted when it is handed over.
pub fn note(settings: &Settings, event: Event, detail: impl Display) {
    match event {
        Event::Hit => {}
        Event::Upload => log(settings, || format!("remote uploaded {detail}")),
        Event::Rejection => {
            counters::add(Counter::RemoteRejected, 1);
            log(settings, || format!("remote rejected {detail}"));
        }
        Event::Failure => {
            counters::add(Counter::RemoteFailures, 1);
            log(settings, || format!("remote failed: {detail}"));
        }
    }
    settings.remote.as_ref().and_then(|address| record(settings, &name_of(address), event, detail));
}

pub fn note_failed_upload(settings: &Settings, key: &Key, error: &Error) {
    note(settings, Event::Failure, format_args!("{:.12} was not uploaded: {error}", hex(key)));
    keep_failed_upload(settings, error);
}

/// For [`take_failed_uploads`], since the process that built the entry may have ended.
pub(super) fn keep_failed_upload(settings: &Settings, error: &Error) {
    record(settings, &FAILED_UPLOADS, Event::Failure, error);
}

/// How many have failed since the last call, and why the last one did.
pub fn take_failed_uploads(settings: &Settings) -> Option<(u64, String)> {
    let folder = Folder::open(settings.dir().ok()?).ok()??;
    let failed = Statistics::read(&folder, &FAILED_UPLOADS)?;
    let _ = files::remove(&path_of(&folder, &FAILED_UPLOADS));
    Some((failed.count(Event::Failure), failed.last_failure))
}

fn record(settings: &Settings, name: &Key, event: Event, detail: impl Display) -> Option<()> {
    let folder = Folder::create(settings).ok()?;
    let _lock = folder.lock(name, Instant::now() + Duration::from_millis(100)).ok()??;
    let (file, mut bytes) = (Record::open(&path_of(&folder, name)).ok()?, [0; SIZE]);
    let mut statistics = file.get(&mut bytes).map(|()| Statistics::decode(&bytes)).unwrap_or_default();
    statistics.counts[event as usize] = statistics.count(event).saturating_add(1);
    if let Event::Failure = event {
        statistics.last_failure = detail.to_string();
    }
    file.set(&statistics.encode()).ok()
}

/// While this lasts, `oclshim cache wait` waits.
pub struct PendingUpload {
    _lock: Option<FileLock>,
}

impl PendingUpload {
    pub fn begin(settings: &Settings) -> PendingUpload {
        PendingUpload {
            _lock: Folder::create(settings).ok().and_then(|folder| folder.announce(PendingKind::Upload)),
        }
    }
}
