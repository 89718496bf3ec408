//! The helper of one process. It ends with that process, as soon as its uploads are done.
//!
//! One thread answers, one does the errands that nobody waits for, and one renews the leases.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::thread;
use std::time::Instant;

use oclshim_core::base::{Error, Result};
use oclshim_core::model::{Key, hex};
use oclshim_core::settings::{ContextSettings, Settings};
use oclshim_core::storage::remote::{self, Answer, Ask, Event, LONGEST_LEASE, PendingUpload};
use oclshim_core::worker::Parent;

use super::store::{self, LEASE_TIME, LeaseState, is_refusal};
use super::{Fetched, Remote};

/// More than this would be a store that cannot keep up.
const MOST_ERRANDS: usize = 512;

enum Errand {
    Upload(Key, Vec<u8>, Arc<Settings>, PendingUpload),
    Release(Key),
    Abandon(Key),
    /// Dropping it wakes whoever waits.
    Flush(Sender<()>),
}

struct Helper {
    remote: Remote,
    /// Until a write fails.
    writes: AtomicBool,
    /// Each with the time when it was taken.
    leases: Mutex<Vec<(Key, Instant)>>,
    /// Keeps a renewal from bringing back a lease that has just been given up.
    renewing: Mutex<()>,
    /// The keys under which a later release has an entry.
    newer: Mutex<Vec<Key>>,
}

fn locked<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn serve(parent: Parent) -> Result<()> {
    match Remote::open() {
        Ok(remote) => Helper::new(remote).serve(parent),
        Err(error) => remote::serve(parent, |_| Err(error.clone())),
    }
    Ok(())
}

impl Helper {
    fn new(remote: Remote) -> Helper {
        let writes = (remote.store.takes_writes() && !matches!(remote.secret, Ok(None))).into();
        Helper {
            remote,
            writes,
            leases: Mutex::default(),
            renewing: Mutex::default(),
            newer: Mutex::default(),
        }
    }

    fn serve(&self, parent: Parent) {
        let (errands, to_do) = mpsc::sync_channel(MOST_ERRANDS);
        let (at_work, ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || self.renew_until(&ended));
            scope.spawn(move || {
                to_do.iter().for_each(|errand| self.perform(errand));
                // The process died while it was building, so another may take over.
                let left = locked(&self.leases).clone();
                left.iter().for_each(|(name, _)| self.end_lease(name, false));
                drop(at_work);
            });
            remote::serve(parent, move |ask| self.answer(ask, &errands));
        });
    }

    fn answer(&self, ask: Ask, errands: &SyncSender<Errand>) -> Result<Answer> {
        let writes = self.writes.load(Relaxed);
        if let (Ask::Claim(_) | Ask::Upload { .. }, true, Err(error)) = (&ask, writes, &self.remote.secret) {
            return self.stop_writing(error);
        }
        let errand = match ask {
            Ask::Get(key) => return self.get(&key),
            Ask::Claim(key) if writes => return self.claim(key),
            Ask::Claim(key) | Ask::Watch(key) => {
                let name = store::lease_name(&key);
                return match self.remote.briefly().run(move |store| store.look_at_lease(&name)) {
                    Ok(LeaseState::Held) => Ok(Answer::Busy),
                    // A reader may have the right to read nothing but entries.
                    Err(error) if !is_refusal(&error) => Err(error),
                    _ => Ok(Answer::Nothing),
                };
            }
            Ask::Upload { key, .. } if !writes || locked(&self.newer).contains(&key) => {
                return Ok(Answer::Nothing);
            }
            Ask::Upload { key, entry, cache_dir } => {
                let settings =
                    Settings::of_context(&ContextSettings { dir: Some(cache_dir.into()), listener: None });
                let pending = PendingUpload::begin(&settings);
                Errand::Upload(key, entry, settings, pending)
            }
            Ask::Release(key) => Errand::Release(key),
            Ask::Abandon(key) => Errand::Abandon(key),
            Ask::Flush => {
                let (waiting, done) = mpsc::channel();
                let _ = errands.try_send(Errand::Flush(waiting));
                let _ = done.recv_timeout(self.remote.timeout);
                return Ok(Answer::Done);
            }
        };
        errands.try_send(errand).map_err(|_| Error::unsupported("too much is waiting to be uploaded"))?;
        Ok(Answer::Done)
    }

    fn get(&self, key: &Key) -> Result<Answer> {
        Ok(match self.remote.fetch(self.remote.briefly(), key)? {
            Fetched::Entry(entry) => Answer::Entry(entry.encoded().to_vec()),
            Fetched::Rejected(error) => Answer::Rejected(error.message),
            Fetched::Nothing => Answer::Nothing,
            Fetched::Newer => {
                locked(&self.newer).push(*key);
                Answer::Nothing
            }
        })
    }

    fn claim(&self, key: Key) -> Result<Answer> {
        let name = store::lease_name(&key);
        let answer = match self.remote.briefly().run(move |store| store.take_lease(&name)) {
            Ok(LeaseState::Taken) => {
                locked(&self.leases).push((key, Instant::now()));
                Answer::Done
            }
            Ok(LeaseState::Held) => Answer::Busy,
            Ok(LeaseState::Unheld) => Answer::Nothing,
            Err(error) if is_refusal(&error) => return self.stop_writing(&error),
            Err(error) => return Err(error),
        };
        Ok(answer)
    }

    fn stop_writing(&self, error: &Error) -> Result<Answer> {
        self.writes.store(false, Relaxed);
        Ok(Answer::Unwritable(error.message.clone()))
    }

    fn perform(&self, errand: Errand) {
        match errand {
            Errand::Upload(..) if !self.writes.load(Relaxed) => {}
            Errand::Upload(key, entry, settings, _pending) => match self.remote.upload(&key, &entry) {
                Ok(()) => remote::note(&settings, Event::Upload, format_args!("{:.12}", hex(&key))),
                Err(error) => {
                    self.writes.store(false, Relaxed);
                    remote::note(
                        &settings,
                        Event::Failure,
                        format_args!("{:.12} was not uploaded: {error}", hex(&key)),
                    );
                }
            },
            Errand::Release(name) => self.end_lease(&name, !self.writes.load(Relaxed)),
            Errand::Abandon(name) => self.end_lease(&name, true),
            Errand::Flush(waiting) => drop(waiting),
        }
    }

    /// If this fails, the lease expires.
    fn end_lease(&self, key: &Key, is_abandoned: bool) {
        let _alone = locked(&self.renewing);
        if locked(&self.leases).extract_if(.., |(held, _)| held == key).count() == 0 {
            return;
        }
        let name = store::lease_name(key);
        let ended = self.remote.briefly().run(move |store| {
            let is_marked = is_abandoned && store.set_lease(&name, store::ABANDONED).is_ok();
            if is_marked { Ok(()) } else { store.remove(&name) }
        });
        if ended.is_err_and(|error| !is_refusal(&error)) {
            locked(&self.leases).clear();
        }
    }

    fn renew_until(&self, ended: &Receiver<()>) {
        while ended.recv_timeout(LEASE_TIME / 4) == Err(RecvTimeoutError::Timeout) {
            let _alone = locked(&self.renewing);
            let leases = locked(&self.leases).clone();
            for (key, _) in leases.iter().filter(|(_, taken)| taken.elapsed() < LONGEST_LEASE) {
                let name = store::lease_name(key);
                if self.remote.briefly().run(move |store| store.set_lease(&name, &store::token()?)).is_err() {
                    return;
                }
            }
        }
    }
}
