//! Ctrl-C and the other console events. Only the `oclshim` command handles them.

use std::ffi::c_int;
use std::io;
use std::os::windows::io::AsHandle;
use std::process::{self, Command, ExitStatus};
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use windows_sys::Win32::Foundation::STATUS_CONTROL_C_EXIT;
use windows_sys::Win32::System::Console::{CTRL_BREAK_EVENT, CTRL_C_EVENT, SetConsoleCtrlHandler};
use windows_sys::Win32::System::JobObjects::JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK;
use windows_sys::core::BOOL;

use super::spawn::JobObject;

static CAUGHT: AtomicBool = AtomicBool::new(false);

/// There is nothing to note here.
#[macro_export]
#[doc(hidden)]
macro_rules! note_signals_before_main {
    () => {};
}

fn is_a_key(event: u32) -> bool {
    [CTRL_C_EVENT, CTRL_BREAK_EVENT].contains(&event)
}

/// Notes the first request to stop, for [`interruption`]. A second one ends the process.
pub fn catch_interruptions() {
    extern "system" fn note(event: u32) -> BOOL {
        (is_a_key(event) && !CAUGHT.swap(true, Relaxed)).into()
    }
    // SAFETY: the handler only stores to an atomic.
    unsafe { SetConsoleCtrlHandler(Some(note), 1) };
}

/// The status with which the process would have ended.
pub fn interruption() -> Option<c_int> {
    CAUGHT.load(Relaxed).then_some(STATUS_CONTROL_C_EXIT)
}

/// Ends this process as the interruption would have, which is how a shell knows to stop a script.
pub fn die_of(status: c_int) -> ! {
    process::exit(status)
}

/// With the status that a Unix shell reports, since Windows has none of its own.
pub fn die_of_broken_pipe() -> ! {
    die_of(141)
}

/// If that process crashed, or ended with any other status beyond a byte, ends this one with it.
pub fn die_like(status: ExitStatus) {
    status.code().filter(|code| u8::try_from(*code).is_err()).inspect(|code| die_of(*code));
}

/// No write raises a signal here.
pub(crate) fn without_write_signals<T>(write: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    write()
}

/// Runs `command` to its end. The console sends it Ctrl-C itself, and it is ended if this process is.
pub fn run_in_our_place(command: &mut Command) -> io::Result<ExitStatus> {
    extern "system" fn leave_to_the_command(event: u32) -> BOOL {
        is_a_key(event).into()
    }
    // SAFETY: the handler does nothing.
    unsafe { SetConsoleCtrlHandler(Some(leave_to_the_command), 1) };
    // What the command starts may outlive it, as it would without us.
    let job = JobObject::new(JOB_OBJECT_LIMIT_SILENT_BREAKAWAY_OK, None)?;
    let mut child = command.spawn()?;
    // It fails for a command that has ended already.
    let _ = job.add(child.as_handle());
    child.wait()
}
