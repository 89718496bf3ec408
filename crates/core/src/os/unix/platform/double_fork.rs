//! Starts a process that is no child of this one, by POSIX alone.

use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::process::CommandExt;

use rustix::process::setsid;

use crate::os::command::CommandLine;

pub fn start_unseen(command: &CommandLine, input: OwnedFd) -> io::Result<()> {
    let mut command = command.to_std();
    // SAFETY: the child makes only async-signal-safe calls before exec.
    unsafe {
        command.stdin(input).pre_exec(|| match (setsid(), libc::fork()) {
            (_, -1) => Err(io::Error::last_os_error()),
            (_, 0) => Ok(()),
            _ => libc::_exit(0),
        })
    };
    // The application may reap it first.
    command.spawn().map(|mut in_between| _ = in_between.wait())
}

/// This system has no limits that its processes share, or does not tell of them.
pub fn scarce_resource() -> Option<&'static str> {
    None
}

pub fn exit_ends_workers() -> bool {
    false
}

pub fn parent_exit_ends_workers() -> bool {
    false
}

pub fn stub_with_symbol(_: &str) -> Option<Vec<u8>> {
    None
}
