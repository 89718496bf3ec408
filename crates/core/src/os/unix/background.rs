//! A process that nobody waits for: how it is started, and how it keeps out of the way.

use std::fs::{self, File};
use std::os::fd::RawFd;
use std::{io, mem, ptr};

use rustix::process::{Resource, Rlimit, getrlimit, setpriority_process, setrlimit};

use super::child::Launch;
use super::particular;

/// Starts a process in a session of its own, with `held` open until it ends. It is no child of this
/// one: a short-lived process in between starts it, and is reaped here.
pub fn start(launch: &Launch, held: File) -> io::Result<()> {
    let mut command = launch.command();
    command.stdin(held);
    // SAFETY: the sets are initialised before use.
    unsafe {
        // No handler of the host's may run in the process in between.
        let (mut all, mut before): (libc::sigset_t, libc::sigset_t) = (mem::zeroed(), mem::zeroed());
        libc::sigfillset(&mut all);
        libc::pthread_sigmask(libc::SIG_SETMASK, &all, &mut before);
        let started = particular::start_through_another(&mut command);
        libc::pthread_sigmask(libc::SIG_SETMASK, &before, ptr::null_mut());
        started
    }
}

/// For the process that [`start`] started, first of all. What it starts in turn inherits all this.
pub fn step_back(most_memory: u64) {
    detach(most_memory);
    let _ = setpriority_process(None, 19);
    particular::yield_to_all();
}

/// As [`step_back`], for one that the host waits for. It lets go of the host's files, and keeps its priority.
pub(crate) fn detach(most_memory: u64) {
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
    let lower = |resource, most: u64| {
        let limit = getrlimit(resource);
        let _ = setrlimit(
            resource,
            Rlimit { current: Some(limit.current.map_or(most, |now| now.min(most))), ..limit },
        );
    };
    // A core file would hold its secrets.
    lower(Resource::Core, 0);
    lower(Resource::Data, most_memory);
}
