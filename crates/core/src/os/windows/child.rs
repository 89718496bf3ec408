//! A compiler's process, which a worker supervises.

use std::fs::File;
use std::io;
use std::os::windows::io::{AsRawHandle, OwnedHandle};
use std::os::windows::process::ExitStatusExt;
use std::process::ExitStatus;
use std::time::Duration;

use windows_sys::Win32::Foundation::WAIT_TIMEOUT;
use windows_sys::Win32::System::JobObjects::JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetExitCodeProcess, INFINITE, TerminateProcess, WaitForSingleObject,
};

use super::channel::Channel;
use super::check;
use super::spawn::{JobObject, nowhere, spawn};
use crate::os::command::CommandLine;

/// Dropping it ends the child, with all that it started.
pub struct Child {
    /// Until it has been ended.
    process: Option<(OwnedHandle, JobObject)>,
}

impl Child {
    /// The other end of the channel is its standard input, and `errors` its standard error.
    pub fn start(
        command: &CommandLine,
        timeout: Duration,
        errors: Option<File>,
    ) -> io::Result<(Child, Channel)> {
        let ((channel, theirs), errors) =
            (Channel::pair(timeout)?, errors.map_or_else(nowhere, |file| Ok(file.into()))?);
        // A compiler that crashes must end, and not wait behind a dialog.
        let job = JobObject::new(JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION, None)?;
        let process = spawn(command, [theirs, nowhere()?, errors], Some(&job))?;
        Ok((Child { process: Some((process, job)) }, channel))
    }

    pub fn is_running(&self) -> bool {
        // SAFETY: the handle is open.
        let wait = |process: &OwnedHandle| unsafe { WaitForSingleObject(process.as_raw_handle(), 0) };
        self.process.as_ref().is_some_and(|(process, _)| wait(process) == WAIT_TIMEOUT)
    }

    /// Windows does not tell whether a process is waiting for a processor.
    pub fn time_kept_waiting(&self) -> Duration {
        Duration::ZERO
    }

    pub fn end(&mut self) -> Option<ExitStatus> {
        let ((process, _job), mut status) = (self.process.take()?, 0);
        let process = process.as_raw_handle();
        // SAFETY: the handle is open. A process that has ended already keeps its status.
        unsafe {
            TerminateProcess(process, 1);
            WaitForSingleObject(process, INFINITE);
            check(GetExitCodeProcess(process, &mut status)).ok()?;
        }
        Some(ExitStatus::from_raw(status))
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.end();
    }
}

/// Whoever ends a process chooses its status, so the status does not show that.
pub fn was_killed(_: ExitStatus) -> bool {
    false
}

/// Ends this process; its job ends what it started. A compiler may be running, so no destructor does.
pub fn end_own_group() -> ! {
    // SAFETY: it takes plain numbers.
    unsafe { TerminateProcess(GetCurrentProcess(), 1) };
    std::process::abort()
}
