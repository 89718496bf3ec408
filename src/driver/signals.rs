//! Signals, for the `oclshim` command alone. The library never touches them.

use std::ffi::c_int;
use std::os::unix::process::CommandExt;
use std::process::{Command, ExitStatus};
use std::sync::atomic::{AtomicI32, AtomicUsize, Ordering::Relaxed};
use std::{io, mem, ptr};

use libc::*;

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
        #[unsafe(link_section = ".init_array")]
        static BEFORE_MAIN: extern "C" fn() = $crate::driver::signals::note_on_broken_pipe;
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
        // Our core file would replace the one that is wanted.
        setrlimit(RLIMIT_CORE, &rlimit { rlim_cur: 0, rlim_max: 0 });
        libc::signal(signal, SIG_DFL);
        let mut only: sigset_t = mem::zeroed();
        sigaddset(&mut only, signal);
        sigprocmask(SIG_UNBLOCK, &only, ptr::null_mut());
        raise(signal);
        _exit(128 + signal)
    }
}

/// Runs `command` to its end, and hands it every signal that was sent to this process alone.
/// The process must have one thread, and is left with its signals blocked.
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
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            signal(SIGCHLD, on_child);
            signal(SIGPIPE, ON_BROKEN_PIPE.load(Relaxed));
            sigprocmask(SIG_SETMASK, &before, ptr::null_mut());
            Ok(())
        });
        let mut child = command.spawn()?;
        loop {
            if let Some(status) = child.try_wait()? {
                return Ok(status);
            }
            let mut sent: siginfo_t = mem::zeroed();
            let signal = sigwaitinfo(&relayed, &mut sent);
            // The terminal signals the whole job, and the child's own signals are not for itself.
            let from_terminal = sent.si_code == SI_KERNEL
                && [SIGINT, SIGQUIT, SIGWINCH, SIGTSTP, SIGTTIN, SIGTTOU].contains(&signal);
            if signal == SIGCHLD {
                // A shell must see the job stop. But whoever sent SIGSTOP will continue only the child.
                if sent.si_code == CLD_STOPPED && sent.si_status() != SIGSTOP {
                    raise(SIGSTOP);
                }
            } else if signal > 0 && !from_terminal && sent.si_pid() != child.id() as pid_t {
                kill(child.id() as pid_t, signal);
            }
        }
    }
}
