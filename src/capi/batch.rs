//! `oclshim_batch`.

use std::ffi::{c_char, c_void};
use std::num::NonZero;
use std::sync::Arc;
use std::time::Duration;

use oclshim_core::base::status::OCLSHIM_OK;
use oclshim_core::base::{Error, Result, Status, check_limit};
use oclshim_core::jobs::batch::{self, Batch};
use oclshim_core::jobs::{MAX_JOBS, Pool};
use oclshim_core::program::Made;

use super::arguments;
use super::context::oclshim_context;
use super::guard::{Buffer, guard, produce};
use super::handles::{Counted, HandleKind};
use super::program::{oclshim_program, oclshim_program_options};
use super::source::oclshim_source;

static BATCHES: Counted<Batch> = Counted::new(HandleKind::Batch);

/// The outcomes of `oclshim_batch_build`. It keeps its programs alive.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oclshim_batch {
    pub id: u64,
}

impl oclshim_batch {
    fn outcome(self, index: usize) -> Result<Made> {
        let outcomes = &BATCHES.get(self.id)?.outcomes;
        let beyond = || {
            Error::argument(format!("the batch has {} programs, and none at index {index}", outcomes.len()))
        };
        outcomes.get(index).cloned().ok_or_else(beyond)
    }
}

/// Called on the thread that called `oclshim_batch_build`: at the start, as each program ends,
/// and several times a second while workers compile. Return 0 to go on, or anything else to
/// cancel. It may call oclshim; it must not throw.
pub type oclshim_batch_callback =
    Option<unsafe extern "C" fn(done: usize, total: usize, user_data: *mut c_void) -> i32>;

/// Options for a batch.
#[repr(C)]
pub struct oclshim_batch_options {
    /// `sizeof(oclshim_batch_options)`.
    pub size: usize,
    /// The most workers at once, up to 256. Default: one for each core, up to 8.
    pub jobs: usize,
    /// The time allowed for each program in a worker. Default: ten minutes.
    pub timeout_milliseconds: u64,
    /// The `oclshim` command to start as a worker. Default: `OCLSHIM_WORKER`, else the one
    /// installed with the library, else the one on `PATH`.
    pub worker: *const c_char,
    /// For every program, as in `oclshim_program_get`.
    pub program_options: *const oclshim_program_options,
    pub progress: oclshim_batch_callback,
    pub user_data: *mut c_void,
}

/// Gets `count` programs as `oclshim_program_get` would, compiling the misses in parallel in worker
/// processes. It starts threads and processes, and all have ended when it returns. If no worker can
/// be started, it compiles in this process. `flags` is NULL, or has a string or NULL for each
/// source. It succeeds, and gives the batch, owned, even if programs fail or it is cancelled: ask
/// the batch about each. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_batch_build(
    context: oclshim_context,
    sources: *const oclshim_source,
    flags: *const *const c_char,
    count: usize,
    options: *const oclshim_batch_options,
    batch: *mut oclshim_batch,
) -> Status {
    // SAFETY: the caller's arrays, strings, options, callback and output.
    unsafe {
        produce(batch, || {
            let options = arguments::options(
                options,
                std::mem::offset_of!(oclshim_batch_options, user_data) + size_of::<usize>(),
            )?;
            check_limit("the number of jobs", options.jobs, MAX_JOBS)?;
            let pool = Pool {
                adds_driver_files: false,
                jobs: NonZero::new(options.jobs),
                timeout: Some(Duration::from_millis(options.timeout_milliseconds))
                    .filter(|time| !time.is_zero()),
                cache_dir: context.get()?.settings().dir,
                command: arguments::optional_name(options.worker, "the worker's path")?.map(Into::into),
            };
            let flags = arguments::array(flags, if flags.is_null() { 0 } else { count }, "flags")?;
            let item = |(index, source)| {
                Ok((source, flags.get(index).map_or(Ok(&b""[..]), |text| arguments::flags(*text))?.to_vec()))
            };
            let items = oclshim_source::list(sources, count, "sources")?
                .into_iter()
                .enumerate()
                .map(item)
                .collect::<Result<Vec<_>>>()?;
            let mut done = 0;
            let progress = |ended: Option<(usize, &Made)>| {
                done += usize::from(ended.is_some());
                options.progress.is_none_or(|callback| callback(done, count, options.user_data) == 0)
            };
            let built = batch::build(
                &*context.get()?,
                &items,
                &oclshim_program_options::read(options.program_options)?,
                &pool,
                progress,
            )?;
            Ok(oclshim_batch { id: BATCHES.insert(Arc::new(built))? })
        })
    }
}

/// Gives the number of its programs, built or not. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_batch_count(batch: oclshim_batch, count: *mut usize) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(count, || Ok(BATCHES.get(batch.id)?.outcomes.len())) }
}

/// Gives the program at `index`, owned. If it failed, this call fails as `oclshim_program_get`
/// did, log and all, or with `OCLSHIM_ERROR_COMPILER_CRASHED`, `_TIMEOUT` or `_CANCELLED`.
/// Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_batch_program(
    batch: oclshim_batch,
    index: usize,
    program: *mut oclshim_program,
) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(program, || oclshim_program::of(batch.outcome(index)??)) }
}

/// Gives the status of the program at `index`. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_batch_status(
    batch: oclshim_batch,
    index: usize,
    status: *mut Status,
) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(status, || Ok(batch.outcome(index)?.map_or_else(|error| error.status, |_| OCLSHIM_OK))) }
}

/// Copies out the build log of the program at `index`; for a failure that has none, its
/// message. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_batch_build_log(
    batch: oclshim_batch,
    index: usize,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| match batch.outcome(index)? {
        Ok(program) => program.log(None),
        Err(error) if error.log.is_empty() => Ok(error.to_string().into()),
        Err(error) => Ok(error.log.clone()),
    })
}

/// Gives the number of workers that ran in parallel: 0 if none was needed, or none could be
/// started. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_batch_worker_count(batch: oclshim_batch, count: *mut usize) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(count, || Ok(BATCHES.get(batch.id)?.workers)) }
}

/// Copies out why no worker could be started, if programs were compiled in this process for that
/// reason; otherwise "". Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_batch_fallback_message(
    batch: oclshim_batch,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }
        .fill(|| Ok(BATCHES.get(batch.id)?.fallback.clone().map(|why| why.to_string()).unwrap_or_default()))
}

/// Adds a reference, which you release. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_batch_retain(batch: oclshim_batch) -> Status {
    guard(|| BATCHES.retain(batch.id))
}

/// Gives up a reference. Releasing none does nothing. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_batch_release(batch: oclshim_batch) -> Status {
    guard(|| BATCHES.release(batch.id))
}
