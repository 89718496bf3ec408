//! Starts a process that never shows in the application's `wait`.
//!
//! A process in between starts the program. It shares our memory and ends without a signal, so the application
//! runs no fork handler, gets no SIGCHLD, and `wait` passes it over. It must not allocate or lock.
//!
//! Usually it ends at once, and init adopts the program. But orphans go to the application if that is PID 1 or
//! a subreaper. The process in between then stays, as the program's parent.

use std::collections::BTreeMap;
use std::ffi::{CString, OsStr, OsString, c_char, c_int, c_void};
use std::fs::File;
use std::os::fd::{AsRawFd, OwnedFd, RawFd};
use std::os::unix::ffi::OsStrExt;
use std::sync::atomic::AtomicI32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;
use std::{io, iter, ptr};

use parking_lot::Mutex;
use rustix::io::Errno;
use rustix::process::{Pid, WaitOptions, getpid, getppid};
use rustix::thread::{Timespec, nanosleep};

use crate::base::sort::inserted;
use crate::os::command::CommandLine;

const STACK_WORDS: usize = 1 << 12;
const NOT_YET: c_int = -1;

/// All that the two new processes use.
struct Start {
    program: *const c_char,
    arguments: *const *const c_char,
    variables: *const *const c_char,
    /// The program's standard input, output and error.
    streams: [RawFd; 3],
    program_stack: *mut c_void,
    /// Set if the process in between stays.
    application: Option<Pid>,
    /// 0 once the program runs, or why it does not.
    error: AtomicI32,
}

/// The processes in between that stayed, each with its stacks.
static STAYING: Mutex<Vec<(c_int, Vec<u128>)>> = Mutex::new(Vec::new());

/// rustix's call passes unset memory, and Valgrind reports that since it does not see the kernel fill it.
fn is_subreaper() -> bool {
    let mut answer: c_int = 0;
    // SAFETY: the kernel writes one int there.
    unsafe { libc::prctl(libc::PR_GET_CHILD_SUBREAPER, &raw mut answer) };
    answer != 0
}

pub fn start_unseen(command: &CommandLine, input: OwnedFd) -> io::Result<()> {
    let adopts_orphans = getpid().is_init() || is_subreaper();
    if adopts_orphans && std::env::var("LD_PRELOAD").is_ok_and(|names| names.contains("vgpreload")) {
        return Err(io::Error::other("this process adopts orphans, and Valgrind cannot hide one from it"));
    }
    let words =
        iter::once(command.program.as_os_str()).chain(command.arguments.iter().map(OsString::as_os_str));
    let (arguments, variables) = (c_strings(words)?, c_strings(variables_of(command))?);
    let [argument_list, variable_list] = [&arguments, &variables]
        .map(|strings| strings.iter().map(|text| text.as_ptr()).chain([ptr::null()]).collect::<Vec<_>>());
    let nowhere = rustix::io::fcntl_dupfd_cloexec(File::options().write(true).open("/dev/null")?, 3)?;
    let mut stacks = vec![0u128; 2 * STACK_WORDS];
    let [program_stack, own_stack] =
        [1, 2].map(|nth| stacks.as_mut_ptr().wrapping_add(nth * STACK_WORDS).cast());
    let start = Start {
        program: argument_list[0],
        arguments: argument_list.as_ptr(),
        variables: variable_list.as_ptr(),
        streams: [input.as_raw_fd(), nowhere.as_raw_fd(), nowhere.as_raw_fd()],
        program_stack,
        application: adopts_orphans.then(getpid),
        error: NOT_YET.into(),
    };
    // SAFETY: the stacks are aligned and outlive their processes, and `start` is not used once it has its error.
    let clone = |flags| match unsafe {
        libc::clone(in_between, own_stack, libc::CLONE_VM | flags, ptr::from_ref(&start).cast_mut().cast())
    } {
        -1 => Err(io::Error::last_os_error()),
        child => Ok(child),
    };
    let error = if adopts_orphans {
        let child = clone(0)?;
        while start.error.load(SeqCst) == NOT_YET && reap(child, libc::WNOHANG).is_none() {
            std::thread::sleep(Duration::from_micros(100));
        }
        let mut staying = STAYING.lock();
        staying.retain(|(earlier, _)| reap(*earlier, libc::WNOHANG).is_none());
        staying.push((child, stacks));
        start.error.load(SeqCst)
    } else {
        // QEMU knows only the usual kind of child.
        let child = clone(libc::CLONE_VFORK).or_else(|_| clone(libc::CLONE_VFORK | libc::SIGCHLD))?;
        reap(child, 0).unwrap_or(0)
    };
    match error {
        0 => Ok(()),
        NOT_YET => Err(io::Error::other("the process that starts it was killed")),
        error => Err(io::Error::from_raw_os_error(error)),
    }
}

fn variables_of(command: &CommandLine) -> impl Iterator<Item = OsString> {
    let inherited = std::env::vars_os().map(|(name, value)| (name, Some(value)));
    let all: BTreeMap<_, _> = inserted(inherited.chain(command.variables.iter().cloned()));
    all.into_iter().filter_map(|(name, value)| Some([name, value?].join(OsStr::new("="))))
}

fn c_strings(texts: impl Iterator<Item = impl AsRef<OsStr>>) -> io::Result<Vec<CString>> {
    texts.map(|text| Ok(CString::new(text.as_ref().as_bytes())?)).collect()
}

/// The exit status of a process in between, or [`NOT_YET`] if it was killed. `None` while it runs.
fn reap(child: c_int, options: c_int) -> Option<c_int> {
    let mut status = 0;
    // SAFETY: it only fills in the status. If the application has reaped the process, that stays 0.
    let reaped = unsafe { libc::waitpid(child, &mut status, libc::__WALL | options) };
    (reaped != 0).then(|| if libc::WIFEXITED(status) { libc::WEXITSTATUS(status) } else { NOT_YET })
}

extern "C" fn in_between(start: *mut c_void) -> c_int {
    // SAFETY: the caller's record, which it keeps until `error` is set. The rest are system calls on plain
    // values and C strings, and they change only this process's own descriptors and folder.
    unsafe {
        let (flags, record) = (libc::CLONE_VM | libc::CLONE_VFORK | libc::SIGCHLD, &*start.cast::<Start>());
        let application = record.application;
        libc::setsid();
        if application.is_some() {
            libc::prctl(libc::PR_SET_CHILD_SUBREAPER, 1);
        }
        let exec = (record, AtomicI32::new(0));
        let child =
            libc::clone(run_program, record.program_stack, flags, ptr::from_ref(&exec).cast_mut().cast());
        let error = if child == -1 { *libc::__errno_location() } else { exec.1.load(SeqCst) };
        let Some(application) = application else { return error };
        if libc::syscall(libc::SYS_close_range, 0, c_int::MAX, 0) != 0 {
            (0..libc::sysconf(libc::_SC_OPEN_MAX).min(1 << 20))
                .for_each(|file| _ = libc::close(file as c_int));
        }
        libc::chdir(c"/".as_ptr());
        record.error.store(error, SeqCst);
        // The thread whose `errno` we share runs again, so only rustix, which has none, is used from here on.
        while getppid() == Some(application) {
            match rustix::process::wait(WaitOptions::NOHANG) {
                Err(Errno::CHILD) => break,
                Ok(Some(_)) => {}
                _ => _ = nanosleep(&Timespec { tv_sec: 0, tv_nsec: 200_000_000 }),
            }
        }
        0
    }
}

extern "C" fn run_program(exec: *mut c_void) -> c_int {
    // SAFETY: the pair that `in_between` made, which is suspended. Its lists are C strings that end with null.
    unsafe {
        let (start, error) = &*exec.cast::<(&Start, AtomicI32)>();
        libc::setsid();
        (0..).zip(start.streams).for_each(|(number, file)| _ = libc::dup2(file, number));
        libc::execve(start.program, start.arguments, start.variables);
        error.store(*libc::__errno_location(), SeqCst);
        127
    }
}
