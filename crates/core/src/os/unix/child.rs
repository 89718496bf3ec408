//! A compiler's process, which a worker supervises. The application never has such a child.

use std::fs::{self, File};
use std::io;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{self, ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getpid, kill_process_group, waitid};

use super::channel::Channel;
use crate::os::command::CommandLine;

/// Dropping it ends the child, with all that it started.
pub struct Child(Option<process::Child>);

impl Child {
    /// The other end of the channel is its standard input, and `errors` its standard error.
    pub fn start(
        command: &CommandLine,
        timeout: Duration,
        errors: Option<File>,
    ) -> io::Result<(Child, Channel)> {
        let ((channel, theirs), errors) =
            (Channel::pair(timeout)?, errors.map_or_else(Stdio::null, Stdio::from));
        // In a group of its own, so that one signal ends its linker too.
        let process = command.to_std().stdin(theirs).stderr(errors).process_group(0).spawn()?;
        Ok((Child(Some(process)), channel))
    }

    pub fn is_running(&self) -> bool {
        let how = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        let is_running = |process| matches!(waitid(WaitId::Pid(Pid::from_child(process)), how), Ok(None));
        self.0.as_ref().is_some_and(is_running)
    }

    /// How long it has been ready to run without getting a processor. Only Linux tells.
    pub fn time_kept_waiting(&self) -> Duration {
        let read = |process: &process::Child| {
            let line = fs::read_to_string(format!("/proc/{}/schedstat", process.id())).ok()?;
            line.split(' ').nth(1)?.parse().ok()
        };
        Duration::from_nanos(self.0.as_ref().and_then(read).unwrap_or(0))
    }

    pub fn end(&mut self) -> Option<ExitStatus> {
        let mut process = self.0.take()?;
        let _ = kill_process_group(Pid::from_child(&process), Signal::KILL);
        process.wait().ok()
    }
}

impl Drop for Child {
    fn drop(&mut self) {
        self.end();
    }
}

/// Whether another process or a limit ended it, rather than a fault of its own.
pub fn was_killed(status: ExitStatus) -> bool {
    matches!(status.signal(), Some(libc::SIGKILL | libc::SIGTERM | libc::SIGXCPU | libc::SIGXFSZ))
}

/// Ends this process, and its group if it leads one. A compiler may be running, so no destructor does.
pub fn end_own_group() -> ! {
    let _ = kill_process_group(getpid(), Signal::KILL);
    // SAFETY: it takes a plain number.
    unsafe { libc::_exit(1) }
}
