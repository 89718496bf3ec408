//! What the layer knows of the application's programs and kernels.
//!
//! An address is forgotten before the driver may free it, and nothing that owns a
//! driver's object is dropped while the books are locked.

use std::collections::BTreeMap;
use std::sync::{Arc, Weak};

use cl_sys::{CL_PROGRAM_REFERENCE_COUNT, cl_kernel, cl_program};
use parking_lot::Mutex;

use crate::driver::quirks::Family;
use crate::driver::{Info, NativeProgram};
use crate::format::entry::KernelFacts;
use crate::source::Source;

/// A program that the application made from source or IL.
pub struct Tracked {
    pub source: Arc<Source>,
    /// Held for the whole of a build.
    pub history: Mutex<History>,
    stand_in: Mutex<Option<Arc<StandIn>>>,
    /// Also those that a rebuild replaced while their kernels lived, which some drivers allow.
    stand_ins: Mutex<Vec<Weak<StandIn>>>,
}

/// What the driver has seen done to the application's own program.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub enum History {
    /// Nothing, so a stand-in can take its place.
    Untouched,
    /// A real build or compile, whose traces a stand-in would hide.
    Built,
    /// Specialization constants, which are in no key.
    Specialized,
}

/// A build that the cache answered.
pub struct StandIn {
    pub hidden: NativeProgram,
    /// Keeps the application's program alive for the kernels, as theirs would.
    pub original: NativeProgram,
    /// The application's own; `None` is NULL.
    pub options: Option<Vec<u8>>,
    pub family: Family,
    /// By the device's address.
    pub logs: Vec<(usize, Vec<u8>)>,
    pub kernels: Vec<KernelFacts>,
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

    /// What to add to the driver's count of references to get what it would be without the layer:
    /// those that kernels hold on each hidden program, less the two that the layer holds.
    pub fn reference_correction(&self) -> i32 {
        let stand_ins: Vec<Arc<StandIn>> = self.stand_ins.lock().iter().filter_map(Weak::upgrade).collect();
        stand_ins
            .iter()
            .map(|each| each.hidden.number(CL_PROGRAM_REFERENCE_COUNT).unwrap_or(1) as i32 - 2)
            .sum()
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

pub fn add_program(program: cl_program, source: Source) {
    let (history, stand_in, stand_ins) = (Mutex::new(History::Untouched), Mutex::default(), Mutex::default());
    let tracked = Arc::new(Tracked { source: Arc::new(source), history, stand_in, stand_ins });
    let stale =
        BOOKS.lock().programs.insert(program.addr(), ProgramRecord { tracked, references: 1, kernels: 0 });
    drop(stale);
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
    books.kernels.values().map(|record| &record.stand_in).find(|each| each.original.raw() == program).cloned()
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
    books.count(stand_in.original.raw(), |record| record.kernels += 1);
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
    let program = books
        .count(kernel.stand_in.original.raw(), |record| record.kernels = record.kernels.saturating_sub(1));
    Some((kernel, program))
}
