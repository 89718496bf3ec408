//! Leases, which let one machine build a program while the others wait for its entry.
//!
//! A lease only saves work, so in any doubt the answer is that nobody holds it. Only a lease that
//! has been read from the store, and is being renewed, makes a machine wait.

use std::collections::HashMap;
use std::sync::Arc;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant, UNIX_EPOCH};

use oclshim_core::base::Result;
use oclshim_core::model::{Key, hex};
use oclshim_core::storage::remote::LONGEST_LEASE;
use parking_lot::Mutex;

use super::keys;
use super::store::{LEASE_TIME, Limit, Retrying, Store, is_refusal, lease_name};

/// A lease is one line: this, the time of writing in milliseconds since 1970, and its holder.
const HEADING: &str = "oclshim-lease-1";
/// The holder of a lease whose build left no entry. Those who waited then all build at once.
const ABANDONED: &str = "abandoned";
/// A lease whose time is this far from ours is taken for a leftover, without watching it first.
const MOST_CLOCK_SKEW: Duration = Duration::from_secs(30);
pub const RENEWAL_INTERVAL: Duration = Duration::from_millis(1500);

#[derive(PartialEq)]
pub enum LeaseState {
    Ours,
    /// By another machine, which is alive.
    Held,
    Abandoned,
    /// Absent, expired or unreadable.
    Free,
}

pub struct Leases {
    store: Arc<dyn Store>,
    /// This helper's name in the leases that it holds.
    holder: String,
    /// Each with the time when it was taken.
    held: Mutex<HashMap<Key, Instant>>,
    /// What others' leases held, and since when. That shows their expiry with no clock but our own.
    watched: Mutex<HashMap<Key, (Vec<u8>, Instant)>>,
    /// Keeps a renewal from bringing back a lease that has just been given up.
    renewing: Mutex<()>,
    lacks_conditional_writes: AtomicBool,
}

fn now() -> Duration {
    UNIX_EPOCH.elapsed().unwrap_or_default()
}

fn write(store: Retrying, key: &Key, holder: &str) -> Result<()> {
    let (name, holder) = (lease_name(key), holder.to_owned());
    store.run(move |store| store.put(&name, &encode(&holder)))
}

fn encode(holder: &str) -> Vec<u8> {
    format!("{HEADING} {} {holder}\n", now().as_millis()).into()
}

fn decode(content: &[u8]) -> Option<(Duration, &str)> {
    let (time, holder) = str::from_utf8(content).ok()?.strip_prefix(HEADING)?.trim().split_once(' ')?;
    Some((Duration::from_millis(time.parse().ok()?), holder))
}

impl Leases {
    pub fn new(store: Arc<dyn Store>) -> Result<Leases> {
        Ok(Leases {
            store,
            holder: hex(&keys::random()?),
            held: Mutex::default(),
            watched: Mutex::default(),
            renewing: Mutex::default(),
            lacks_conditional_writes: false.into(),
        })
    }

    pub fn look(&self, store: Retrying, key: &Key) -> Result<LeaseState> {
        let name = lease_name(key);
        let Some(content) = store.run(move |store| store.get(&name))? else {
            self.watched.lock().remove(key);
            return Ok(LeaseState::Free);
        };
        let mut watched = self.watched.lock();
        let (last, since) = watched.entry(*key).or_insert_with(|| (content.clone(), Instant::now()));
        if *last != content {
            (*last, *since) = (content, Instant::now());
        }
        Ok(match decode(last) {
            Some((_, holder)) if holder == self.holder => LeaseState::Ours,
            Some((time, _)) if time.abs_diff(now()) > MOST_CLOCK_SKEW => LeaseState::Free,
            Some((_, ABANDONED)) => LeaseState::Abandoned,
            Some(_) if since.elapsed() < LEASE_TIME => LeaseState::Held,
            _ => LeaseState::Free,
        })
    }

    /// Of several machines that ask at once, one gets it. `Free` means that the store cannot tell which.
    pub fn take(&self, store: Retrying, key: &Key) -> Result<LeaseState> {
        // Another thread of the same process is building it.
        if self.held.lock().contains_key(key) {
            return Ok(LeaseState::Held);
        }
        let state = self.compete(store, key)?;
        if state == LeaseState::Ours {
            self.watched.lock().remove(key);
            self.held.lock().insert(*key, Instant::now());
        }
        Ok(state)
    }

    fn compete(&self, store: Retrying, key: &Key) -> Result<LeaseState> {
        let is_watched = || self.watched.lock().contains_key(key);
        // A machine that waits only reads, since some stores allow one write a second to each name.
        if is_watched() {
            match self.look(store, key)? {
                LeaseState::Free if is_watched() => return self.overwrite(store, key),
                LeaseState::Free => {}
                state => return Ok(state),
            }
        }
        let mut is_refused = false;
        if !self.lacks_conditional_writes.load(Relaxed) {
            let (name, content) = (lease_name(key), encode(&self.holder));
            match store.run(move |store| store.put_if_absent(&name, &content)) {
                Ok(true) => return Ok(LeaseState::Ours),
                result => is_refused = result.is_err_and(|error| is_refusal(&error)),
            }
        }
        let state = match self.look(store, key)? {
            LeaseState::Free => self.overwrite(store, key)?,
            state => return Ok(state),
        };
        // The plain write succeeded, so it was the condition that the store refused.
        self.lacks_conditional_writes.fetch_or(is_refused, Relaxed);
        Ok(state)
    }

    /// Needs no conditional write: the last to write wins, and two rarely both read their own name back.
    fn overwrite(&self, store: Retrying, key: &Key) -> Result<LeaseState> {
        let started = Instant::now();
        write(store, key, &self.holder)?;
        // A rival that found the lease free when we did has written by then.
        thread::sleep(started.elapsed().min(Duration::from_millis(100)));
        self.look(store, key)
    }

    pub fn held(&self) -> Vec<Key> {
        self.held.lock().keys().copied().collect()
    }

    /// A renewal that fails is made again at the next interval.
    pub fn renew_all(&self) {
        for key in self.held() {
            let _alone = self.renewing.lock();
            if self.held.lock().get(&key).is_some_and(|taken| taken.elapsed() < LONGEST_LEASE) {
                let _ = write(Retrying::new(&self.store, Limit::brief(LEASE_TIME / 2)), &key, &self.holder);
            }
        }
    }

    /// Stops renewing it. Gives whether it was held.
    pub fn let_expire(&self, key: &Key) -> bool {
        let _alone = self.renewing.lock();
        self.held.lock().remove(key).is_some()
    }

    /// If this fails, the lease expires.
    pub fn end(&self, key: &Key, is_abandoned: bool) {
        let was_held = self.let_expire(key);
        let (store, name) = (Retrying::new(&self.store, Limit::patient(LEASE_TIME)), lease_name(key));
        if was_held && !(is_abandoned && write(store, key, ABANDONED).is_ok()) {
            let _ = store.run(move |store| store.remove(&name));
        }
    }
}
