//! A child process that is spoken to over a socket, from both ends.

use std::ffi::OsString;
use std::fs::{self, File};
use std::io;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::fs::FileExt;
pub use std::os::unix::net::UnixStream as Channel;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::path::Path;
use std::process::{self, Command, ExitStatus, Stdio};
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, getpid, kill_process_group, waitid};

use super::particular;

/// A process to start. It inherits the working directory, and the variables that are not named here.
pub struct Launch<'a> {
    pub program: &'a Path,
    pub arguments: Vec<OsString>,
    /// `None` unsets one.
    pub variables: Vec<(&'static str, Option<OsString>)>,
}

impl Launch<'_> {
    pub(super) fn command(&self) -> Command {
        let mut command = Command::new(self.program);
        command.args(&self.arguments).stdout(Stdio::null()).stderr(Stdio::null());
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}

/// Our end, which gives up after these times, and the other.
pub(super) fn channel_pair(read_time: Duration, write_time: Duration) -> io::Result<(Channel, OwnedFd)> {
    let (channel, theirs) = Channel::pair()?;
    particular::never_signal_broken_pipe(&channel)?;
    channel.set_read_timeout(Some(read_time))?;
    channel.set_write_timeout(Some(write_time))?;
    Ok((channel, theirs.into()))
}

/// Dropping it ends the child, with all that it started.
pub struct Child {
    /// Until it has been ended.
    process: Option<process::Child>,
    pub channel: Channel,
    /// Its standard error.
    printed: Option<File>,
}

impl Child {
    /// The times are those after which a read or a write of the channel gives up.
    pub fn start(launch: &Launch, read_time: Duration, write_time: Duration) -> io::Result<Child> {
        let (channel, theirs) = channel_pair(read_time, write_time)?;
        let printed = tempfile::tempfile().ok();
        let errors = printed.as_ref().map(File::try_clone).transpose()?.map_or_else(Stdio::null, Stdio::from);
        // Its own group: a terminal's Ctrl-C is the host's to act on, and one kill ends its linker too.
        let process = launch.command().stdin(theirs).stderr(errors).process_group(0).spawn()?;
        Ok(Child { process: Some(process), channel, printed })
    }

    /// `None` if someone has reaped it. It is left to be reaped.
    fn has_ended(process: &process::Child) -> Option<bool> {
        let how = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        Some(waitid(WaitId::Pid(Pid::from_child(process)), how).ok()?.is_some())
    }

    pub fn is_running(&self) -> bool {
        self.process.as_ref().and_then(Child::has_ended) == Some(false)
    }

    /// Whether it is running or ready to, and the processor time that it has had. Only Linux tells.
    pub fn activity(&self) -> Option<(bool, Duration)> {
        const CLOCK_TICK: Duration = Duration::from_millis(10);
        let line = fs::read_to_string(format!("/proc/{}/stat", self.process.as_ref()?.id())).ok()?;
        let mut fields = line.rsplit_once(") ")?.1.split(' ');
        let is_ready = fields.next()? == "R";
        let ticks = fields.skip(10).take(2).map(|ticks| ticks.parse::<u32>().ok()).sum::<Option<u32>>()?;
        Some((is_ready, CLOCK_TICK * ticks))
    }

    /// A host that reaps every child, or ignores SIGCHLD, leaves no status to give.
    pub fn end(&mut self) -> Option<ExitStatus> {
        let mut process = self.process.take()?;
        // Once it has been reaped, its number may be another's.
        Child::has_ended(&process)?;
        let _ = kill_process_group(Pid::from_child(&process), Signal::KILL);
        process.wait().ok()
    }

    /// The last line on its standard error.
    pub fn last_line(&self) -> Option<Vec<u8>> {
        let (file, mut tail) = (self.printed.as_ref()?, [0; 1024]);
        let size = file.read_at(&mut tail, file.metadata().ok()?.len().saturating_sub(1024)).ok()?;
        tail[..size].rsplit(|byte| *byte == b'\n').find(|line| !line.is_empty()).map(Vec::from)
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

/// The child's end of the channel.
pub fn channel_to_parent() -> io::Result<Channel> {
    Ok(io::stdin().as_fd().try_clone_to_owned()?.into())
}

/// Ends this process, and its group if it leads one. A compiler may be running, so no destructor does.
pub fn end_own_group() -> ! {
    let _ = kill_process_group(getpid(), Signal::KILL);
    // SAFETY: it takes a plain number.
    unsafe { libc::_exit(1) }
}
