//! A child process that is spoken to over a pipe, from both ends.

use std::ffi::OsString;
use std::fs::File;
use std::io;
use std::os::windows::fs::FileExt;
use std::os::windows::io::{AsHandle, AsRawHandle, OwnedHandle};
use std::os::windows::process::ExitStatusExt;
use std::path::Path;
use std::process::ExitStatus;
use std::time::Duration;

use windows_sys::Win32::Foundation::WAIT_TIMEOUT;
use windows_sys::Win32::System::JobObjects::JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION;
use windows_sys::Win32::System::Threading::{
    GetCurrentProcess, GetExitCodeProcess, INFINITE, TerminateProcess, WaitForSingleObject,
};

pub use super::channel::Channel;
use super::check;
use super::spawn::{Job, spawn};

/// A process to start. It inherits the working directory, and the variables that are not named here.
pub struct Launch<'a> {
    pub program: &'a Path,
    pub arguments: Vec<OsString>,
    /// `None` unsets one.
    pub variables: Vec<(&'static str, Option<OsString>)>,
}

pub(super) fn nowhere() -> io::Result<OwnedHandle> {
    Ok(File::options().read(true).write(true).open(r"\\.\NUL")?.into())
}

/// Dropping it ends the child, with all that it started.
pub struct Child {
    /// Until it has been ended.
    process: Option<(OwnedHandle, Job)>,
    pub channel: Channel,
    /// Its standard error.
    printed: Option<File>,
}

impl Child {
    /// The times are those after which a read or a write of the channel gives up.
    pub fn start(launch: &Launch, read_time: Duration, write_time: Duration) -> io::Result<Child> {
        let (channel, theirs) = Channel::pair(read_time, write_time)?;
        let printed = tempfile::tempfile().ok();
        let errors = printed.as_ref().map_or_else(nowhere, |file| file.as_handle().try_clone_to_owned())?;
        // A compiler that crashes must end, and not wait behind a dialog.
        let job = Job::new(JOB_OBJECT_LIMIT_DIE_ON_UNHANDLED_EXCEPTION, None)?;
        let process = spawn(launch, [theirs, nowhere()?, errors], 0, Some(&job))?;
        Ok(Child { process: Some((process, job)), channel, printed })
    }

    pub fn is_running(&self) -> bool {
        // SAFETY: the handle is open.
        let wait = |process: &OwnedHandle| unsafe { WaitForSingleObject(process.as_raw_handle(), 0) };
        self.process.as_ref().is_some_and(|(process, _)| wait(process) == WAIT_TIMEOUT)
    }

    /// Windows does not tell whether a process is waiting for a processor.
    pub fn activity(&self) -> Option<(bool, Duration)> {
        None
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

    /// The last line on its standard error.
    pub fn last_line(&self) -> Option<Vec<u8>> {
        let (file, mut tail) = (self.printed.as_ref()?, [0; 1024]);
        let size = file.seek_read(&mut tail, file.metadata().ok()?.len().saturating_sub(1024)).ok()?;
        tail[..size].rsplit(|byte| b"\r\n".contains(byte)).find(|line| !line.is_empty()).map(Vec::from)
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.end();
    }
}

/// Whoever ends a process chooses its status, which so tells nothing.
pub fn was_killed(_: ExitStatus) -> bool {
    false
}

/// The child's end of the channel.
pub fn channel_to_parent() -> io::Result<Channel> {
    Ok(io::stdin().as_handle().try_clone_to_owned()?.into())
}

/// Ends this process; its job ends what it started. A compiler may be running, so no destructor does.
pub fn end_own_group() -> ! {
    // SAFETY: it takes plain numbers.
    unsafe { TerminateProcess(GetCurrentProcess(), 1) };
    std::process::abort()
}
