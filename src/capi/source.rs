//! `oclshim_source`.

use std::ffi::{c_char, c_void};
use std::sync::Arc;

use oclshim_core::base::{Result, Status};
use oclshim_core::model::{Kind, Source};

use super::arguments;
use super::enums::Constant;
use super::guard::{Buffer, guard, produce};
use super::handles::{self, Counted};

pub(super) static SOURCES: Counted<Source> = Counted::new(handles::HandleKind::Source);

/// What a program is made from. It never changes, belongs to no context, and needs no OpenCL.
#[repr(C)]
#[derive(Clone, Copy)]
pub struct oclshim_source {
    pub id: u64,
}

impl oclshim_source {
    pub(super) fn of(source: impl Into<Arc<Source>>) -> Result<Self> {
        Ok(oclshim_source { id: SOURCES.insert(source.into())? })
    }

    #[inline]
    pub(super) fn get(self) -> Result<Arc<Source>> {
        SOURCES.get(self.id)
    }

    /// # Safety
    /// As for [`arguments::array`].
    pub(super) unsafe fn list(sources: *const Self, count: usize, what: &str) -> Result<Vec<Arc<Source>>> {
        // SAFETY: by the contract above.
        unsafe { arguments::array(sources, count, what) }?.iter().map(|source| source.get()).collect()
    }
}

/// Creates a source, owned, of an `OCLSHIM_SOURCE_*` kind. `size` is always the count of bytes:
/// 0 gives an empty source, so pass `strlen` for a C string. Text may end in NULs, but may not
/// hold one. `name` is what messages call it, and may be NULL. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_source_create(
    kind: u32,
    bytes: *const c_void,
    size: usize,
    name: *const c_char,
    source: *mut oclshim_source,
) -> Status {
    // SAFETY: the caller's bytes, string and output.
    unsafe {
        produce(source, || {
            let (kind, name) =
                (Kind::from_c(kind)?, arguments::optional_name(name, "the name")?.unwrap_or_default());
            let bytes = arguments::bytes(bytes, size, kind.size_limit(), "the source")?;
            oclshim_source::of(Source::new(kind, bytes.to_vec(), name.as_encoded_bytes())?)
        })
    }
}

/// Creates a source, owned, from what a file holds now, and names it by `path`. As in OpenCL,
/// headers beside the file are found only through `-I`. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_source_create_from_file(
    kind: u32,
    path: *const c_char,
    source: *mut oclshim_source,
) -> Status {
    // SAFETY: the caller's string and output.
    unsafe {
        produce(source, || {
            oclshim_source::of(Source::from_file(Kind::from_c(kind)?, arguments::path(path)?)?)
        })
    }
}

/// Gives its `OCLSHIM_SOURCE_*` kind. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_source_kind(source: oclshim_source, kind: *mut u32) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(kind, || Ok(source.get()?.kind().to_c())) }
}

/// Copies out its bytes, with no NUL added. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_source_bytes(
    source: oclshim_source,
    buffer: *mut c_void,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    let out = unsafe { Buffer::bytes(buffer, capacity, needed) };
    guard(|| out.put(source.get()?.bytes()))
}

/// Copies out its name, or "". Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_source_name(
    source: oclshim_source,
    buffer: *mut c_char,
    capacity: usize,
    needed: *mut usize,
) -> Status {
    // SAFETY: the caller's buffer.
    unsafe { Buffer::text(buffer, capacity, needed) }.fill(|| Ok(source.get()?.name().to_vec()))
}

/// Gives a hash of its bytes that is the same in every release: the first 8 bytes of their
/// BLAKE3 hash, little-endian. Thread-safe.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn oclshim_source_hash(source: oclshim_source, hash: *mut u64) -> Status {
    // SAFETY: the caller's output.
    unsafe { produce(hash, || Ok(source.get()?.short_digest())) }
}

/// Adds a reference, which you release. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_source_retain(source: oclshim_source) -> Status {
    guard(|| SOURCES.retain(source.id))
}

/// Gives up a reference. Releasing none does nothing. Thread-safe.
#[unsafe(no_mangle)]
pub extern "C" fn oclshim_source_release(source: oclshim_source) -> Status {
    guard(|| SOURCES.release(source.id))
}
