//! Starts a process that is no child of this one, by POSIX alone.

use std::io;
use std::os::unix::process::CommandExt;
use std::process::Command;

use rustix::process::setsid;

pub fn start_through_another(command: &mut Command) -> io::Result<()> {
    // SAFETY: the child makes only async-signal-safe calls before exec.
    unsafe {
        command.pre_exec(|| match (setsid(), libc::fork()) {
            (_, -1) => Err(io::Error::last_os_error()),
            (_, 0) => Ok(()),
            _ => libc::_exit(0),
        })
    };
    // The host may reap it first.
    command.spawn().map(|mut in_between| _ = in_between.wait())
}
