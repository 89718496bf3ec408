//! Reports the remote's events: in the counters, the log, and a file from which `oclshim cache stats` reads.
//!
//! The file is work/<hash of the address as shown>.remote: a number for each [`Event`], then the
//! last failure's message. It is only a convenience, so whatever goes wrong with it is ignored.

use std::fmt::Display;
use std::time::{Duration, Instant};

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
        let read = || {
            let folder = Folder::open(settings.dir().ok()?).ok()??;
            let bytes = files::read(&folder.work().join(hex(&name_of(address)) + ".remote"), SIZE).ok()?;
            Some(Statistics::decode(&bytes.try_into().ok()?))
        };
        read().unwrap_or_default()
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
    let _ = record(settings, event, detail);
}

fn record(settings: &Settings, event: Event, detail: impl Display) -> Option<()> {
    let (name, folder) = (name_of(settings.remote.as_ref()?), Folder::create(settings).ok()?);
    let _lock = folder.lock(&name, Instant::now() + Duration::from_millis(100)).ok()??;
    let (file, mut bytes) = (Record::open(&folder.work().join(hex(&name) + ".remote")).ok()?, [0; SIZE]);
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
