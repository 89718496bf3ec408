//! What oclshim needs to know about its process. None of it installs a hook.

use std::sync::Once;

use windows_sys::Win32::System::Threading::GetCurrentThreadId;

use super::{access, library};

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
