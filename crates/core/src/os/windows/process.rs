//! What oclshim needs to know about its process. None of it installs a hook.

use std::os::windows::io::AsRawHandle;
use std::sync::Once;

use windows_sys::Win32::Foundation::WAIT_TIMEOUT;
use windows_sys::Win32::System::Threading::{
    GetCurrentThreadId, OpenProcess, PROCESS_SYNCHRONIZE, WaitForSingleObject,
};

pub use super::access::is_elevated;
use super::{access, library, own};

/// From here on a driver may hold our callbacks, and the caller our handles.
#[inline]
pub fn note_opencl_started() {
    static NOTED: Once = Once::new();
    NOTED.call_once(library::stay_loaded);
}

/// Windows has no fork.
#[inline]
pub fn is_forked_child() -> bool {
    false
}

/// The system knows without being asked to watch.
pub fn watch_for_exit() {}

/// Whether the process is unloading its libraries as it ends. The loader's lock is then held,
/// and a driver's threads are gone. An executable's own exit handlers run earlier.
pub fn is_exiting() -> bool {
    #[link(name = "ntdll")]
    unsafe extern "system" {
        safe fn RtlDllShutdownInProgress() -> u8;
    }
    RtlDllShutdownInProgress() != 0
}

/// Unlike the standard library's, it can be had while thread-locals are being destroyed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub struct ThreadId(u32);

impl ThreadId {
    pub fn current() -> ThreadId {
        // SAFETY: it takes no arguments and cannot fail.
        ThreadId(unsafe { GetCurrentThreadId() })
    }
}

/// Nothing here is like a set-user-ID program: an elevated one does not inherit its starter's variables.
pub fn is_privileged() -> bool {
    false
}

pub(crate) fn id() -> u32 {
    std::process::id()
}

/// As the owner of a file is numbered.
pub(crate) fn user() -> u32 {
    access::THIS_USER
}

/// Windows has none.
pub(crate) fn file_size_limit() -> u64 {
    u64::MAX
}

pub(crate) fn has_limits_below(_memory: u64) -> bool {
    false
}

/// A job's limit on memory is for each process, so a worker takes nothing from the application.
pub(crate) fn scarce_resource() -> Option<&'static str> {
    None
}

pub fn exit_ends_workers() -> bool {
    false
}

pub fn parent_exit_ends_workers() -> bool {
    false
}

pub(crate) fn is_running(id: u32) -> bool {
    // SAFETY: the first call makes a handle, which the second only looks at.
    unsafe {
        own(OpenProcess(PROCESS_SYNCHRONIZE, 0, id))
            .is_ok_and(|process| WaitForSingleObject(process.as_raw_handle(), 0) == WAIT_TIMEOUT)
    }
}
