//! Lets one machine build a program while the others wait for its entry.
//!
//! A lease only saves work: whoever has waited long enough builds without it. It is taken before
//! the folder's lock, and only by one who will upload the entry itself.

use std::time::{Duration, Instant};

use super::protocol::{Answer, Ask};
use super::settings::Address;
use super::{Remote, link};
use crate::cache::settings::Mode;
use crate::cache::store::is_left_to_a_worker;
use crate::cache::tier::Tier;
use crate::cache::{Caller, Obtained, Request, Wanted, report};
use crate::compile::Entries;
use crate::model::{Key, hex};

const FIRST_PAUSE: Duration = Duration::from_millis(10);
const LONGEST_PAUSE: Duration = Duration::from_millis(250);
/// A builder that hangs loses its lease after this.
pub const LONGEST_LEASE: Duration = Duration::from_secs(600);

/// Dropping it tells those who wait that no entry will come, so they all build at once.
#[derive(Default)]
pub struct Lease(Option<Key>);

pub enum Turn {
    /// Another machine has built it.
    Found(Obtained),
    Build(Lease),
}

/// For a request that no tier had. `search` looks again.
pub fn wait_for_turn(request: &Request, mut search: impl FnMut() -> Option<Obtained>) -> Turn {
    let can_load = request.policy.wanted != Wanted::Build;
    let Some(settings) = Address::current().and_then(|_| request.storable().ok()).filter(|_| can_load) else {
        return Turn::Build(Lease::default());
    };
    let will_upload = settings.mode == Mode::On && !is_left_to_a_worker(request, settings);
    let (name, deadline, longest_pause) = match request.policy.caller {
        // No application may wait for a worker that runs only when its machine is idle. Other workers
        // may, and keep half their time for a build of their own.
        Caller::Background => (
            blake3::keyed_hash(&request.keys()[0], b"in the background").into(),
            request.started + (settings.store_timeout / 2).min(LONGEST_LEASE),
            8 * LONGEST_PAUSE,
        ),
        _ => (request.keys()[0], request.deadline(), LONGEST_PAUSE),
    };
    let mut pause = Duration::ZERO;
    loop {
        let answer =
            link::ask(if will_upload { Ask::Claim } else { Ask::Watch }, &name, &[]).map(|(is, _)| is);
        let mut lease = Lease((answer == Some(Answer::Done)).then_some(name));
        let left = deadline.saturating_duration_since(Instant::now());
        let waits = answer == Some(Answer::Busy) && !left.is_zero();
        if waits {
            if pause.is_zero() {
                report::log(request.policy.own_cache.log.as_ref(), || {
                    format!("remote waiting for another builder of {}", request.recipe.label())
                });
            }
            pause = (pause * 2).clamp(FIRST_PAUSE, longest_pause);
            std::thread::sleep(pause.min(left));
        }
        // The last holder may have finished since the last search.
        if let Some(hit) = (lease.0.is_some() || !pause.is_zero()).then(&mut search).flatten() {
            lease.end(Ask::Release);
            return Turn::Found(hit);
        }
        if !waits {
            return Turn::Build(lease);
        }
    }
}

impl Lease {
    /// Hands the helper entries that have just been stored. They are uploaded with or without the lease.
    pub fn fulfil(mut self, request: &Request, entries: &Entries) {
        if entries.is_empty() || Address::current().is_none() {
            return;
        }
        for (key, entry) in request.keys().iter().zip(entries) {
            if Remote.put(key, entry.encoded()).is_err() {
                return;
            }
            report::log(request.policy.own_cache.log.as_ref(), || {
                format!("remote uploading {:.12} {}", hex(key), request.recipe.label())
            });
        }
        self.end(Ask::Release);
        // A worker is ended with all that it started.
        if request.policy.caller != Caller::Application {
            link::ask(Ask::Flush, &Key::default(), &[]);
        }
    }

    fn end(&mut self, how: Ask) {
        if let Some(name) = self.0.take() {
            link::ask(how, &name, &[]);
        }
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.end(Ask::Abandon);
    }
}
