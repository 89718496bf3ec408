//! What oclshim needs to know about its process. None of it installs a hook.

use std::ptr;
use std::sync::atomic::Ordering::*;
use std::sync::atomic::{AtomicPtr, AtomicU8, AtomicU32};

use rustix::process::{Pid, Resource, geteuid, getrlimit, test_kill_process};

pub(crate) use super::platform::scarce_resource;
pub use super::platform::{exit_ends_workers, is_privileged, parent_exit_ends_workers};
use super::platform::{is_main_thread, page_wiped_by_fork};

/// The process that started OpenCL, or 0.
static STARTER: AtomicU32 = AtomicU32::new(0);
/// A byte that the kernel clears in a forked child, where it can.
static WIPED_BY_FORK: AtomicPtr<AtomicU8> = AtomicPtr::new(ptr::null_mut());

pub fn note_opencl_started() {
    if STARTER.load(Relaxed) == 0 && STARTER.compare_exchange(0, std::process::id(), Relaxed, Relaxed).is_ok()
    {
        WIPED_BY_FORK.store(page_wiped_by_fork(), Release);
    }
}

/// Whether OpenCL was started by a parent. Its threads are gone, and its locks may be held.
#[inline]
pub fn is_forked_child() -> bool {
    // SAFETY: the pointer is null, or a page that is never unmapped.
    match unsafe { WIPED_BY_FORK.load(Acquire).as_ref() } {
        Some(byte) => byte.load(Relaxed) == 0,
        None => ![0, std::process::id()].contains(&STARTER.load(Relaxed)),
    }
}

struct ExitSentinel;

impl Drop for ExitSentinel {
    fn drop(&mut self) {}
}

thread_local! {
    // `exit` destroys thread-locals before it runs static destructors and exit handlers.
    static EXIT_SENTINEL: ExitSentinel = const { ExitSentinel };
}

/// Lets [`is_exiting`] work on this thread later.
pub fn watch_for_exit() {
    let _ = EXIT_SENTINEL.try_with(|_| ());
}

/// Whether the main thread is inside `exit`, when a driver may have torn itself down.
pub fn is_exiting() -> bool {
    EXIT_SENTINEL.try_with(|_| ()).is_err() && is_main_thread()
}

/// Unlike the standard library's, it can be had while thread-locals are being destroyed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ThreadId(usize);

impl ThreadId {
    pub fn current() -> ThreadId {
        // SAFETY: pthread_self takes no arguments and cannot fail.
        ThreadId(unsafe { libc::pthread_self() } as usize)
    }
}

pub(crate) fn id() -> u32 {
    std::process::id()
}

/// Only Windows has such processes.
pub fn is_elevated() -> bool {
    false
}

/// The effective user.
pub(crate) fn user() -> u32 {
    geteuid().as_raw()
}

/// A driver that writes a file past this size ends the process.
pub(crate) fn file_size_limit() -> u64 {
    getrlimit(Resource::Fsize).current.unwrap_or(u64::MAX)
}

/// Whether `ulimit` bounds the memory, the file sizes or the processor time of what this process starts.
pub(crate) fn has_limits_below(memory: u64) -> bool {
    let limit = |resource| getrlimit(resource).current;
    [Resource::As, Resource::Fsize, Resource::Cpu].into_iter().any(|resource| limit(resource).is_some())
        || limit(Resource::Data).is_some_and(|most| most < memory)
}

pub(crate) fn is_running(id: u32) -> bool {
    Pid::from_raw(id as i32).is_some_and(|pid| test_kill_process(pid).is_ok())
}
