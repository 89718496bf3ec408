//! What Linux and Android share.

mod libraries;

use std::fs::File;
use std::os::fd::AsFd;
use std::sync::atomic::AtomicU8;
use std::{io, mem, ptr};

pub(crate) use libraries::{build_ids, library_at, loaded_files};
use rustix::mm::{Advice, MapFlags, ProtFlags, madvise, mmap, mmap_anonymous, munmap};

use crate::os::unix::relayed::{FROM_TERMINALS, Signal};

#[inline]
pub fn variables() -> *const *const libc::c_char {
    unsafe extern "C" {
        static mut environ: *const *const libc::c_char;
    }
    // SAFETY: as with getenv, the host must not change its environment while another thread reads it.
    unsafe { environ }
}

/// Where the kernel put the strings of the environment that the process started with.
#[inline]
pub fn initial_variables() -> std::ops::Range<usize> {
    static RANGE: once_cell::sync::Lazy<[usize; 2]> = once_cell::sync::Lazy::new(|| {
        // SAFETY: getauxval only reads what the kernel passed at start-up. These two lie on either side of them.
        [libc::AT_RANDOM, libc::AT_EXECFN].map(|name| unsafe { libc::getauxval(name) } as usize)
    });
    if RANGE[0] == 0 { 0..0 } else { RANGE[0]..RANGE[1] }
}

/// Whether the process has more rights than whoever set its environment.
pub fn is_privileged() -> bool {
    // SAFETY: getauxval only reads what the kernel passed at start-up.
    unsafe { libc::getauxval(libc::AT_SECURE) != 0 }
}

pub fn is_main_thread() -> bool {
    rustix::thread::gettid() == rustix::process::getpid()
}

/// A byte that is 1 here and 0 in a forked child, or null.
pub fn page_wiped_by_fork() -> *mut AtomicU8 {
    const NO_SUCH_ADVICE: libc::c_int = -1;
    // SAFETY: a fresh anonymous page, written only after it is known to be mapped.
    let map = || unsafe {
        let page =
            mmap_anonymous(ptr::null_mut(), 1, ProtFlags::READ | ProtFlags::WRITE, MapFlags::PRIVATE).ok()?;
        // QEMU accepts any advice, and follows none.
        (libc::madvise(page, 1, NO_SUCH_ADVICE) != 0).then_some(())?;
        madvise(page, 1, Advice::LinuxWipeOnFork).ok()?;
        page.cast::<u8>().write(1);
        Some(page.cast())
    };
    map().unwrap_or(ptr::null_mut())
}

/// Keeps a file open in a way that no forked child shares. It is the address of a mapping.
pub struct Unshared(usize);

impl Unshared {
    pub fn new(file: &File) -> Option<Unshared> {
        // SAFETY: a fresh mapping, which is never read or written.
        unsafe {
            let page = mmap(ptr::null_mut(), 1, ProtFlags::empty(), MapFlags::PRIVATE, file, 0).ok()?;
            let _ = madvise(page, 1, Advice::LinuxDontFork);
            Some(Unshared(page.expose_provenance()))
        }
    }
}

impl Drop for Unshared {
    fn drop(&mut self) {
        // SAFETY: this value owns the mapping.
        let _ = unsafe { munmap(ptr::with_exposed_provenance_mut(self.0), 1) };
    }
}

/// Here the signal goes to the thread that wrote, which can block it.
pub fn never_signal_broken_pipe(_: impl AsFd) -> io::Result<()> {
    Ok(())
}

/// It is safe between fork and exec.
pub fn die_with_parent() {
    // SAFETY: plain numbers.
    unsafe { libc::prctl(libc::PR_SET_PDEATHSIG, libc::SIGKILL) };
}

/// Waits for one of the signals that are `blocked`.
pub(in crate::os::unix) fn next_signal(blocked: &libc::sigset_t, child: libc::pid_t) -> Option<Signal> {
    unsafe extern "C" {
        // The libc crate lacks it for Android, which has had it since 6.0.
        fn sigwaitinfo(set: *const libc::sigset_t, info: *mut libc::siginfo_t) -> libc::c_int;
    }
    // SAFETY: the call fills in the record, whose fields are plain numbers.
    unsafe {
        let mut sent: libc::siginfo_t = mem::zeroed();
        match sigwaitinfo(blocked, &mut sent) {
            ..=0 => None,
            libc::SIGCHLD => {
                (sent.si_code == libc::CLD_STOPPED).then(|| Signal::ChildStopped(sent.si_status()))
            }
            signal if sent.si_code == libc::SI_KERNEL && FROM_TERMINALS.contains(&signal) => None,
            signal => (sent.si_pid() != child).then_some(Signal::ForUsAlone(signal)),
        }
    }
}
