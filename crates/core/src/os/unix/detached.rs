//! A process that the application never sees: how it is started, and how it keeps out of the way.

use std::os::fd::RawFd;
use std::time::Duration;
use std::{fs, io, mem, ptr};

use rustix::process::{Resource, Rlimit, getpriority_process, getrlimit, setpriority_process, setrlimit};

use super::channel::Channel;
use super::platform;
use crate::os::command::CommandLine;

/// Against a busy process of ordinary priority, this gets a twentieth of a core.
const BACKGROUND_NICENESS: i32 = 13;

/// Starts a process in a session of its own, with the other end of the channel as its standard input.
pub fn start(command: &CommandLine, timeout: Duration) -> io::Result<Channel> {
    let (channel, theirs) = Channel::pair(timeout)?;
    // SAFETY: the sets are initialised before use.
    unsafe {
        // No handler of the application's may run in the process in between.
        let (mut all, mut before): (libc::sigset_t, libc::sigset_t) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let started = platform::start_unseen(command, theirs);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        started.map(|()| channel)
    }
}

/// Lets go of the application's files and signal settings. The process that [`start`] started calls it first.
pub fn let_go_of_application() {
    let names = fs::read_dir("/dev/fd").into_iter().flatten().flatten().map(|file| file.file_name());
    let inherited: Vec<RawFd> =
        names.filter_map(|name| name.to_str()?.parse().ok()).filter(|file| *file > 2).collect();
    // SAFETY: nothing in this process owns a descriptor yet, and the rest takes plain values.
    unsafe {
        inherited.into_iter().for_each(|file| _ = libc::close(file));
        libc::signal(libc::SIGCHLD, libc::SIG_DFL);
        libc::signal(libc::SIGTERM, libc::SIG_DFL);
        libc::pthread_sigmask(libc::SIG_SETMASK, &mem::zeroed(), ptr::null_mut());
    }
    // A core file would hold the environment's secrets.
    lower_limit(Resource::Core, 0);
}

/// What this process starts inherits the limit.
pub fn limit_memory(bytes: u64) {
    lower_limit(Resource::Data, bytes);
}

/// What this process starts inherits the priority.
pub fn lower_priority() {
    let _ = setpriority_process(None, getpriority_process(None).unwrap_or(0).max(BACKGROUND_NICENESS));
    platform::lower_priority(BACKGROUND_NICENESS);
}

fn lower_limit(resource: Resource, most: u64) {
    let limit = getrlimit(resource);
    let _ = setrlimit(
        resource,
        Rlimit { current: Some(limit.current.map_or(most, |now| now.min(most))), ..limit },
    );
}
