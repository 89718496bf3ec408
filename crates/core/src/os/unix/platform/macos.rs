//! macOS. It is compiled, and has never been run.

use std::collections::BTreeSet;
use std::ffi::CStr;
use std::fs::File;
use std::os::fd::{AsFd, AsRawFd};
use std::path::PathBuf;
use std::sync::atomic::AtomicU8;
use std::{io, mem, ptr};

use etcetera::BaseStrategy;

use crate::os::fingerprint::fingerprint;
use crate::os::unix::relayed::{FROM_TERMINALS, Signal};

pub const LOADERS: &[&str] = &["/System/Library/Frameworks/OpenCL.framework/OpenCL"];
pub const LOADER_REMEDY: &str =
    "this macOS has none, so install one and a driver, and name it in OCLSHIM_LOADER";

/// No driver that is found by its library's name is made for macOS.
pub fn loaded_files(_: &str) -> Vec<PathBuf> {
    Vec::new()
}

/// The library that holds this address.
pub fn library_at(address: usize) -> Option<PathBuf> {
    // SAFETY: dladdr fills the struct, whose name is a C string for as long as the file is loaded.
    unsafe {
        let mut found: libc::Dl_info = mem::zeroed();
        let is_found =
            libc::dladdr(ptr::without_provenance(address), &mut found) != 0 && !found.dli_fname.is_null();
        is_found.then(|| CStr::from_ptr(found.dli_fname).to_string_lossy().into_owned().into())
    }
}

/// Apple's compilers come with the system and are no files of their own, so the system's build stands for them.
/// Under Rosetta a process has another architecture, and so other compilers.
pub fn build_ids(files: &[PathBuf], _opened: &[&str], _linked: &str) -> BTreeSet<Vec<u8>> {
    let mut build = vec![0u8; 64];
    let (name, mut size) = (c"kern.osversion", build.len());
    // SAFETY: the buffer has that size, and nothing is set.
    unsafe { libc::sysctlbyname(name.as_ptr(), build.as_mut_ptr().cast(), &mut size, ptr::null_mut(), 0) };
    files.iter().filter_map(|file| fingerprint(file)).chain([build, std::env::consts::ARCH.into()]).collect()
}

/// Where the environment's first strings are is not known here.
#[inline]
pub fn initial_variables() -> std::ops::Range<usize> {
    0..0
}

/// A library cannot link to `environ` here.
#[inline]
pub fn variables() -> *const *const libc::c_char {
    // SAFETY: it gives the address of the process's `environ`.
    unsafe { *libc::_NSGetEnviron() }.cast_const().cast()
}

/// `~/Library/Caches`. In a sandbox, the home is the app's container.
pub fn user_cache_dir() -> Option<PathBuf> {
    Some(etcetera::base_strategy::Apple::new().ok()?.cache_dir())
}

/// Whether the process has more rights than whoever set its environment.
pub fn is_privileged() -> bool {
    // SAFETY: it takes no arguments, and cannot fail.
    unsafe { libc::issetugid() != 0 }
}

pub fn is_main_thread() -> bool {
    // SAFETY: it takes no arguments, and cannot fail.
    unsafe { libc::pthread_main_np() != 0 }
}

/// There is no such page, so the process's number is compared instead.
pub fn page_wiped_by_fork() -> *mut AtomicU8 {
    ptr::null_mut()
}

/// A mapping is not known to keep a lock here, so a forked child shares each one that is held.
pub enum Unshared {}

impl Unshared {
    pub fn new(_: &File) -> Option<Unshared> {
        None
    }
}

/// Here the signal goes to any thread of the process, so it does not help that the writer blocks it.
pub fn never_signal_broken_pipe(file: impl AsFd) -> io::Result<()> {
    const F_SETNOSIGPIPE: libc::c_int = 73;
    // SAFETY: an open descriptor, and plain numbers.
    let result = unsafe { libc::fcntl(file.as_fd().as_raw_fd(), F_SETNOSIGPIPE, 1) };
    if result == -1 { Err(io::Error::last_os_error()) } else { Ok(()) }
}

/// There is no such call, so the command of an `oclshim run` that got SIGKILL runs on.
pub fn die_with_parent() {}

/// Waits for one of the signals that are `blocked`. The system does not say who sent it.
pub(in crate::os::unix) fn next_signal(blocked: &libc::sigset_t, child: libc::pid_t) -> Option<Signal> {
    extern "C" fn nothing(_: libc::c_int) {}
    // SAFETY: the calls fill in the number and the record, and the handler does nothing.
    unsafe {
        // With no handler, SIGCHLD is dropped even while it is blocked. One may have been, so look again first.
        if libc::signal(libc::SIGCHLD, nothing as *const () as libc::sighandler_t) == libc::SIG_DFL {
            return None;
        }
        let (mut signal, mut change): (_, libc::siginfo_t) = (0, mem::zeroed());
        libc::sigwait(blocked, &mut signal);
        if signal == libc::SIGCHLD {
            libc::waitid(libc::P_PID, child as libc::id_t, &mut change, libc::WSTOPPED | libc::WNOHANG);
            return (change.si_code == libc::CLD_STOPPED).then_some(Signal::ChildStopped(change.si_status));
        }
        let is_in_foreground = (0..=2).any(|file| libc::tcgetpgrp(file) == libc::getpgrp());
        let from_terminal = is_in_foreground && FROM_TERMINALS.contains(&signal);
        (signal > 0 && !from_terminal).then_some(Signal::ForUsAlone(signal))
    }
}

/// The background state throttles the processor, the disk and the network.
pub fn lower_priority(_niceness: i32) {
    // SAFETY: plain numbers.
    unsafe { libc::setpriority(libc::PRIO_DARWIN_PROCESS, 0, libc::PRIO_DARWIN_BG) };
}
