//! A cache that machines share. The library holds no network code: a helper, which is a verb of
//! the command, speaks to the store, and checks an entry's signature before it hands on any byte.

mod lease;
mod link;
mod protocol;
pub mod settings;
mod tally;

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use cl_sys::CL_INVALID_OPERATION;
pub use lease::LONGEST_LEASE;
pub(super) use lease::{Turn, wait_for_turn};
pub use link::{Client, timed_out};
pub use protocol::{Answer, Ask};
use settings::{ADDRESS_VARIABLE, Address, Keys, SIGNING_VARIABLE};
pub use tally::{Event, Tally, note};

use super::counters::{self, Counter};
use super::request::LONGEST_WAIT;
use super::settings::{Mode, Settings};
use super::tier::{self, Bytes, Tier};
use super::{Folder, report};
use crate::base::{Error, Result};
use crate::compile::Entries;
use crate::format::Entry;
use crate::model::{Key, hex};
use crate::os::{FileLock, files, process};

/// The verb that makes the command a helper.
pub const VERB: &str = "remote-helper";
/// Of the file in pending/ that a helper holds until an upload has ended.
pub(super) const UPLOAD_ENDING: &str = ".upload";

pub(super) struct Remote;

impl Remote {
    pub fn open() -> Option<Remote> {
        Address::current().map(|_| Remote)
    }
}

impl Tier for Remote {
    fn get(&self, key: &Key) -> Result<Option<Bytes>> {
        Ok(link::ask(Ask::Get, key, &[]).filter(|(is, _)| *is == Answer::Done).map(|(_, bytes)| bytes.into()))
    }

    /// It only hands the entry to the helper.
    fn put(&self, key: &Key, bytes: &Bytes) -> Result<()> {
        let Some((Answer::Done, _)) = link::ask(Ask::Upload, key, bytes) else {
            return Err(Error::unsupported("this process uploads nothing"));
        };
        counters::add(Counter::RemoteUploads, 1);
        Ok(())
    }
}

fn own_folder(settings: &Settings) -> Result<Folder> {
    if settings.mode != Mode::On {
        let message =
            format!("OCLSHIM_CACHE is {}, so the cache's folder was left alone", settings.mode.name());
        return Err(Error::new(CL_INVALID_OPERATION, message));
    }
    Folder::create(&settings.dir.clone()?, settings.size)
}

/// Puts an entry from the remote in the user's folder. False if someone else has its lock for all of `wait`.
pub fn keep(settings: &Settings, entry: &Entry, wait: Duration) -> Result<bool> {
    let folder = own_folder(settings)?;
    let Some(_lock) = folder.lock(&entry.facts.key, Instant::now() + wait.min(LONGEST_WAIT))? else {
        return Ok(false);
    };
    tier::write(&folder, entry).map(|()| true)
}

/// For entries that the driver has taken.
pub(super) fn keep_hit(settings: &Settings, entries: &Entries) {
    // Long enough for a sweep, which takes a lock for a moment. A builder will store the entry itself.
    entries.iter().for_each(|entry| _ = keep(settings, entry, Duration::from_millis(50)));
    link::credit(entries.first().map_or(Duration::ZERO, |entry| entry.facts.build_time));
    note(Event::Hit, "");
}

/// What a worker's environment needs. It need not find out for itself that the remote is down.
pub(super) fn variables_for_worker() -> Vec<(&'static str, Option<OsString>)> {
    match Address::current() {
        None => Vec::new(),
        Some(_) if link::is_given_up() => vec![(ADDRESS_VARIABLE, None)],
        Some(_) => settings::key_files().collect(),
    }
}

/// A worker that runs only when its machine is idle must not take its own slowness for the remote's.
pub(super) fn timeout_in_background() -> Option<(&'static str, Option<OsString>)> {
    let timeout = settings::Settings::of(Address::current()?).ok()?.timeout.max(settings::PATIENCE);
    Some((settings::TIMEOUT_VARIABLE, Some(timeout.as_secs_f64().to_string().into())))
}

/// Differs between processes whose entries go to different places. It holds no secret.
pub(super) fn destination() -> Option<String> {
    let address = Address::current().filter(|_| !link::is_given_up())?;
    let signs = matches!(Keys::named_by(SIGNING_VARIABLE), Ok(Some(_)));
    Some(format!("{signs} {}", address.shown()))
}

/// While this lasts, `oclshim cache wait` waits.
pub struct PendingUpload {
    path: PathBuf,
    _held: Box<dyn Send>,
}

impl PendingUpload {
    pub fn begin(key: &Key) -> Option<PendingUpload> {
        let folder = own_folder(&Settings::current().ok()?).ok()?;
        folder.make_inner(&folder.pending()).ok()?;
        let path = folder.pending().join(format!("{}.{}{UPLOAD_ENDING}", hex(key), process::id()));
        Some(PendingUpload { _held: Box::new(FileLock::take_for_another(&path).ok()??), path })
    }
}

impl Drop for PendingUpload {
    fn drop(&mut self) {
        let _ = files::remove(&self.path);
    }
}
