//! Signals. Only the `oclshim` command handles any; the library just avoids raising them.

use std::ffi::c_int;
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Command, ExitStatus};
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicI32, AtomicUsize};
use std::{io, mem, ptr};

use libc::*;

use super::platform;
use super::relayed::Signal;

static CAUGHT: AtomicI32 = AtomicI32::new(0);

static ON_BROKEN_PIPE: AtomicUsize = AtomicUsize::new(SIG_DFL);

/// Makes the executable note how it was told to treat SIGPIPE, before Rust's runtime changes that.
/// It is a macro so that the library has no initialiser.
#[macro_export]
#[doc(hidden)]
macro_rules! note_signals_before_main {
    () => {
        #[used]
        // SAFETY: the function needs nothing that the runtime sets up.
        #[cfg_attr(target_vendor = "apple", unsafe(link_section = "__DATA,__mod_init_func"))]
        #[cfg_attr(not(target_vendor = "apple"), unsafe(link_section = ".init_array"))]
        static BEFORE_MAIN: extern "C" fn() = $crate::os::signals::note_on_broken_pipe;
    };
}

pub extern "C" fn note_on_broken_pipe() {
    // SAFETY: plain numbers; Rust's runtime is about to ignore the signal anyway.
    ON_BROKEN_PIPE.store(unsafe { signal(SIGPIPE, SIG_IGN) }, Relaxed);
}

/// Notes the first request to stop, for [`interruption`]. A second one ends the process.
pub fn catch_interruptions() {
    extern "C" fn note(signal: c_int) {
        CAUGHT.store(signal, Relaxed);
    }
    for signal in [SIGINT, SIGTERM, SIGHUP] {
        // SAFETY: a zeroed action is valid, and the handler only stores to an atomic.
        unsafe {
            let mut action: sigaction = mem::zeroed();
            // One that is ignored, as under nohup, stays so.
            if sigaction(signal, ptr::null(), &mut action) == 0 && action.sa_sigaction != SIG_IGN {
                action.sa_sigaction = note as *const () as sighandler_t;
                action.sa_flags = SA_RESETHAND | SA_RESTART;
                sigaction(signal, &action, ptr::null_mut());
            }
        }
    }
}

pub fn interruption() -> Option<c_int> {
    Some(CAUGHT.load(Relaxed)).filter(|signal| *signal != 0)
}

/// Ends this process as `signal` would have, which is how a shell knows to stop a script.
pub fn die_of(signal: c_int) -> ! {
    // SAFETY: plain numbers, and a set that is initialised before use.
    unsafe {
        // Our own core dump would overwrite the command's.
        setrlimit(RLIMIT_CORE, &rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::signal(signal, SIG_DFL);
        let mut only: sigset_t = mem::zeroed();
        sigaddset(&mut only, signal);
        sigprocmask(SIG_UNBLOCK, &only, ptr::null_mut());
        raise(signal);
        _exit(128 + signal)
    }
}

/// Ends this process as one does that writes to a pipe with no reader.
pub fn die_of_broken_pipe() -> ! {
    die_of(SIGPIPE)
}

/// If a signal ended that process, ends this one with it.
pub fn die_like(status: ExitStatus) {
    status.signal().inspect(|signal| die_of(*signal));
}

/// Makes a write to a closed pipe, or past the limit on a file's size, an error and nothing more.
pub(crate) fn without_write_signals<T>(write: impl FnOnce() -> io::Result<T>) -> io::Result<T> {
    let set_of = |signals: &[c_int]| {
        // SAFETY: a zeroed set is empty.
        let mut set: sigset_t = unsafe { mem::zeroed() };
        // SAFETY: valid signals are added to it.
        signals.iter().for_each(|signal| _ = unsafe { sigaddset(&mut set, *signal) });
        set
    };
    let (mut before, mut pending) = (set_of(&[]), set_of(&[]));
    // SAFETY: both sets are initialised.
    unsafe { pthread_sigmask(SIG_BLOCK, &set_of(&[SIGPIPE, SIGXFSZ]), &mut before) };
    let result = write();
    let raised = match result.as_ref().map_err(io::Error::raw_os_error) {
        Err(Some(EPIPE)) => Some(SIGPIPE),
        Err(Some(EFBIG)) => Some(SIGXFSZ),
        _ => None,
    };
    // SAFETY: the sets are initialised, and sigwait returns at once for a signal that is pending.
    unsafe {
        if let Some(signal) = raised
            && sigpending(&mut pending) == 0
            && sigismember(&pending, signal) == 1
        {
            sigwait(&set_of(&[signal]), &mut 0);
        }
        pthread_sigmask(SIG_SETMASK, &before, ptr::null_mut());
    }
    result
}

/// Runs `command` to its end, hands it every signal that was sent to this process alone, and reaps orphans
/// as an init does. The process must have one thread. A request to stop is noted for [`interruption`].
pub fn run_in_our_place(command: &mut Command) -> io::Result<ExitStatus> {
    // SAFETY: the sets and the record are initialised before use, and the child
    // makes only async-signal-safe calls before exec.
    unsafe {
        let (mut relayed, mut before): (sigset_t, sigset_t) = (mem::zeroed(), mem::zeroed());
        sigfillset(&mut relayed);
        sigprocmask(SIG_BLOCK, &relayed, &mut before);
        let on_child = signal(SIGCHLD, SIG_DFL);
        command.pre_exec(move || {
            // SIGKILL cannot be relayed.
            platform::die_with_parent();
            signal(SIGCHLD, on_child);
            signal(SIGPIPE, ON_BROKEN_PIPE.load(Relaxed));
            sigprocmask(SIG_SETMASK, &before, ptr::null_mut());
            Ok(())
        });
        let child = command.spawn()?.id() as pid_t;
        loop {
            let mut status = 0;
            match waitpid(-1, &mut status, WNOHANG) {
                -1 => return Err(io::Error::last_os_error()),
                0 => {}
                ended if ended == child => {
                    catch_interruptions();
                    [SIGINT, SIGTERM, SIGHUP]
                        .into_iter()
                        .for_each(|signal| _ = sigdelset(&mut relayed, signal));
                    sigprocmask(SIG_SETMASK, &relayed, ptr::null_mut());
                    return Ok(ExitStatus::from_raw(status));
                }
                _orphan => continue,
            }
            match platform::next_signal(&relayed, child) {
                // A shell must see the job stop. But whoever sent SIGSTOP will continue only the child.
                Some(Signal::ChildStopped(by)) if by != SIGSTOP => _ = raise(SIGSTOP),
                Some(Signal::ForUsAlone(signal)) => {
                    if [SIGINT, SIGTERM].contains(&signal) {
                        CAUGHT.store(signal, Relaxed);
                    }
                    kill(child, signal);
                }
                _ => {}
            }
        }
    }
}
