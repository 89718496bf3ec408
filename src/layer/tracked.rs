//! What the layer knows of the application's programs and kernels.
//!
//! An address is forgotten before the driver may free it, and nothing that owns a
//! driver's object is dropped while the registry is locked.

use std::sync::{Arc, Weak};
use std::time::Duration;

use cl_sys::{CL_PROGRAM_REFERENCE_COUNT, cl_kernel, cl_program};
use oclshim_core::base::{AddressMap, empty_address_map};
use oclshim_core::cache::{KernelCollector, Provenance};
use oclshim_core::model::{Bypass, Source};
use oclshim_core::opencl::{Device, Info};
use oclshim_core::os::process;
use parking_lot::{Mutex, MutexGuard};

use super::stand_in::StandIn;

/// A program that the application made from source or IL, or by a link that must be remembered.
pub struct Tracked {
    /// Its source, or the reason why its builds bypass the cache.
    pub source: Result<Arc<Source>, Bypass>,
    /// Held for the whole of a build.
    pub history: Mutex<History>,
    stand_in: Mutex<Option<Arc<StandIn>>>,
    /// Every stand-in that is still alive. Some drivers allow a rebuild while kernels of the earlier build live.
    stand_ins: Mutex<Vec<Weak<StandIn>>>,
    /// The flags that the driver last got, and the application's, where they differ.
    edited_flags: Mutex<Option<(Vec<u8>, Vec<u8>)>>,
}

/// What has been done to the application's own program.
#[derive(Default)]
pub struct History {
    /// The driver has built or compiled it. That may affect its next build, which a stand-in would not show.
    pub is_touched: bool,
    /// It has specialization constants, which are in no key.
    pub is_specialized: bool,
    /// No two have a device in common.
    pub parts: Vec<LinkPart>,
    /// Set while the kernels that are created from it may add their answers to its cache entries.
    pub collector: Option<KernelCollector>,
}

/// An object or a library, as a link needs to know it.
#[derive(Clone)]
pub struct LinkPart {
    pub devices: Vec<Device>,
    pub provenance: Arc<Provenance>,
    /// Its program had been built or compiled before, which may have affected it.
    pub is_traced: bool,
}

impl Tracked {
    pub fn stand_in(&self) -> Option<Arc<StandIn>> {
        lock(&self.stand_in)?.clone()
    }

    pub fn set_stand_in(&self, stand_in: Option<StandIn>) {
        let stand_in = stand_in.map(Arc::new);
        if let Some(mut all) = lock(&self.stand_ins) {
            all.retain(|earlier| earlier.strong_count() > 0);
            all.extend(stand_in.as_ref().map(Arc::downgrade));
        }
        let replaced = lock(&self.stand_in).map(|mut own| std::mem::replace(&mut *own, stand_in));
        drop(replaced);
    }

    pub fn note_flags(&self, sent: Option<&[u8]>, own: Option<&[u8]>) {
        let text = |flags: Option<&[u8]>| flags.unwrap_or_default().to_vec();
        if let Some(mut edited) = lock(&self.edited_flags) {
            *edited = (sent != own).then(|| (text(sent), text(own)));
        }
    }

    /// The application's own flags, if the driver would report the edited ones that it was sent.
    pub fn own_flags(&self, reported: impl FnOnce() -> Option<Vec<u8>>) -> Option<Vec<u8>> {
        let (sent, own) = lock(&self.edited_flags)?.clone()?;
        (reported()? == sent).then_some(own)
    }

    /// What to add to the driver's count of references to get what it would be without the layer:
    /// those that kernels hold on each hidden program, less the two that the layer holds.
    pub fn reference_correction(&self) -> i32 {
        let stand_ins: Vec<Arc<StandIn>> =
            lock(&self.stand_ins).iter().flat_map(|all| all.iter()).filter_map(Weak::upgrade).collect();
        let hidden = stand_ins.iter().filter_map(|each| each.hidden.as_ref());
        hidden.map(|each| each.loaded.number(CL_PROGRAM_REFERENCE_COUNT).unwrap_or(1) as i32 - 2).sum()
    }
}

struct ProgramRecord {
    tracked: Arc<Tracked>,
    references: usize,
    /// The number of live kernels of its stand-ins. The application can reach it through them after releasing it.
    kernels: usize,
}

struct KernelRecord {
    stand_in: Arc<StandIn>,
    references: usize,
}

struct Registry {
    programs: AddressMap<ProgramRecord>,
    kernels: AddressMap<KernelRecord>,
}

static REGISTRY: Mutex<Registry> =
    Mutex::new(Registry { programs: empty_address_map(), kernels: empty_address_map() });

/// `None` in a forked child, if another thread held the lock at the fork.
pub fn lock<T>(mutex: &Mutex<T>) -> Option<MutexGuard<'_, T>> {
    process::note_opencl_started();
    if !process::is_forked_child() {
        return Some(mutex.lock());
    }
    // It does not queue for the lock, since the queue may have been in use at the fork too.
    let pauses = (0..100).map(|nth| std::thread::sleep(Duration::from_micros(nth)));
    pauses.into_iter().find_map(|()| mutex.try_lock())
}

impl Registry {
    /// Edits a program's counts, and takes its record out if nothing reaches it any more.
    fn count(&mut self, program: cl_program, edit: impl FnOnce(&mut ProgramRecord)) -> Option<ProgramRecord> {
        let record = self.programs.get_mut(&program.addr())?;
        edit(record);
        if record.references + record.kernels > 0 { None } else { self.programs.remove(&program.addr()) }
    }
}

pub fn add_program(program: cl_program, source: Result<Arc<Source>, Bypass>) -> Arc<Tracked> {
    let (history, stand_in, stand_ins, edited_flags) = Default::default();
    let tracked = Arc::new(Tracked { source, history, stand_in, stand_ins, edited_flags });
    let record = ProgramRecord { tracked: tracked.clone(), references: 1, kernels: 0 };
    let stale = lock(&REGISTRY).map(|mut registry| registry.programs.insert(program.addr(), record));
    drop(stale);
    tracked
}

/// Whether the application has several references to it, or kernels.
pub fn is_shared(program: cl_program) -> bool {
    let count =
        || lock(&REGISTRY)?.programs.get(&program.addr()).map(|record| record.references + record.kernels);
    count().is_some_and(|count| count > 1)
}

pub fn program(program: cl_program) -> Option<Arc<Tracked>> {
    Some(lock(&REGISTRY)?.programs.get(&program.addr())?.tracked.clone())
}

pub fn stand_in(of: cl_program) -> Option<Arc<StandIn>> {
    program(of)?.stand_in()
}

/// One of the program's stand-ins, present or replaced, whose kernels still live.
pub fn stand_in_with_kernels(program: cl_program) -> Option<Arc<StandIn>> {
    let registry = lock(&REGISTRY)?;
    registry.programs.get(&program.addr()).filter(|record| record.kernels > 0)?;
    registry.kernels.values().map(|record| &record.stand_in).find(|each| each.original() == program).cloned()
}

pub fn retain_program(program: cl_program) {
    lock(&REGISTRY).map(|mut registry| registry.count(program, |record| record.references += 1));
}

/// Drop the result after the driver's own release, since it may hold the last reference.
pub fn release_program(program: cl_program) -> impl Sized {
    lock(&REGISTRY)?.count(program, |record| record.references = record.references.saturating_sub(1))
}

pub fn add_kernel(kernel: cl_kernel, stand_in: &Arc<StandIn>) {
    let Some(mut registry) = lock(&REGISTRY).filter(|_| !kernel.is_null()) else { return };
    registry.count(stand_in.original(), |record| record.kernels += 1);
    let stale =
        registry.kernels.insert(kernel.addr(), KernelRecord { stand_in: stand_in.clone(), references: 1 });
    drop(registry);
    drop(stale);
}

/// The stand-in that made this kernel, if one did.
pub fn kernel(kernel: cl_kernel) -> Option<Arc<StandIn>> {
    Some(lock(&REGISTRY)?.kernels.get(&kernel.addr())?.stand_in.clone())
}

pub fn retain_kernel(kernel: cl_kernel) {
    if let Some(record) =
        lock(&REGISTRY).as_mut().and_then(|registry| registry.kernels.get_mut(&kernel.addr()))
    {
        record.references += 1;
    }
}

/// Drop the result after the driver's own release, so that the kernel goes before its program.
pub fn release_kernel(kernel: cl_kernel) -> Option<impl Sized> {
    let mut registry = lock(&REGISTRY)?;
    let record = registry.kernels.get_mut(&kernel.addr())?;
    record.references -= 1;
    if record.references > 0 {
        return None;
    }
    let kernel = registry.kernels.remove(&kernel.addr())?;
    let program = registry
        .count(kernel.stand_in.original(), |record| record.kernels = record.kernels.saturating_sub(1));
    Some((kernel, program))
}
