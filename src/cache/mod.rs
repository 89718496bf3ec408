//! The program cache. It may cost time; it may never change a result or fail a build.

pub mod counters;
pub mod disk;
pub mod includes;
mod job;
mod lock;
mod memory;
pub mod outcome;
mod plan;
pub mod report;
pub mod scan;
pub mod settings;

use std::sync::Arc;
use std::time::{Duration, Instant};

pub use job::{Entries, Job};
pub use lock::{FileLock, Turn};
pub use outcome::{Bypass, Provenance};
pub use plan::{Cacheable, Plan};

use crate::constants::*;
use crate::context::Context;
use crate::driver::NativeProgram;
use crate::error::{Error, Result};
use crate::format::entry::{Entry, Key};
use crate::status::OCLSHIM_ERROR_DAMAGED;
use disk::Folder;
use settings::{Mode, Settings};

pub struct Obtained {
    pub native: NativeProgram,
    pub provenance: Provenance,
    /// What it was loaded from, unless it was built from source.
    pub loaded: Option<Entries>,
    /// What was exported from it, if it was built from source and could be.
    pub exported: Option<Entries>,
}

/// Loads the program if the cache has it; otherwise calls `build`, and stores the result.
pub fn obtain(
    job: &Job,
    plan: &Plan,
    turn: &Turn,
    build: impl FnOnce() -> Result<NativeProgram>,
) -> Result<Obtained> {
    let mut misfits = Vec::new();
    if let Some(hit) = plan.storable().ok().and_then(|plan| look_up(job, plan, &mut misfits)) {
        return Ok(hit);
    }
    let store = plan.storable().and_then(|plan| Store::lock(plan, turn));
    // Whoever had the lock has probably stored it.
    if let (Ok(plan), Ok(Some(_))) = (plan.storable(), &store)
        && let Some(hit) = look_up(job, plan, &mut misfits)
    {
        return Ok(hit);
    }
    build_and_store(job, plan, store, build)
}

/// As [`obtain`], for a caller that cannot use a loaded program but wants the next one to.
pub fn build_for_later(
    job: &Job,
    plan: &Plan,
    turn: &Turn,
    build: impl FnOnce() -> Result<NativeProgram>,
) -> Result<Obtained> {
    build_and_store(job, plan, plan.storable().and_then(|plan| Store::lock(plan, turn)), build)
}

/// Only loads.
pub fn find(job: &Job, plan: &Plan) -> Option<Obtained> {
    look_up(job, plan.storable().ok()?, &mut Vec::new())
}

/// The cache folder, with this program's locks held. They cover the export as
/// well as the build: PoCL 3.1 exports half a binary if another process is building it.
struct Store {
    folder: Folder,
    _locks: Vec<FileLock>,
}

impl Store {
    /// `None` in read-only mode.
    fn lock(plan: &Cacheable, turn: &Turn) -> Result<Option<Store>, Bypass> {
        if plan.settings.mode == Mode::Readonly {
            return Ok(None);
        }
        let unusable = |error: Error| Bypass::new(OCLSHIM_BYPASS_UNUSABLE_DIR, error);
        let folder = plan.settings.dir.clone().and_then(|dir| Folder::create(&dir)).map_err(unusable)?;
        // In one order for everyone, so that two builders never wait for each other.
        let mut keys = plan.keys.clone();
        keys.sort_unstable();
        keys.dedup();
        let expired = || Bypass::new(OCLSHIM_BYPASS_WAIT_EXPIRED, "");
        let lock = |key: &Key| folder.lock(key, turn.deadline).map_err(unusable)?.ok_or_else(expired);
        let _locks = keys.iter().map(lock).collect::<Result<_, _>>()?;
        Ok(Some(Store { folder, _locks }))
    }
}

fn build_and_store(
    job: &Job,
    plan: &Plan,
    store: Result<Option<Store>, Bypass>,
    build: impl FnOnce() -> Result<NativeProgram>,
) -> Result<Obtained> {
    let started = Instant::now();
    let built = build();
    let build_time = started.elapsed();
    let (mut exported, mut bypass) = (None, store.as_ref().err().cloned());
    if let (Ok(native), Ok(cacheable)) = (&built, &plan.0) {
        let store = store.as_ref().ok().and_then(Option::as_ref);
        // Without the lock, an export could be caught by another process's build.
        let is_safe = bypass.as_ref().is_none_or(|bypass| bypass.reason == OCLSHIM_BYPASS_UNUSABLE_DIR);
        let keep = || -> Result<(), Bypass> {
            if !cacheable.inputs_are_unchanged(job) {
                return Err(Bypass::new(OCLSHIM_BYPASS_INPUTS_CHANGED, ""));
            }
            if !is_safe || (store.is_none() && !job.remember) {
                return Ok(());
            }
            let entries = job.export(native, &cacheable.keys, build_time);
            let entries =
                exported.insert(entries.map_err(|error| Bypass::new(OCLSHIM_BYPASS_EXPORT_FAILED, error))?);
            entries.iter().filter(|_| job.remember).for_each(memory::insert);
            let write = |entry: &Arc<Entry>| {
                store.map_or(Ok(()), |store| store.folder.store(entry, cacheable.settings.size))
            };
            entries
                .iter()
                .try_for_each(write)
                .map_err(|error| Bypass::new(OCLSHIM_BYPASS_STORE_FAILED, error))
        };
        bypass = { keep }().err().or(bypass);
    }
    drop(store);
    let provenance =
        Provenance { origin: OCLSHIM_ORIGIN_BUILT, bypass, keys: plan.keys().unwrap_or_default().to_vec() };
    report::report(job, &provenance, built.is_ok(), Duration::ZERO);
    Ok(Obtained { native: built?, provenance, loaded: None, exported })
}

/// Tries each tier in turn. `misfits` are the tiers whose entries proved useless
/// and could not be removed, so that a second look does not meet them again.
fn look_up(job: &Job, plan: &Cacheable, misfits: &mut Vec<usize>) -> Option<Obtained> {
    let started = Instant::now();
    let load = |origin: u32, entries: Entries| {
        let native = job.load(&entries).inspect_err(|_| counters::add(OCLSHIM_COUNTER_REFUSED, 1)).ok()?;
        entries.iter().filter(|_| job.remember).for_each(memory::insert);
        let provenance = Provenance { origin, bypass: None, keys: plan.keys.clone() };
        report::report(job, &provenance, true, entries[0].facts.build_time.saturating_sub(started.elapsed()));
        Some(Obtained { native, provenance, loaded: Some(entries), exported: None })
    };
    if let Some(entries) = plan.keys.iter().map(memory::find).collect::<Option<Entries>>() {
        match load(OCLSHIM_ORIGIN_MEMORY, entries) {
            None => plan.keys.iter().for_each(memory::remove),
            hit => return hit,
        }
    }
    let own = std::iter::once_with(|| Folder::open(plan.settings.dir.as_ref().ok()?).ok()?);
    let shipped = plan.settings.path.iter().map(|dir| Folder::open_shipped(dir).ok()?);
    for (tier, folder) in own.chain(shipped).enumerate() {
        let Some(folder) = folder.filter(|_| !misfits.contains(&tier)) else { continue };
        let writable = tier == 0 && plan.settings.mode == Mode::On;
        let read = |key: &Key| folder.read(key, writable).map(|entry| entry.map(Arc::new));
        match plan.keys.iter().map(read).collect::<Result<Option<Entries>>>() {
            Ok(Some(entries)) => {
                match load(if tier == 0 { OCLSHIM_ORIGIN_DISK } else { OCLSHIM_ORIGIN_CACHE_PATH }, entries) {
                    None => {}
                    hit => return hit,
                }
            }
            Err(error) if error.status == OCLSHIM_ERROR_DAMAGED => counters::add(OCLSHIM_COUNTER_DAMAGED, 1),
            Ok(None) | Err(_) => continue,
        }
        if !writable || plan.keys.iter().any(|key| folder.remove(key).is_err()) {
            misfits.push(tier);
        }
    }
    None
}

impl Plan {
    /// Tells of a request that a context's shared program answered.
    pub fn report_shared(&self, job: &Job) {
        report::report(job, &Provenance::from(OCLSHIM_ORIGIN_MEMORY), true, Duration::ZERO);
    }
}

/// The user's cache folder, if it exists and the mode allows changing it.
fn changeable_folder() -> Result<Option<Folder>> {
    let settings = Settings::current()?;
    if settings.mode == Mode::Readonly {
        return Err(Error::new(
            cl_sys::CL_INVALID_OPERATION,
            "the cache is read-only, so its folder was left alone",
        ));
    }
    Folder::open(&settings.dir?)
}

pub fn forget(keys: &[Key]) -> Result<()> {
    keys.iter().for_each(memory::remove);
    changeable_folder()?.map_or(Ok(()), |folder| keys.iter().try_for_each(|key| folder.remove(key)))
}

pub fn clear_memory() {
    memory::clear();
    Context::forget_all_programs();
}

/// Removes the least recently used entries beyond `limit` bytes, and gives how many.
pub fn prune(limit: u64) -> Result<u64> {
    changeable_folder()?.map_or(Ok(0), |folder| folder.prune(limit))
}

/// The number of entries in the user's cache folder, and their size.
pub fn usage() -> Result<(u64, u64)> {
    let listed = Folder::open(&Settings::current()?.dir?)?.map_or(Ok(Vec::new()), |folder| folder.list())?;
    Ok((listed.len() as u64, listed.iter().map(|entry| entry.size).sum()))
}

/// Finds what builds would silently work around: a malformed setting, or an unusable folder or log.
pub fn check() -> Result<()> {
    let settings = Settings::current()?;
    match settings.mode {
        Mode::On => drop(Folder::create(&settings.dir?)?.lock(&Key::default(), Instant::now())?),
        Mode::Readonly => drop(Folder::open(&settings.dir?)?),
        Mode::Off => return report::check_log(),
    }
    for dir in &settings.path {
        Folder::open_shipped(dir)?
            .ok_or_else(|| Error::io("use", dir, std::io::ErrorKind::NotFound.into()))?;
    }
    report::check_log()
}
