//! The worker of a queue of pending stores. It never starts OpenCL: children of its own build,
//! export and prove each program, so that it outlives one that crashes or hangs.

use std::path::Path;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::thread;
use std::time::{Duration, Instant};

use super::protocol::{self, Job};
use super::supervision::{TICK, VERB, Worker};
use crate::base::{Error, Result};
use crate::cache::pending::PendingJob;
use crate::cache::settings::Settings;
use crate::cache::{Caller, Folder, workers};
use crate::compile::DRIVER_CACHE_VARIABLES;
use crate::model::{Key, Outcome, Reason, from_hex};
use crate::os::{FileLock, background, files, library};

const MOST_MEMORY: u64 = 4 << 30;
/// PoCL starts a thread for each core, and 192 of them take more than all that memory.
const THREAD_VARIABLES: [&str; 2] = ["POCL_MAX_PTHREAD_COUNT", "POCL_CPU_MAX_CU_COUNT"];
/// A compiler's process grows, and a slot must come free for other queues now and then.
const JOBS_FOR_ONE_CHILD: usize = 32;

/// The queue's lock is this process's standard input.
pub fn serve_queue(queue: &str) -> Result<()> {
    background::step_back(MOST_MEMORY);
    let queue = from_hex(queue).ok_or_else(|| Error::argument("this verb is for oclshim's own use"))?;
    let settings = Settings::current()?;
    let Some(folder) = Folder::open(&settings.dir?)? else { return Ok(()) };
    let (lock_path, mut taken_again) = (folder.queue_lock_path(&queue), None);
    loop {
        while !folder.jobs_of(&queue).is_empty() {
            match folder.take_slot()? {
                Some(_slot) => serve_some(&folder, &queue, settings.store_timeout)?,
                None => thread::sleep(TICK),
            }
        }
        // Removing its file gives up the lock. A job that came just before that has started no worker.
        if taken_again.take().is_none() {
            let _ = files::remove(&lock_path);
        }
        if folder.jobs_of(&queue).is_empty() {
            return Ok(());
        }
        let Ok(Some(lock)) = FileLock::take(lock_path.clone(), Instant::now()) else { return Ok(()) };
        taken_again = Some(lock);
    }
}

fn serve_some(folder: &Folder, queue: &Key, timeout: Duration) -> Result<()> {
    let command = library::own_file().map_or_else(|| workers::find_command(None), Ok)?;
    // The application's own builds go on meanwhile, and PoCL exports half a binary from a cache that they write.
    let driver_cache = folder.scratch()?;
    let mut launch = workers::launch(&command, VERB, None);
    launch
        .variables
        .extend(DRIVER_CACHE_VARIABLES.iter().map(|name| (*name, Some(driver_cache.dir.path().into()))));
    launch.variables.extend(THREAD_VARIABLES.map(|name| (name, Some("1".into()))));
    launch.variables.push(("OCLSHIM_CACHE_PATH", None));

    let (withdrawn, mut child) = (AtomicBool::new(false), None);
    for _ in 0..JOBS_FOR_ONE_CHILD {
        let Some(file) = folder.jobs_of(queue).into_iter().next() else { break };
        if let Ok(PendingJob { devices, keys, recorded, build_time }) = PendingJob::read(&file.path) {
            let job = Job::Store { recorded, build_time }.encode();
            let reply = while_it_exists(&file.path, &withdrawn, || {
                // A crash before it has seen the program is not the program's.
                let start = || {
                    Worker::start(
                        &launch,
                        &protocol::encode_devices(&devices),
                        &withdrawn,
                        Caller::Background,
                    )
                    .map_err(|error| Error::unsupported(error.message))
                };
                let mut worker = child.take().map_or_else(start, Ok)?;
                let reply = worker.ask(&job, timeout)?;
                child = Some(worker);
                reply
            });
            let failure = reply.map_or_else(Some, |built| fault_in(&built.outcome, &keys));
            if let Some(error) = failure.filter(|_| !withdrawn.swap(false, Relaxed)) {
                folder.note_failure(&keys[0], &error);
            }
        }
        files::remove(&file.path).map_err(|cause| Error::io("remove", &file.path, cause))?;
    }
    Ok(())
}

/// Why the application would not find its program after all.
fn fault_in(outcome: &Outcome, wanted: &[Key]) -> Option<Error> {
    match &outcome.bypass {
        Some(bypass) if matches!(bypass.reason, Reason::InputsChanged | Reason::WaitExpired) => None,
        Some(bypass) => Some(Error::unsupported(bypass.to_string())),
        None if wanted.iter().all(|key| outcome.keys.contains(key)) => None,
        None => Some(Error::unsupported("it sees other inputs than the application did")),
    }
}

/// Sets `withdrawn` if the file goes during `work`, as it does when the cache is cleared or deleted.
fn while_it_exists<T>(file: &Path, withdrawn: &AtomicBool, work: impl FnOnce() -> T) -> T {
    let is_done = AtomicBool::new(false);
    withdrawn.store(false, Relaxed);
    thread::scope(|scope| {
        let watcher = scope.spawn(|| {
            while !is_done.load(Relaxed) {
                withdrawn.fetch_or(!files::is_file(file), Relaxed);
                thread::park_timeout(4 * TICK);
            }
        });
        let result = work();
        is_done.store(true, Relaxed);
        watcher.thread().unpark();
        result
    })
}
