//! What the layer knows of the application's programs and kernels.
//!
//! An address is forgotten before the driver may free it, and nothing that owns a
//! driver's object is dropped while the books are locked.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use cl_sys::{CL_PROGRAM_REFERENCE_COUNT, cl_kernel, cl_program};
use oclshim_core::cache::Provenance;
use oclshim_core::model::{Bypass, Source};
use oclshim_core::opencl::{Device, Info};
use parking_lot::Mutex;

use super::stand_in::StandIn;

/// A program that the application made from source or IL, or by a link that must be remembered.
pub struct Tracked {
    /// Or why no build of it can be a request.
    pub source: Result<Arc<Source>, Bypass>,
    /// Held for the whole of a build.
    pub history: Mutex<History>,
    stand_in: Mutex<Option<Arc<StandIn>>>,
    /// Also those that a rebuild replaced while their kernels lived, which some drivers allow.
    stand_ins: Mutex<Vec<Weak<StandIn>>>,
    /// The flags that the driver last got, and the application's, where they differ.
    edited_flags: Mutex<Option<(Vec<u8>, Vec<u8>)>>,
}

/// What has been done to the application's own program.
#[derive(Default)]
pub struct History {
    /// The driver has built or compiled it, and a stand-in would hide the traces.
    pub is_touched: bool,
    /// It has specialization constants, which are in no key.
    pub is_specialized: bool,
    /// No two have a device in common.
    pub parts: Vec<Part>,
}

/// An object or a library, as a link needs to know it.
#[derive(Clone)]
pub struct Part {
    pub devices: Vec<Device>,
    pub provenance: Arc<Provenance>,
    /// An earlier step may have left traces in it.
    pub is_traced: bool,
}

impl Tracked {
    pub fn stand_in(&self) -> Option<Arc<StandIn>> {
        self.stand_in.lock().clone()
    }

    pub fn set_stand_in(&self, stand_in: Option<StandIn>) {
        let stand_in = stand_in.map(Arc::new);
        let mut all = self.stand_ins.lock();
        all.retain(|earlier| earlier.strong_count() > 0);
        all.extend(stand_in.as_ref().map(Arc::downgrade));
        drop(all);
        let replaced = std::mem::replace(&mut *self.stand_in.lock(), stand_in);
        drop(replaced);
    }

    pub fn note_flags(&self, sent: Option<&[u8]>, own: Option<&[u8]>) {
        let text = |flags: Option<&[u8]>| flags.unwrap_or_default().to_vec();
        *self.edited_flags.lock() = (sent != own).then(|| (text(sent), text(own)));
    }

    /// The application's flags, if the driver would report others that it was sent in their place.
    pub fn own_flags(&self, reported: impl FnOnce() -> Option<Vec<u8>>) -> Option<Vec<u8>> {
        let (sent, own) = self.edited_flags.lock().clone()?;
        (reported()? == sent).then_some(own)
    }

    /// What to add to the driver's count of references to get what it would be without the layer:
    /// those that kernels hold on each hidden program, less the two that the layer holds.
    pub fn reference_correction(&self) -> i32 {
        let stand_ins: Vec<Arc<StandIn>> = self.stand_ins.lock().iter().filter_map(Weak::upgrade).collect();
        let hidden = stand_ins.iter().filter_map(|each| each.hidden.as_ref());
        hidden.map(|each| each.loaded.number(CL_PROGRAM_REFERENCE_COUNT).unwrap_or(1) as i32 - 2).sum()
    }
}

struct ProgramRecord {
    tracked: Arc<Tracked>,
    references: usize,
    /// Kernels of its stand-ins. Through them the application can reach it after releasing it.
    kernels: usize,
}

struct KernelRecord {
    stand_in: Arc<StandIn>,
    references: usize,
}

struct Books {
    programs: BTreeMap<usize, ProgramRecord>,
    kernels: BTreeMap<usize, KernelRecord>,
}

static BOOKS: Mutex<Books> = Mutex::new(Books { programs: BTreeMap::new(), kernels: BTreeMap::new() });

impl Books {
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
    let stale = BOOKS.lock().programs.insert(program.addr(), record);
    drop(stale);
    tracked
}

/// Whether the application has several references to it, or kernels.
pub fn is_shared(program: cl_program) -> bool {
    BOOKS.lock().programs.get(&program.addr()).is_some_and(|record| record.references + record.kernels > 1)
}

pub fn program(program: cl_program) -> Option<Arc<Tracked>> {
    Some(BOOKS.lock().programs.get(&program.addr())?.tracked.clone())
}

pub fn stand_in(of: cl_program) -> Option<Arc<StandIn>> {
    program(of)?.stand_in()
}

/// One of the program's stand-ins, present or replaced, whose kernels still live.
pub fn stand_in_with_kernels(program: cl_program) -> Option<Arc<StandIn>> {
    let books = BOOKS.lock();
    books.programs.get(&program.addr()).filter(|record| record.kernels > 0)?;
    books.kernels.values().map(|record| &record.stand_in).find(|each| each.original() == program).cloned()
}

pub fn retain_program(program: cl_program) {
    BOOKS.lock().count(program, |record| record.references += 1);
}

/// Drop the result after the driver's own release, since it may hold the last reference.
pub fn release_program(program: cl_program) -> impl Sized {
    BOOKS.lock().count(program, |record| record.references = record.references.saturating_sub(1))
}

pub fn add_kernel(kernel: cl_kernel, stand_in: &Arc<StandIn>) {
    if kernel.is_null() {
        return;
    }
    let mut books = BOOKS.lock();
    books.count(stand_in.original(), |record| record.kernels += 1);
    let stale =
        books.kernels.insert(kernel.addr(), KernelRecord { stand_in: stand_in.clone(), references: 1 });
    drop(books);
    drop(stale);
}

/// The stand-in that made this kernel, if one did.
pub fn kernel(kernel: cl_kernel) -> Option<Arc<StandIn>> {
    Some(BOOKS.lock().kernels.get(&kernel.addr())?.stand_in.clone())
}

pub fn retain_kernel(kernel: cl_kernel) {
    if let Some(record) = BOOKS.lock().kernels.get_mut(&kernel.addr()) {
        record.references += 1;
    }
}

/// Drop the result after the driver's own release, so that the kernel goes before its program.
pub fn release_kernel(kernel: cl_kernel) -> Option<impl Sized> {
    let mut books = BOOKS.lock();
    let record = books.kernels.get_mut(&kernel.addr())?;
    record.references -= 1;
    if record.references > 0 {
        return None;
    }
    let kernel = books.kernels.remove(&kernel.addr())?;
    let program =
        books.count(kernel.stand_in.original(), |record| record.kernels = record.kernels.saturating_sub(1));
    Some((kernel, program))
}
