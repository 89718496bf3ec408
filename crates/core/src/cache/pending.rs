//! Stores that are left to a worker in the background.
//!
//! ```text
//! pending/<queue>.lock         held by the worker of that queue, from before it starts
//! pending/<queue>.<key>.job    a program for it to build and store
//! pending/<key>.failed         why one could not be, so that it is not tried on every run
//! pending/<slot>.slot          held by a worker while it builds; there are only a few
//! pending/<key>.<pid>.upload   held by a remote's helper until it has uploaded that entry
//! ```
//!
//! A queue is for the processes that have the same devices, driver's variables, layers and remote. So
//! one worker serves them all with the environment that it inherited, which is never written down.
//! Nothing here outlasts a release: another one ignores these files, and sweeps them when they are old.

use std::ffi::{OsStr, OsString};
use std::num::NonZero;
use std::path::{Path, PathBuf};
use std::time::{Duration, Instant, SystemTime};

use super::folder::split_key;
use super::remote::{self, UPLOAD_ENDING};
use super::{Folder, Request, workers};
use crate::base::limits::MAX_BLOB_SIZE;
use crate::base::status::OCLSHIM_ERROR_COMPILER_CRASHED;
use crate::base::{Error, RELEASE, Result};
use crate::format::{Format, Reader, Recorded};
use crate::inputs::Inputs;
use crate::model::{Bypass, Identity, Key, Kind, Reason, Recipe, SentFlags, Source, hex};
use crate::opencl::distinct_identities;
use crate::os::files::{Draft, OpenFile};
use crate::os::{FileLock, background, environment, files, library, paths};

/// The verb that makes the command the worker of a queue.
pub const VERB: &str = "store-worker";

static JOB: Format = Format { magic: b"OCLSHIMJ", version: RELEASE as u64, noun: "pending store" };
static FAILURE: Format =
    Format { magic: b"OCLSHIMF", version: RELEASE as u64, noun: "note of a failed store" };

const MAX_JOBS: usize = 1024;
const MAX_QUEUES: usize = 16;
const MAX_SLOTS: usize = 4;
const DAY: Duration = Duration::from_secs(24 * 3600);
/// A crash would happen again. Anything else, a timeout too, may have been the machine's bad day.
const CRASH_REMEMBERED: Duration = Duration::from_secs(30 * DAY.as_secs());

pub(crate) struct PendingJob {
    pub devices: Vec<Identity>,
    pub keys: Vec<Key>,
    pub recorded: Recorded,
    pub build_time: Duration,
}

impl PendingJob {
    fn encode(&self) -> Vec<u8> {
        let mut out = JOB.writer();
        out.list(&self.devices, |out, device| device.write(out))
            .list(&self.keys, |out, key| _ = out.bytes(key));
        out.bytes(self.recorded.encode()).number(self.build_time.as_micros() as u64);
        out.finish()
    }

    pub fn read(path: &Path) -> Result<PendingJob> {
        JOB.decode(&files::read(path, MAX_BLOB_SIZE)?, |input| {
            let (devices, keys) = (input.list(Identity::read)?, input.list(Reader::key)?);
            let recorded = Recorded::decode(input.bytes()?)?;
            Ok(PendingJob { devices, keys, recorded, build_time: Duration::from_micros(input.number()?) })
        })
    }
}

pub(crate) struct PendingFile {
    pub path: PathBuf,
    /// The key that its name starts with.
    queue: Key,
    size: u64,
    age: Duration,
}

impl Folder {
    pub(super) fn pending(&self) -> PathBuf {
        self.root.join("pending")
    }

    fn pending_path(&self, key: &Key, ending: &str) -> PathBuf {
        self.pending().join(hex(key) + ending)
    }

    fn pending_files(&self, ending: &str) -> Vec<PendingFile> {
        let describe = |name: &OsString| {
            let (queue, _) = split_key(name).filter(|(_, rest)| rest.ends_with(ending))?;
            let path = self.pending().join(name);
            let info = files::plain_file_info(&path)?;
            Some(PendingFile { path, queue, size: info.size, age: age(info.modified) })
        };
        files::names_in(&self.pending()).unwrap_or_default().iter().filter_map(describe).collect()
    }

    /// The smallest first, so that one huge program does not hold up the rest.
    pub(crate) fn jobs_of(&self, queue: &Key) -> Vec<PendingFile> {
        let mut jobs = self.pending_files(".job");
        jobs.retain(|job| job.queue == *queue);
        jobs.sort_by_key(|job| job.size);
        jobs
    }

    pub(crate) fn queue_lock_path(&self, queue: &Key) -> PathBuf {
        self.pending_path(queue, ".lock")
    }

    /// Those that have a worker. Only those who start one take the lock, so it is held by nothing less.
    fn served_queues(&self) -> Vec<Key> {
        self.pending_files(".lock")
            .into_iter()
            .filter(|lock| FileLock::is_held(&lock.path))
            .map(|lock| lock.queue)
            .collect()
    }

    /// The stores that workers have yet to finish, and the uploads. `None` if there is no worker and no upload.
    pub(super) fn count_pending(&self) -> Option<usize> {
        // The queues first: a worker begins its upload before it ends.
        let queues = self.served_queues();
        let jobs = self.pending_files(".job").iter().filter(|job| queues.contains(&job.queue)).count();
        let uploads =
            self.pending_files(UPLOAD_ENDING).iter().filter(|file| FileLock::is_held(&file.path)).count();
        (!queues.is_empty() || uploads > 0).then_some(jobs + uploads)
    }

    /// One for every two cores. `None` if all are taken.
    pub(crate) fn take_slot(&self) -> Result<Option<FileLock>> {
        let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
        let take =
            |slot| FileLock::take(self.pending_path(&[slot as u8; 32], ".slot"), Instant::now()).transpose();
        (0..(cores / 2).clamp(1, MAX_SLOTS))
            .find_map(take)
            .transpose()
            .map_err(|cause| self.cannot_write(cause))
    }

    /// Hands the request to the worker of its queue, and starts one if there is none.
    pub(super) fn enqueue(
        &self,
        request: &Request,
        build_time: Duration,
        size_limit: u64,
    ) -> Result<(), Bypass> {
        let no_worker = |error: Error| Bypass::new(Reason::NoWorker, error);
        let failed = |error: Error| Bypass::new(Reason::StoreFailed, error);
        let command = workers::find_command(None).map_err(no_worker)?;
        let recorded =
            request.inputs.record(&request.recipe).map_err(|why| Bypass::new(Reason::StoreFailed, why))?;
        let devices = distinct_identities(&request.targets);
        let layers = layers_for_worker(request);
        let queue = queue_of(&devices, layers.as_deref());
        let job = PendingJob { devices, keys: request.keys().to_vec(), recorded, build_time }.encode();

        self.make_inner(&self.pending()).map_err(failed)?;
        self.sweep_pending(false);
        let (jobs, queues) = (self.pending_files(".job"), self.served_queues());
        let is_full = jobs.len() >= MAX_JOBS
            || jobs.iter().map(|job| job.size).sum::<u64>() + job.len() as u64 > size_limit
            || (queues.len() >= MAX_QUEUES && !queues.contains(&queue));
        if is_full {
            return Err(Bypass::new(Reason::StoreFailed, "too much is waiting to be stored"));
        }
        let path = self.pending_path(&queue, &format!(".{}.job", hex(&request.keys()[0])));
        self.put_pending(&queue, &job, &path).map_err(failed)?;

        // A worker looks for jobs once more after giving up its lock, so one that holds it will see this one.
        let lock = FileLock::take_for_another(&self.queue_lock_path(&queue));
        let Some(lock) = lock.map_err(|cause| failed(self.cannot_write(cause)))? else { return Ok(()) };
        let mut launch = workers::launch(&command, VERB, Some(&self.root));
        launch.arguments.push(hex(&queue).into());
        launch.variables.push((LAYERS_VARIABLE, layers));
        launch.variables.extend(remote::timeout_in_background());
        background::start(&launch, lock).map_err(|cause| {
            let _ = files::remove(&path);
            no_worker(Error::io("start", &command, cause))
        })
    }

    fn put_pending(&self, key: &Key, bytes: &[u8], path: &Path) -> Result<()> {
        let written =
            Draft::write(&self.pending(), &(hex(key) + "."), bytes).and_then(|draft| draft.put_at(path));
        written.map_err(|cause| self.cannot_write(cause))
    }

    pub(crate) fn note_failure(&self, key: &Key, error: &Error) {
        let mut out = FAILURE.writer();
        out.number(error.status as u64).bytes(&error.message);
        let _ = self.put_pending(key, &out.finish(), &self.pending_path(key, ".failed"));
    }

    /// Why a worker could not store this, if that is still remembered.
    pub(super) fn noted_failure(&self, key: &Key) -> Option<Error> {
        let file = OpenFile::open(&self.pending_path(key, ".failed")).ok()??;
        let read = |input: &mut Reader| {
            let is_ours = input.version() == FAILURE.version;
            Ok(Some(Error::new(input.number()? as i32, input.text()?)).filter(|_| is_ours))
        };
        let error = FAILURE.decode(&file.read().ok()?, read).ok()??;
        let remembered = if error.status == OCLSHIM_ERROR_COMPILER_CRASHED { CRASH_REMEMBERED } else { DAY };
        (age(file.info.modified) < remembered).then_some(error)
    }

    /// Removes what is old, or with `all` everything, which stops the workers too.
    pub(super) fn sweep_pending(&self, all: bool) {
        for (ending, lifetime) in
            [(".job", DAY), (".tmp", DAY), (UPLOAD_ENDING, DAY), (".failed", CRASH_REMEMBERED)]
        {
            for file in self.pending_files(ending).iter().filter(|file| all || file.age > lifetime) {
                let _ = files::remove(&file.path);
            }
        }
    }
}

fn age(time: SystemTime) -> Duration {
    time.elapsed().unwrap_or_default()
}

const LAYERS_VARIABLE: &str = "OPENCL_LAYERS";

/// A layer above ours has had its say in the recipe already, and must not have it twice.
fn layers_for_worker(request: &Request) -> Option<OsString> {
    let named = environment::variable(LAYERS_VARIABLE)?;
    let own_file = library::own_file().filter(|_| request.policy.spares_export);
    let below = paths::split_list(&named)
        .take_while(|layer| own_file.is_none() || files::real_path(layer) != own_file);
    paths::join_list(below).filter(|layers| !layers.is_empty())
}

/// The keys of an empty program stand for all that the driver and its variables add to any key.
fn queue_of(devices: &[Identity], layers: Option<&OsStr>) -> Key {
    let source = Source::new(Kind::Text, Vec::new(), b"").expect("empty text is a source").into();
    let recipe = Recipe::Build { source, flags: SentFlags::verbatim(None) };
    let inputs = Inputs::resolve(&recipe, &devices[0]);
    let mut fields = JOB.writer();
    fields.optional_bytes(layers.map(OsStr::as_encoded_bytes));
    fields.optional_bytes(remote::destination().as_deref().map(str::as_bytes));
    fields.list(devices, |out, device| _ = out.bytes(inputs.key(&recipe, device, None))).hash()
}
