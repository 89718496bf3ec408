//! Lets one machine build a program while the others wait for its entry.
//!
//! A lease is taken before the folder's lock, and only by a process that will upload the entry itself.

use std::time::{Duration, Instant};

use super::link::{add_wait_in_vain, ask};
use super::protocol::{Answer, Ask};
use crate::base::limits::LONGEST_WAIT;
use crate::model::{Key, hex};
use crate::report::counters::{self, Counter};
use crate::report::log;
use crate::settings::Settings;
use crate::storage::Bytes;

const SHORTEST_PAUSE: Duration = Duration::from_millis(10);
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
pub struct Lease(Option<(Box<Settings>, Key)>);

/// The error is what `search` found, after another machine had built it. It is told whether to ask the remote.
pub fn wait_for_lease<T>(
    settings: &Settings,
    key: &Key,
    how: LeaseUse,
    deadline: Instant,
    subject: &dyn Fn() -> String,
    mut search: impl FnMut(bool) -> Option<T>,
) -> Result<Lease, T> {
    let (name, longest_pause) = match how {
        _ if settings.remote.is_none() => return Ok(Lease::default()),
        LeaseUse::None => return Ok(Lease::default()),
        LeaseUse::ClaimAmongWorkers => {
            (blake3::keyed_hash(key, b"in the background").into(), 8 * LONGEST_PAUSE)
        }
        LeaseUse::Watch | LeaseUse::Claim => (*key, LONGEST_PAUSE),
    };
    let ask_for_it =
        || ask(settings, &if how == LeaseUse::Watch { Ask::Watch(name) } else { Ask::Claim(name) });
    let mut waiting_since = None;
    // However many programs a process has, its waits that bring no entry share the limit of one.
    let deadline = deadline.checked_sub(add_wait_in_vain(Duration::ZERO)).unwrap_or_else(Instant::now);
    let mut lease = loop {
        match ask_for_it() {
            Some(Answer::Done) => break Lease(Some((settings.clone().into(), name))),
            Some(Answer::Busy) if Instant::now() < deadline => {}
            _ => break Lease::default(),
        }
        let since = *waiting_since.get_or_insert_with(|| {
            log(settings, || format!("remote waiting for another builder of {}", subject()));
            Instant::now()
        });
        loop {
            // The pauses grow with the wait, so that they add at most an eighth to it.
            let pause = (since.elapsed() / 8).clamp(SHORTEST_PAUSE, longest_pause);
            std::thread::sleep(pause.min(deadline.saturating_duration_since(Instant::now())));
            let is_over =
                Instant::now() >= deadline || ask(settings, &Ask::Watch(name)) != Some(Answer::Busy);
            // The builder may be another process on this machine, whose upload takes a while.
            if let Some(found) = search(is_over) {
                return Err(found);
            } else if is_over {
                break;
            }
        }
    };
    // The last holder may have finished since the last search.
    if let Some(found) = lease.is_held().then(|| search(true)).flatten() {
        lease.end(Ask::Release);
        return Err(found);
    }
    if let Some(since) = waiting_since {
        add_wait_in_vain(if Instant::now() < deadline { since.elapsed() } else { LONGEST_WAIT });
    }
    Ok(lease)
}

/// Replaces an entry by a more complete one. That does not count as another upload.
pub fn update(settings: &Settings, entry: &Bytes) {
    hand_over(settings, entry, true);
}

/// Gives whether the helper will upload it.
fn hand_over(settings: &Settings, entry: &Bytes, is_update: bool) -> bool {
    let cache_dir = || settings.dir().map(Into::into).unwrap_or_default();
    settings.remote.is_some()
        && ask(settings, &Ask::Upload { entry: entry.to_vec(), cache_dir: cache_dir(), is_update })
            == Some(Answer::Done)
}

impl Lease {
    pub fn is_held(&self) -> bool {
        self.0.is_some()
    }

    /// The entries are uploaded with or without the lease. It only hands them to the helper.
    pub fn upload_and_release(
        mut self,
        settings: &Settings,
        entries: &[(Key, Bytes)],
        subject: &dyn Fn() -> String,
    ) {
        for (key, entry) in entries {
            if !hand_over(settings, entry, false) {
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
