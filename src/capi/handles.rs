//! Maps the ids in handles to objects. An id is a kind, a generation and an index,
//! and is never given out twice. Nothing is dropped while the table is locked.

use std::any::Any;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use oclshim_core::base::status::{OCLSHIM_ERROR_INVALID_HANDLE, OCLSHIM_ERROR_LIMIT_EXCEEDED};
use oclshim_core::base::{Error, Result};
use parking_lot::{Mutex, MutexGuard};

const INDEX_BITS: u32 = 24;
const KIND_SHIFT: u32 = 56;
const NEXT_GENERATION: u64 = 1 << INDEX_BITS;
const KIND_NAMES: &[&str] =
    &["platform", "device", "context", "source", "program", "task", "batch", "bundle"];

#[derive(Clone, Copy)]
pub enum HandleKind {
    Platform = 0xC1,
    Device,
    Context,
    Source,
    Program,
    Task,
    Batch,
    Bundle,
}

impl HandleKind {
    fn name(code: u64) -> Option<&'static str> {
        KIND_NAMES.get(code.checked_sub(HandleKind::Platform as u64)? as usize).copied()
    }

    fn position(self) -> usize {
        self as usize - HandleKind::Platform as usize
    }

    fn first_id(self, index: usize) -> u64 {
        (self as u64) << KIND_SHIFT | index as u64
    }

    #[cold]
    #[inline(never)]
    fn refuse(self, id: u64) -> Error {
        let wanted = HandleKind::name(self as u64).unwrap_or_default();
        let fault = match HandleKind::name(id >> KIND_SHIFT) {
            _ if id == 0 => "is none".into(),
            Some(kind) if kind == wanted => "has been released, or was never given out".into(),
            Some(kind) => format!("is really a {kind} handle"),
            None => format!("{id:#x} was never given out"),
        };
        Error::new(OCLSHIM_ERROR_INVALID_HANDLE, format!("the {wanted} handle {fault}"))
    }
}

fn index(id: u64) -> usize {
    (id % NEXT_GENERATION) as usize
}

type Object = Arc<dyn Any + Send + Sync>;

struct HandleSlot {
    id: u64,
    references: u64,
    object: Option<Object>,
}

struct Slots {
    all: Vec<HandleSlot>,
    free: Vec<usize>,
}

impl Slots {
    #[inline]
    fn live(&mut self, id: u64) -> Option<&mut HandleSlot> {
        self.all.get_mut(index(id)).filter(|slot| slot.id == id && slot.references > 0)
    }
}

/// The slots of each kind. They share one lock, so that a call can use several handles and take it once.
pub struct HandleTable([Slots; KIND_NAMES.len()]);

static TABLE: Mutex<HandleTable> =
    Mutex::new(HandleTable([const { Slots { all: Vec::new(), free: Vec::new() } }; _]));

/// Hold it briefly: every call on a handle waits for this lock.
#[inline]
pub fn lock() -> MutexGuard<'static, HandleTable> {
    TABLE.lock()
}

impl HandleTable {
    #[inline]
    fn of(&mut self, kind: HandleKind) -> &mut Slots {
        &mut self.0[kind.position()]
    }

    /// Lends an object without counting a reference, which would cost as much as the lock.
    #[inline]
    pub fn peek<T: Any>(&self, counted: &Counted<T>, id: u64) -> Option<&T> {
        let slot = self.0[counted.kind.position()].all.get(index(id)).filter(|slot| slot.id == id)?;
        slot.object.as_deref()?.downcast_ref()
    }
}

/// Objects that the caller retains and releases.
pub struct Counted<T> {
    kind: HandleKind,
    latest: fn(&T) -> Option<&AtomicU64>,
}

impl<T: Any + Send + Sync> Counted<T> {
    pub const fn new(kind: HandleKind) -> Self {
        Counted { kind, latest: |_| None }
    }

    /// An object that already has a handle gets the same one again. `latest` gives the field in
    /// which the object records its handle.
    pub const fn with_one_handle_each(kind: HandleKind, latest: fn(&T) -> Option<&AtomicU64>) -> Self {
        Counted { kind, latest }
    }

    pub fn insert(&self, object: Arc<T>) -> Result<u64> {
        self.insert_and_unlock(lock(), object)
    }

    #[inline]
    pub fn insert_and_unlock(&self, mut table: MutexGuard<HandleTable>, object: Arc<T>) -> Result<u64> {
        let slots = table.of(self.kind);
        if let Some(slot) = (self.latest)(&object).and_then(|id| slots.live(id.load(Relaxed))) {
            slot.references += 1;
            return Ok(slot.id);
        }
        let index = slots.free.pop().unwrap_or(slots.all.len());
        if index == slots.all.len() {
            if index as u64 == NEXT_GENERATION {
                drop(table);
                let message = format!("there are {index} live handles of this kind; release some");
                return Err(Error::new(OCLSHIM_ERROR_LIMIT_EXCEEDED, message));
            }
            slots.all.push(HandleSlot { id: self.kind.first_id(index), references: 0, object: None });
        }
        let slot = &mut slots.all[index];
        (self.latest)(&object).inspect(|id| id.store(slot.id, Relaxed));
        slot.references = 1;
        slot.object = Some(object);
        Ok(slot.id)
    }

    #[inline]
    pub fn get(&self, id: u64) -> Result<Arc<T>> {
        let object = lock().of(self.kind).live(id).and_then(|slot| slot.object.clone());
        object.and_then(|object| object.downcast().ok()).ok_or_else(|| self.kind.refuse(id))
    }

    #[inline]
    pub fn retain(&self, id: u64) -> Result<()> {
        let retained = lock().of(self.kind).live(id).map(|slot| slot.references += 1);
        retained.ok_or_else(|| self.kind.refuse(id))
    }

    #[inline]
    pub fn release(&self, id: u64) -> Result<()> {
        if id == 0 {
            return Ok(());
        }
        let mut table = lock();
        let slots = table.of(self.kind);
        let slot = slots.live(id).ok_or_else(|| self.kind.refuse(id))?;
        slot.references -= 1;
        if slot.references == 0 {
            let object = slot.object.take();
            slot.id += NEXT_GENERATION;
            // A slot that has used up its generations is never used again.
            if slot.id >> KIND_SHIFT == self.kind as u64 {
                slots.free.push(index(id));
            }
            drop(table);
            drop(object);
        }
        Ok(())
    }
}

/// Values that last as long as the process, each with one id.
pub struct Permanent<T> {
    kind: HandleKind,
    values: Mutex<Vec<T>>,
}

impl<T: Copy + PartialEq> Permanent<T> {
    pub const fn new(kind: HandleKind) -> Self {
        Permanent { kind, values: Mutex::new(Vec::new()) }
    }

    pub fn contains(&self, value: &T) -> bool {
        self.values.lock().contains(value)
    }

    pub fn intern(&self, value: T) -> u64 {
        let mut values = self.values.lock();
        let index = values.iter().position(|known| *known == value).unwrap_or_else(|| {
            values.push(value);
            values.len() - 1
        });
        self.kind.first_id(index)
    }

    pub fn get(&self, id: u64) -> Result<T> {
        let value = self.values.lock().get(index(id)).copied();
        value.filter(|_| id == self.kind.first_id(index(id))).ok_or_else(|| self.kind.refuse(id))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    // A unit test, because this many real objects would take gigabytes.
    #[test]
    fn one_handle_too_many_is_refused_until_one_is_released() -> Result<()> {
        let (handles, object) = (Counted::new(HandleKind::Batch), Arc::new(7));
        let last = (0..1 << INDEX_BITS).try_fold(0, |_, _| handles.insert(object.clone()))?;
        let refusal = handles.insert(object.clone()).unwrap_err();
        assert_eq!(refusal.status, OCLSHIM_ERROR_LIMIT_EXCEEDED);
        assert!(refusal.message.contains("16777216 live handles"));
        handles.release(last)?;
        assert_eq!(*handles.get(handles.insert(object)?)?, 7);
        assert!(handles.get(last).is_err());
        Ok(())
    }
}
