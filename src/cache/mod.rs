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
pub use plan::{Cacheable, Plan, unstorable};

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
    let mut misfits = Misfits::default();
    if let Some(hit) = plan.storable().ok().and_then(|plan| look_up(job, plan, &mut misfits)) {
        return Ok(hit);
    }
    let store = plan.storable().and_then(|plan| Store::lock(plan, turn));
    // Whoever had the lock has probably stored it, even if the lock never came to us.
    if !matches!(store, Ok(None))
        && let Some(hit) = plan.storable().ok().and_then(|plan| look_up(job, plan, &mut misfits))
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
    let store = plan.storable().and_then(|plan| {
        let lacks = |store: &Store, key| !matches!(store.folder.read(key, false), Ok(Some(_)));
        Ok(Store::lock(plan, turn)?.filter(|store| plan.keys.iter().any(|key| lacks(store, key))))
    });
    build_and_store(job, plan, store, build)
}

/// Only loads.
pub fn find(job: &Job, plan: &Plan) -> Option<Obtained> {
    look_up(job, plan.storable().ok()?, &mut Misfits::default())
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
            let failed = |error: Error| Bypass::new(OCLSHIM_BYPASS_EXPORT_FAILED, error);
            let is_wanted = is_safe && (store.is_some() || job.remember);
            let fresh = (is_wanted && job.is_rebuild).then(|| job.build()).transpose().map_err(failed)?;
            if !cacheable.inputs_are_unchanged(job) {
                return Err(Bypass::new(OCLSHIM_BYPASS_INPUTS_CHANGED, ""));
            }
            if !is_wanted {
                return Ok(());
            }
            let entries = job.export(fresh.as_ref().unwrap_or(native), &cacheable.keys, build_time);
            let entries = exported.insert(entries.map_err(failed)?);
            remember(job, cacheable, entries);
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

fn remember(job: &Job, plan: &Cacheable, entries: &Entries) {
    entries.iter().filter(|_| job.remember).for_each(|entry| memory::insert(&plan.scope, entry));
}

/// The useless entries that a request has met, so that it counts and tries each only once.
/// They stay where they are until a store replaces them: removing one without its lock
/// could remove its replacement.
#[derive(Default)]
struct Misfits {
    /// By tier and key.
    damaged: Vec<(usize, Key)>,
    refused: Vec<Entries>,
}

impl Misfits {
    fn load(&mut self, job: &Job, entries: &Entries) -> Option<NativeProgram> {
        let is_same = |other: &Entries| other.iter().zip(entries).all(|(a, b)| a.binary() == b.binary());
        if self.refused.iter().any(is_same) {
            return None;
        }
        let native = job.load(entries).ok();
        if native.is_none() {
            counters::add(OCLSHIM_COUNTER_REFUSED, 1);
            self.refused.push(entries.clone());
        }
        native
    }

    fn read(&mut self, folder: &Folder, tier: usize, key: &Key, touch: bool) -> Option<Arc<Entry>> {
        let read = folder.read(key, touch);
        let is_damaged = read.as_ref().is_err_and(|error| error.status == OCLSHIM_ERROR_DAMAGED);
        if is_damaged && !self.damaged.contains(&(tier, *key)) {
            counters::add(OCLSHIM_COUNTER_DAMAGED, 1);
            self.damaged.push((tier, *key));
        }
        read.ok().flatten().map(Arc::new)
    }
}

/// Tries each tier in turn.
fn look_up(job: &Job, plan: &Cacheable, misfits: &mut Misfits) -> Option<Obtained> {
    let started = Instant::now();
    let load = |misfits: &mut Misfits, origin: u32, entries: Option<Entries>| {
        let entries = entries?;
        let native = misfits.load(job, &entries)?;
        remember(job, plan, &entries);
        let provenance = Provenance { origin, bypass: None, keys: plan.keys.clone() };
        report::report(job, &provenance, true, entries[0].facts.build_time.saturating_sub(started.elapsed()));
        Some(Obtained { native, provenance, loaded: Some(entries), exported: None })
    };
    let remembered = plan.keys.iter().map(|key| memory::find(&plan.scope, key)).collect();
    if let Some(hit) = load(misfits, OCLSHIM_ORIGIN_MEMORY, remembered) {
        return Some(hit);
    }
    let own = std::iter::once_with(|| Folder::open(plan.settings.dir.as_ref().ok()?).ok()?);
    let shipped = plan.settings.path.iter().map(|dir| Folder::open_shipped(dir).ok()?);
    own.chain(shipped).enumerate().find_map(|(tier, folder)| {
        let (folder, touch) = (folder?, tier == 0 && plan.settings.mode == Mode::On);
        let entries = plan.keys.iter().map(|key| misfits.read(&folder, tier, key, touch)).collect();
        load(misfits, if tier == 0 { OCLSHIM_ORIGIN_DISK } else { OCLSHIM_ORIGIN_CACHE_PATH }, entries)
    })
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

/// Removes what these keys lead to: shared programs in every context, and entries.
pub fn forget(keys: &[Key]) -> Result<()> {
    if keys.is_empty() {
        return Ok(());
    }
    for context in Context::all() {
        context.programs.remove(|program| program.provenance().keys.iter().any(|key| keys.contains(key)));
    }
    keys.iter().for_each(memory::remove);
    changeable_folder()?.map_or(Ok(()), |folder| keys.iter().try_for_each(|key| folder.remove(key)))
}

pub fn clear_memory() {
    memory::clear();
    Context::all().iter().for_each(|context| context.programs.clear());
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
