//! What surrounds every export: the panic guard, the thread's last error, and the outputs.

use std::any::Any;
use std::ffi::{c_char, c_void};
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::ptr;

use oclshim_core::base::status::{OCLSHIM_ERROR_BUFFER_TOO_SMALL, OCLSHIM_ERROR_FORKED, OCLSHIM_OK};
use oclshim_core::base::{Error, Result, Status};
use oclshim_core::os::{process, text};

/// Makes `error` the calling thread's last one.
#[cold]
pub fn remember(error: &Error) -> Status {
    text::set_thread_pair(error.message.as_bytes(), &error.log);
    error.status
}

/// For work that takes no lock and calls no driver, and so is safe in a forked child.
#[inline]
pub fn guard_pure(work: impl FnOnce() -> Result<()>) -> Status {
    match catch_unwind(AssertUnwindSafe(work)) {
        Ok(Ok(())) => OCLSHIM_OK,
        Ok(Err(error)) => fail(error),
        Err(panic) => fail_by_panic(panic),
    }
}

// Out of line and by value, so that each export does not carry its own copy of the clean-up.
#[cold]
#[inline(never)]
fn fail(error: Error) -> Status {
    remember(&error)
}

#[cold]
#[inline(never)]
fn fail_by_panic(panic: Box<dyn Any + Send>) -> Status {
    fail(Error::from_panic(&*panic))
}

#[cold]
#[inline(never)]
fn refuse_null_output() -> Status {
    fail(Error::argument("the output pointer is NULL"))
}

#[inline]
pub fn guard(work: impl FnOnce() -> Result<()>) -> Status {
    guard_pure(|| if process::is_forked_child() { Err(forked()) } else { work() })
}

#[cold]
#[inline(never)]
fn forked() -> Error {
    let message =
        "OpenCL was started before this process was forked; call exec, or start OpenCL after the fork";
    Error::new(OCLSHIM_ERROR_FORKED, message)
}

/// Writes the result of `work` to `out`, or zeroes on failure. `out` may overlap an input.
///
/// # Safety
/// `out` is null or writable, and all zeroes is a `T`.
#[inline]
pub unsafe fn produce<T>(out: *mut T, work: impl FnOnce() -> Result<T>) -> Status {
    if out.is_null() {
        return refuse_null_output();
    }
    let mut value = None;
    let status = guard(|| work().map(|made| value = Some(made)));
    // SAFETY: by the contract above.
    unsafe { out.write(value.unwrap_or_else(|| std::mem::zeroed())) };
    status
}

/// The caller's `(buffer, capacity, needed)`.
pub struct Buffer<T> {
    start: *mut T,
    capacity: usize,
    needed: *mut usize,
}

impl<T: Copy> Buffer<T> {
    /// # Safety
    /// `start` is null or has room for `capacity` items, and `needed` is null or writable.
    pub unsafe fn new(start: *mut T, capacity: usize, needed: *mut usize) -> Buffer<T> {
        let buffer = Buffer { start, capacity, needed };
        buffer.set_needed(0);
        buffer
    }

    fn set_needed(&self, count: usize) {
        if !self.needed.is_null() {
            // SAFETY: by the contract of `new`.
            unsafe { self.needed.write(count) };
        }
    }

    /// Reports the size, and gives whether the caller wants the items too.
    #[inline(never)]
    pub fn wants(&self, count: usize) -> Result<bool> {
        if self.start.is_null() && self.needed.is_null() {
            return Err(Error::argument("the buffer and `needed` are both NULL"));
        }
        self.set_needed(count);
        if !self.start.is_null() && self.capacity < count {
            let message = format!("the buffer has room for {}, and the value needs {count}", self.capacity);
            return Err(Error::new(OCLSHIM_ERROR_BUFFER_TOO_SMALL, message));
        }
        Ok(!self.start.is_null())
    }

    pub fn put(&self, items: &[T]) -> Result<()> {
        if self.wants(items.len())? {
            // SAFETY: `wants` has checked the capacity that `new` was promised.
            unsafe { ptr::copy(items.as_ptr(), self.start, items.len()) };
        }
        Ok(())
    }

    pub fn fill(&self, work: impl FnOnce() -> Result<Vec<T>>) -> Status {
        guard(|| self.put(&work()?))
    }
}

impl Buffer<u8> {
    /// # Safety
    /// As for [`Buffer::new`].
    pub unsafe fn text(start: *mut c_char, capacity: usize, needed: *mut usize) -> TextBuffer {
        // SAFETY: by the contract above.
        TextBuffer(unsafe { Buffer::new(start.cast(), capacity, needed) })
    }

    /// # Safety
    /// As for [`Buffer::new`].
    pub unsafe fn bytes(start: *mut c_void, capacity: usize, needed: *mut usize) -> Buffer<u8> {
        // SAFETY: by the contract above.
        unsafe { Buffer::new(start.cast(), capacity, needed) }
    }
}

/// A buffer for text, which gets a final NUL.
pub struct TextBuffer(Buffer<u8>);

impl TextBuffer {
    pub fn put(&self, text: impl AsRef<[u8]>) -> Result<()> {
        self.put_bytes(text.as_ref())
    }

    #[inline(never)]
    fn put_bytes(&self, text: &[u8]) -> Result<()> {
        self.0.put(&[text, b"\0"].concat())
    }

    pub fn fill<S: AsRef<[u8]>>(&self, work: impl FnOnce() -> Result<S>) -> Status {
        guard(|| self.put(work()?))
    }
}

/// As [`produce`], for two outputs.
///
/// # Safety
/// As for [`produce`].
pub unsafe fn produce_pair<T: Default>(
    first: *mut T,
    second: *mut T,
    work: impl FnOnce() -> Result<(T, T)>,
) -> Status {
    // SAFETY: by the contract above.
    unsafe {
        produce(first, || {
            super::arguments::non_null(second, "the second output pointer")?;
            second.write(T::default());
            let (one, other) = work()?;
            second.write(other);
            Ok(one)
        })
    }
}

#[cfg(test)]
mod tests {
    use std::ffi::CStr;

    use oclshim_core::base::status::OCLSHIM_ERROR_INTERNAL;

    use super::*;

    // A unit test, because no known call of the C interface panics.
    #[test]
    fn a_panic_becomes_an_internal_error_with_its_text_and_no_output() {
        let mut output = 7u64;
        // SAFETY: a writable number, and then the thread's own C string.
        unsafe {
            assert_eq!(produce(&mut output, || panic!("out of {}", "luck")), OCLSHIM_ERROR_INTERNAL);
            assert_eq!(CStr::from_ptr(text::thread_pair().0), c"oclshim met a fault of its own: out of luck");
            assert_eq!((output, produce(&raw mut output, || Ok(1)), output), (0, OCLSHIM_OK, 1));
        }
    }
}
