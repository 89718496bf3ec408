//! Lets one machine build a program while the others wait for its entry.
//!
//! A lease is taken before the folder's lock, and only by a process that will upload the entry itself.

use std::time::{Duration, Instant};

use super::link::ask;
use super::protocol::{Answer, Ask};
use crate::model::{Key, hex};
use crate::report::counters::{self, Counter};
use crate::report::log;
use crate::settings::Settings;
use crate::storage::Bytes;

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// A builder that hangs loses its lease after this.
pub const LONGEST_LEASE: Duration = Duration::from_secs(600);

#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum LeaseUse {
    None,
    /// Waits while another machine has the lease.
    Watch,
    Claim,
    /// Workers in the background have leases of their own, since no application may wait for them.
    ClaimAmongWorkers,
}

/// Dropping it tells those who wait that no entry will come, so they all build at once.
#[derive(Default)]
pub struct Lease(Option<(Settings, Key)>);

/// The error is what `search` found, after another machine had built it.
pub fn wait_for_lease<T>(
    settings: &Settings,
    key: &Key,
    how: LeaseUse,
    deadline: Instant,
    subject: &dyn Fn() -> String,
    mut search: impl FnMut() -> Option<T>,
) -> Result<Lease, T> {
    let (name, longest_pause) = match how {
        _ if settings.remote.is_none() => return Ok(Lease::default()),
        LeaseUse::None => return Ok(Lease::default()),
        LeaseUse::ClaimAmongWorkers => {
            (blake3::keyed_hash(key, b"in the background").into(), 8 * LONGEST_PAUSE)
        }
        LeaseUse::Watch | LeaseUse::Claim => (*key, LONGEST_PAUSE),
    };
    let mut pause = Duration::ZERO;
    loop {
        let answer = ask(settings, &if how == LeaseUse::Watch { Ask::Watch(name) } else { Ask::Claim(name) });
        let mut lease = Lease((answer == Some(Answer::Done)).then(|| (settings.clone(), name)));
        let left = deadline.saturating_duration_since(Instant::now());
        let waits = answer == Some(Answer::Busy) && !left.is_zero();
        if waits {
            if pause.is_zero() {
                log(settings, || format!("remote waiting for another builder of {}", subject()));
            }
            pause = (pause * 2).clamp(FIRST_PAUSE, longest_pause);
            std::thread::sleep(pause.min(left));
        }
        // The last holder may have finished since the last search.
        if let Some(found) = (lease.0.is_some() || !pause.is_zero()).then(&mut search).flatten() {
            lease.end(Ask::Release);
            return Err(found);
        }
        if !waits {
            return Ok(lease);
        }
    }
}

impl Lease {
    /// The entries are uploaded with or without the lease. It only hands them to the helper.
    pub fn upload_and_release(
        mut self,
        settings: &Settings,
        entries: &[(Key, Bytes)],
        subject: &dyn Fn() -> String,
    ) {
        for (key, entry) in entries.iter().filter(|_| settings.remote.is_some()) {
            let cache_dir = settings.dir().map(Into::into).unwrap_or_default();
            if ask(settings, &Ask::Upload { key: *key, entry: entry.to_vec(), cache_dir })
                != Some(Answer::Done)
            {
                return;
            }
            counters::add(Counter::RemoteUploads, 1);
            log(settings, || format!("remote uploading {:.12} {}", hex(key), subject()));
        }
        self.end(Ask::Release);
    }

    fn end(&mut self, how: fn(Key) -> Ask) {
        if let Some((settings, name)) = self.0.take() {
            ask(&settings, &how(name));
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.end(Ask::Abandon);
    }
}
