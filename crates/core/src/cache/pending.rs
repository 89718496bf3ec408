//! Leaves a store to a worker in the background. The job is a file, which outlives any process.

use std::ffi::{OsStr, OsString};
use std::path::PathBuf;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Duration;

use serde::de::DeserializeOwned;
use serde::{Deserialize, Serialize};

use super::Request;
use crate::base::limits::MAX_BLOB_SIZE;
use crate::base::sort::sort_by;
use crate::base::status::{OCLSHIM_ERROR_COMPILER_CRASHED, OCLSHIM_ERROR_NEWER_FORMAT};
use crate::base::{Error, RELEASE, Result};
use crate::driver::profile_of;
use crate::format::{Entry, Format, Recorded};
use crate::inputs::variables_of_driver;
use crate::model::{Bypass, Identity, Key, Launches, Reason, add_launches};
use crate::opencl::distinct_identities;
use crate::os::files::OpenFile;
use crate::os::{files, library, paths, process};
use crate::report::log;
use crate::settings::Settings;
use crate::storage::{DAY, FAILURES_LAST, Folder, PendingFile, PendingKind, remote};
use crate::worker::{self, Role};

static FORMAT: Format = Format { magic: b"OCLSHIMJ", version: RELEASE as u64, noun: "pending store" };

const MAX_JOBS: usize = 1024;
const MAX_QUEUES: usize = 16;

/// All that a process must share with the application to store a program for it. It holds no secret.
#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Queue {
    pub devices: Vec<Identity>,
    /// Those that choose the driver, its layers and its code. `None` is unset.
    pub variables: Vec<(String, Option<OsString>)>,
    /// The shared cache that gets the entries.
    pub destination: Option<String>,
}

#[derive(Clone, Serialize, Deserialize)]
pub struct PendingStore {
    pub queue: Queue,
    pub keys: Vec<Key>,
    /// With the launches that are known so far.
    pub recorded: Recorded,
    /// Whether the application built it from copies of these headers, as it does a bundle's source.
    pub was_relocated: bool,
    /// The temporary folder that held those copies, if its flags named that.
    pub copies_dir: Option<Vec<u8>>,
    pub build_time: Duration,
    pub application_id: u32,
    pub application_cache: Option<OsString>,
    /// Once it is stored: its kernels, and the folders of the driver's cache in which their launches show.
    pub kernels: Vec<String>,
    pub watched: Vec<OsString>,
}

impl Queue {
    fn of(request: &Request) -> Queue {
        let mut variables = Vec::from_iter(worker::with_absolute_paths().map(|(name, value)| match name {
            "OPENCL_LAYERS" if request.plan.is_for_layer => {
                (name.into(), value.and_then(|all| layers_below_ours(&all)))
            }
            _ => (name.into(), value),
        }));
        let of_driver = variables_of_driver(request.profile());
        variables.extend(of_driver.into_iter().map(|(name, value)| (name, Some(value))));
        sort_by(&mut variables, Ord::cmp);
        let destination = remote::destination(&request.plan.settings);
        Queue { devices: distinct_identities(&request.targets), variables, destination }
    }

    pub fn id(&self) -> Key {
        blake3::hash(&encode(self)).into()
    }
}

fn layers_below_ours(all: &OsStr) -> Option<OsString> {
    let own_file = library::own_file();
    let below =
        paths::split_list(all).take_while(|layer| own_file.is_none() || files::real_path(layer) != own_file);
    paths::join_list(below).filter(|layers| !layers.is_empty())
}

impl PendingStore {
    fn of(request: &Request, build_time: Duration, launches: Launches) -> Result<PendingStore, String> {
        let recorded = match &request.relocated {
            Some(relocated) => {
                Recorded { recipe: request.recipe.clone(), ..Recorded::clone(&relocated.original) }
            }
            None => request.inputs.record(&request.recipe)?,
        };
        Ok(PendingStore {
            queue: Queue::of(request),
            keys: request.plan.keys.clone(),
            recorded: Recorded { launches, ..recorded },
            was_relocated: request.relocated.is_some(),
            copies_dir: request.relocated.as_ref().and_then(|relocated| relocated.root.clone()),
            build_time,
            application_id: process::id(),
            application_cache: request
                .profile()
                .archive
                .and_then(|archive| archive.cache_dir())
                .map(Into::into),
            kernels: Vec::new(),
            watched: Vec::new(),
        })
    }

    /// Fails with `OCLSHIM_ERROR_NEWER_FORMAT` for any other release's.
    pub fn read(file: &PendingFile) -> Result<PendingStore> {
        decode(&files::read(&file.path, MAX_BLOB_SIZE)?)
    }

    /// Files it as stored in `entry`, so that the launches which later show in `folders` are added to that.
    pub fn watch(
        mut self,
        folder: &Folder,
        entry: &Entry,
        folders: impl Iterator<Item = PathBuf>,
    ) -> Result<()> {
        self.recorded.launches.extend(entry.facts.launches.clone());
        self.build_time = entry.facts.build_time;
        self.kernels =
            entry.kernels().iter().map(|kernel| String::from_utf8_lossy(&kernel.name).into()).collect();
        self.watched.extend(
            folders.map(OsString::from).filter(|new| !self.watched.contains(new)).collect::<Vec<_>>(),
        );
        folder.put_pending(PendingKind::Watch, &[self.queue.id(), self.keys[0]], &encode(&self))
    }

    /// Adds the launches that show in the watched folders, and gives whether any was new.
    pub fn add_new_launches(&mut self) -> bool {
        let Some(archive) = profile_of(&self.queue.devices[0]).archive else { return false };
        let seen =
            self.watched.iter().filter_map(|folder| archive.launches_in_folder(folder.as_ref())).flatten();
        add_launches(&mut self.recorded.launches, seen.filter(|launch| self.kernels.contains(&launch.kernel)))
    }
}

fn encode(value: &impl Serialize) -> Vec<u8> {
    let mut out = FORMAT.writer();
    out.bytes(postcard::to_allocvec(value).unwrap_or_default());
    out.finish()
}

fn decode<T: DeserializeOwned>(bytes: &[u8]) -> Result<T> {
    FORMAT.decode(bytes, |input| match input.version() == FORMAT.version {
        true => postcard::from_bytes(input.bytes()?).map_err(|_| input.damaged("its fields are malformed")),
        false => Err(Error::new(OCLSHIM_ERROR_NEWER_FORMAT, "it is of another release")),
    })
}

/// Gives its name: its queue, and its first key.
pub(super) fn file_job(
    folder: &Folder,
    request: &Request,
    build_time: Duration,
    launches: Launches,
) -> Result<[Key; 2], Bypass> {
    let (settings, failed) =
        (&request.plan.settings, |why: &dyn std::fmt::Display| Bypass::new(Reason::StoreFailed, why));
    worker::find_command(None).map_err(|error| Bypass::new(Reason::NoWorker, error))?;
    let store = PendingStore::of(request, build_time, launches).map_err(|why| failed(&why))?;
    let (queue, job) = (store.queue.id(), encode(&store));

    folder.sweep_pending(false);
    if folder.pending_files(PendingKind::Job).len() >= MAX_JOBS
        || !folder.make_room_for_pending(job.len(), settings.size).map_err(|error| failed(&error))?
    {
        return Err(failed(&"too much is waiting to be stored; `oclshim cache wait` stores it"));
    }
    let name = [queue, store.keys[0]];
    folder.put_pending(PendingKind::Job, &name, &job).map(|()| name).map_err(|error| failed(&error))
}

/// Files the job, and starts the worker of its queue if there is none.
pub(super) fn enqueue(
    folder: &Folder,
    request: &Request,
    build_time: Duration,
    launches: Launches,
) -> Result<(), Bypass> {
    let (settings, name) = (&request.plan.settings, file_job(folder, request, build_time, launches)?);
    match start_worker(folder, settings, &name[0]) {
        Ok(None) => {}
        Ok(Some(why)) => log(settings, || {
            format!("the store of {} is left for another process: {why}", request.recipe.label())
        }),
        Err(error) => {
            let _ = files::remove(&folder.pending_path(PendingKind::Job, &name));
            return Err(Bypass::new(Reason::NoWorker, error));
        }
    }
    Ok(())
}

/// Whether an earlier build has left this request's store to a worker, which has yet to do it.
pub(super) fn is_pending(folder: &Folder, request: &Request) -> bool {
    files::is_file(&folder.pending_path(PendingKind::Job, &[Queue::of(request).id(), request.plan.keys[0]]))
}

/// As [`PendingStore::watch`], after a hit. It starts no worker.
pub(super) fn watch(folder: &Folder, request: &Request, entry: &Entry, folders: &[PathBuf]) {
    if let Ok(store) = PendingStore::of(request, entry.facts.build_time, Launches::new()) {
        let _ = store.watch(folder, entry, folders.iter().cloned());
    }
}

/// Sees that the queue has a worker. Gives the reason if this process cannot safely have one now.
pub fn start_worker(folder: &Folder, settings: &Settings, queue: &Key) -> Result<Option<String>> {
    // A worker looks for jobs once more after giving up its lock, so one that holds it will see every job.
    let served = folder.held(PendingKind::QueueLock);
    if served.contains(queue) {
        return Ok(None);
    } else if served.len() >= MAX_QUEUES {
        return Ok(Some(format!("{MAX_QUEUES} workers are running")));
    } else if let Some(limit) = process::scarce_resource() {
        return Ok(Some(format!("{limit} leaves no room for a worker")));
    }
    let mut command = worker::command(Role::Store, worker::find_command(None)?, settings);
    remote::pass_on_to(&mut command, settings, true);
    worker::start(&command)?.tell(queue)?;
    Ok(None)
}

/// Starts a worker for the jobs that earlier processes have left in this request's queue.
pub(super) fn resume_once(request: &Request) {
    static HAS_LOOKED: AtomicBool = AtomicBool::new(false);
    if !request.plan.completes_in_background || HAS_LOOKED.swap(true, Relaxed) {
        return;
    }
    let settings = &request.plan.settings;
    let Some(folder) = settings.dir().and_then(Folder::open).ok().flatten() else { return };
    let jobs = folder.pending_files(PendingKind::Job);
    let queue = (!jobs.is_empty()).then(|| Queue::of(request).id());
    if let Some(queue) = queue.filter(|queue| jobs.iter().any(|job| job.first_key == *queue)) {
        let _ = start_worker(&folder, settings, &queue);
    }
}

pub fn note_failure(folder: &Folder, key: &Key, error: &Error) {
    let _ = folder.put_pending(PendingKind::Failure, &[*key], &encode(error));
}

/// Why a worker could not store this, if that is still remembered. A crash would happen again; anything else may not.
pub(super) fn noted_failure(folder: &Folder, key: &Key) -> Option<Error> {
    let file = OpenFile::open(&folder.pending_path(PendingKind::Failure, &[*key])).ok()??;
    let error: Error = decode(&file.read().ok()?).ok()?;
    let remembered = if error.status == OCLSHIM_ERROR_COMPILER_CRASHED { FAILURES_LAST } else { DAY };
    (file.info.modified.elapsed().unwrap_or_default() < remembered).then_some(error)
}
