//! Tells of the remote: in the counters, the log, and a file from which `oclshim cache stats` reads.
//!
//! The file is work/<hash of the address as shown>.remote: a number for each [`Event`], then the
//! last failure's message. It is only a convenience, so whatever goes wrong with it is ignored.

use std::fmt::Display;
use std::time::{Duration, Instant};

use super::settings::Address;
use super::{own_folder, report};
use crate::cache::Folder;
use crate::cache::counters::{self, Counter};
use crate::cache::settings::Settings;
use crate::model::{Key, hex};
use crate::os::files::{self, Record};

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
pub struct Tally {
    counts: [u64; 4],
    pub last_failure: String,
}

impl Tally {
    pub fn of(address: &Address) -> Tally {
        let read = || {
            let folder = Folder::open(&Settings::current().ok()?.dir.ok()?).ok()??;
            let bytes = files::read(&folder.work().join(hex(&name_of(address)) + ".remote"), SIZE).ok()?;
            Some(Tally::decode(&bytes.try_into().ok()?))
        };
        read().unwrap_or_default()
    }

    pub fn count(&self, event: Event) -> u64 {
        self.counts[event as usize]
    }

    fn decode(bytes: &[u8; SIZE]) -> Tally {
        let counts = std::array::from_fn(|index| u64::from_le_bytes(bytes.as_chunks().0[index]));
        let last_failure = String::from_utf8_lossy(&bytes[COUNTS_SIZE..]).trim_end_matches('\0').into();
        Tally { counts, last_failure }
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
pub fn note(event: Event, detail: impl Display) {
    match event {
        Event::Hit => {}
        Event::Upload => report::log(None, || format!("remote uploaded {detail}")),
        Event::Rejection => {
            counters::add(Counter::RemoteRejected, 1);
            report::log(None, || format!("remote rejected {detail}"));
        }
        Event::Failure => {
            counters::add(Counter::RemoteFailures, 1);
            report::log(None, || format!("remote failed: {detail}"));
        }
    }
    let _ = record(event, detail);
}

fn record(event: Event, detail: impl Display) -> Option<()> {
    let (name, folder) = (name_of(&Address::current()?), own_folder(&Settings::current().ok()?).ok()?);
    let _lock = folder.lock(&name, Instant::now() + Duration::from_millis(100)).ok()??;
    let (file, mut bytes) = (Record::open(&folder.work().join(hex(&name) + ".remote")).ok()?, [0; SIZE]);
    let mut tally = file.get(&mut bytes).map(|()| Tally::decode(&bytes)).unwrap_or_default();
    tally.counts[event as usize] = tally.count(event).saturating_add(1);
    if let Event::Failure = event {
        tally.last_failure = detail.to_string();
    }
    file.set(&tally.encode()).ok()
}
