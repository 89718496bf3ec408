//! The helper of one process. It ends with that process, as soon as its uploads are done.
//!
//! One thread answers the process, one uploads and ends leases, and one renews leases.

use std::collections::HashMap;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::mpsc::{self, Receiver, RecvTimeoutError, Sender, SyncSender};
use std::sync::{Arc, OnceLock};
use std::thread;
use std::time::Duration;

use oclshim_core::base::status::OCLSHIM_ERROR_LIMIT_EXCEEDED;
use oclshim_core::base::{Error, Result};
use oclshim_core::format::Entry;
use oclshim_core::model::{Key, hex};
use oclshim_core::settings::{ContextSettings, Settings};
use oclshim_core::storage::remote::{
    Answer, Ask, Event, PendingUpload, Reply, Request, note, note_failed_upload, timed_out,
};
use oclshim_core::worker::Parent;
use parking_lot::Mutex;

use super::client::{Client, Fetched};
use super::leases::{LeaseState, Leases, RENEWAL_INTERVAL};
use super::store::{Retrying, is_refusal};

/// More than this would be a store that cannot keep up.
const MOST_TASKS: usize = 4096;

/// What the process does not wait for. Tasks are done in order.
enum UploadTask {
    Upload {
        key: Key,
        is_update: bool,
        settings: Arc<Settings>,
        _pending: PendingUpload,
    },
    EndLease {
        key: Key,
        is_abandoned: bool,
    },
    /// Dropping the sender wakes whoever waits.
    Flush(Sender<()>),
}

struct Helper {
    client: Client,
    leases: Leases,
    is_writer: bool,
    /// Why this writer writes no more: its key is of no use, or the store has refused it a lease.
    refusal: OnceLock<Error>,
    /// Whether the last upload failed. Nobody should then wait for this machine.
    is_failing: AtomicBool,
    /// The keys under which a later release has an entry.
    newer: Mutex<Vec<Key>>,
    /// The latest entry for each queued upload. An entry may grow with every kernel that is created.
    to_upload: Mutex<HashMap<Key, Entry>>,
}

pub fn serve(parent: Parent) -> Result<()> {
    let helper = Client::open().and_then(Helper::new);
    if parent.receive::<()>().is_some() {
        parent.reply(&helper.as_ref().map(drop));
        helper?.serve(parent);
    }
    Ok(())
}

impl Helper {
    fn new(client: Client) -> Result<Helper> {
        Ok(Helper {
            leases: Leases::new(client.store.clone())?,
            is_writer: !client.store.is_read_only() && client.has_signing_key(),
            refusal: OnceLock::new(),
            is_failing: false.into(),
            newer: Mutex::default(),
            to_upload: Mutex::default(),
            client,
        })
    }

    fn serve(&self, parent: Parent) {
        let (tasks, queued) = mpsc::sync_channel(MOST_TASKS);
        let (at_work, ended) = mpsc::channel::<()>();
        thread::scope(|scope| {
            scope.spawn(move || {
                while ended.recv_timeout(RENEWAL_INTERVAL) == Err(RecvTimeoutError::Timeout) {
                    self.leases.renew_all();
                }
            });
            scope.spawn(move || {
                self.perform_all(&queued);
                // The process died while it was building, so another may take over.
                self.leases.held().iter().for_each(|key| self.leases.end(key, false));
                drop(at_work);
            });
            while let Some((ask, time)) = parent.receive::<Request>() {
                parent.reply(&self.answer(ask, time, &tasks));
            }
            drop(tasks);
        });
    }

    fn answer(&self, ask: Ask, time: Duration, tasks: &SyncSender<UploadTask>) -> Reply {
        let store = self.client.briefly(time);
        let may_claim = self.is_writer && self.refusal.get().is_none() && !self.is_failing.load(Relaxed);
        let queue =
            |task| tasks.try_send(task).map_err(|_| Error::unsupported("too much is waiting to be uploaded"));
        match ask {
            Ask::Get(key) => return self.get(store, &key),
            Ask::Claim(key) if may_claim => return self.claim(store, &key),
            // Nobody takes a lease on a site.
            Ask::Claim(_) | Ask::Watch(_) if self.client.store.is_read_only() => return Ok(Answer::Nothing),
            Ask::Claim(key) | Ask::Watch(key) => return self.watch(store, &key),
            Ask::Upload { entry, cache_dir, is_update } => {
                let entry = Entry::decode(entry)?;
                let key = entry.facts.key;
                if !self.is_writer || !entry.was_built_here() || self.newer.lock().contains(&key) {
                    return Ok(Answer::Nothing);
                }
                let settings =
                    Settings::of_context(&ContextSettings { dir: Some(cache_dir.into()), listener: None });
                if let Some(error) = self.refusal.get() {
                    if !is_update {
                        note_failed_upload(&settings, &key, error);
                    }
                    return Ok(Answer::Nothing);
                }
                if self.to_upload.lock().insert(key, entry).is_none() {
                    let _pending = PendingUpload::begin(&settings);
                    let queued = queue(UploadTask::Upload { key, is_update, settings, _pending });
                    queued.inspect_err(|_| _ = self.to_upload.lock().remove(&key))?
                }
            }
            Ask::Release(key) => queue(UploadTask::EndLease { key, is_abandoned: false })?,
            Ask::Abandon(key) => queue(UploadTask::EndLease { key, is_abandoned: true })?,
            Ask::Flush => {
                let (waiting, done) = mpsc::channel();
                queue(UploadTask::Flush(waiting))?;
                if done.recv_timeout(time) == Err(RecvTimeoutError::Timeout) {
                    return Err(timed_out());
                }
            }
        }
        Ok(Answer::Done)
    }

    fn get(&self, store: Retrying, key: &Key) -> Reply {
        Ok(match self.client.fetch(store, key)? {
            Fetched::Entry(entry) => Answer::Entry(entry.encoded().to_vec()),
            Fetched::Rejected(error) => Answer::Rejected(error.to_string()),
            Fetched::Nothing => Answer::Nothing,
            Fetched::Newer => {
                self.newer.lock().push(*key);
                Answer::Nothing
            }
        })
    }

    fn watch(&self, store: Retrying, key: &Key) -> Reply {
        match self.leases.look(store, key) {
            Ok(LeaseState::Held) => Ok(Answer::Busy),
            Ok(LeaseState::Ours) if self.leases.held().contains(key) => Ok(Answer::Busy),
            // A reader may have the right to read nothing but entries.
            Err(error) if !is_refusal(&error) => Err(error),
            _ => Ok(Answer::Nothing),
        }
    }

    fn claim(&self, store: Retrying, key: &Key) -> Reply {
        if let Err(error) = self.client.secret() {
            return self.stop_writing(error);
        }
        match self.leases.take(store, key) {
            Ok(LeaseState::Ours) => Ok(Answer::Done),
            Ok(LeaseState::Held) => Ok(Answer::Busy),
            Ok(LeaseState::Abandoned | LeaseState::Free) => Ok(Answer::Nothing),
            Err(error) if is_refusal(&error) => self.stop_writing(error),
            Err(error) => Err(error),
        }
    }

    fn stop_writing(&self, error: Error) -> Reply {
        Ok(Answer::Unwritable(self.refusal.get_or_init(|| error).message.clone()))
    }

    fn perform_all(&self, queued: &Receiver<UploadTask>) {
        while let Ok(first) = queued.recv() {
            let mut next = Some(first);
            // What was queued while an upload used up its retries would fail too, and keep `cache wait` waiting.
            let mut outage = None;
            while let Some(task) = next {
                self.perform(task, &mut outage);
                next = queued.try_recv().ok();
            }
        }
    }

    fn perform(&self, task: UploadTask, outage: &mut Option<Error>) {
        match task {
            UploadTask::Upload { key, is_update, settings, _pending } => {
                let Some(entry) = self.to_upload.lock().remove(&key) else { return };
                let result = outage.clone().map_or_else(|| self.client.upload(&entry), Err);
                self.is_failing.store(result.is_err(), Relaxed);
                match &result {
                    _ if is_update => {}
                    Ok(()) => note(&settings, Event::Upload, format_args!("{:.12}", hex(&key))),
                    Err(error) => note_failed_upload(&settings, &key, error),
                }
                *outage = result
                    .err()
                    .filter(|error| !is_refusal(error) && error.status != OCLSHIM_ERROR_LIMIT_EXCEEDED);
            }
            UploadTask::EndLease { key, .. } if outage.is_some() => _ = self.leases.let_expire(&key),
            UploadTask::EndLease { key, is_abandoned } => {
                self.leases.end(&key, is_abandoned || self.is_failing.load(Relaxed))
            }
            UploadTask::Flush(waiting) => drop(waiting),
        }
    }
}
