//! Linux.

use std::path::PathBuf;
use std::process::Command;
use std::{fs, io, mem, ptr};

use etcetera::BaseStrategy;
use rustix::process::setsid;

pub const LOADERS: &[&str] = &["libOpenCL.so.1"];
pub const LOADER_REMEDY: &str =
    "install one and a driver, on Debian or Ubuntu with `apt install ocl-icd-libopencl1 pocl-opencl-icd`";

pub fn user_cache_dir() -> Option<PathBuf> {
    Some(etcetera::base_strategy::Xdg::new().ok()?.cache_dir())
}

/// The process in between borrows this thread, and ends without a signal. So the host gets no
/// SIGCHLD, runs no fork handler, and cannot meet it in `wait`.
pub fn start_through_another(command: &mut Command) -> io::Result<()> {
    extern "C" fn in_between(command: *mut libc::c_void) -> libc::c_int {
        let _ = setsid();
        // SAFETY: the caller's command, which it does not touch until this process has ended.
        let started = unsafe { &mut *command.cast::<Command>() }.spawn();
        started.map_or_else(|cause| cause.raw_os_error().unwrap_or(libc::EINVAL), |_| 0)
    }
    let mut stack: Vec<u128> = Vec::with_capacity(1 << 14);
    let (top, command) =
        (stack.spare_capacity_mut().as_mut_ptr_range().end.cast(), ptr::from_mut(command).cast());
    // SAFETY: the stack is aligned and outlives the process, and this thread is suspended while that runs.
    let clone = |signal| unsafe {
        libc::clone(in_between, top, libc::CLONE_VM | libc::CLONE_VFORK | signal, command)
    };
    // QEMU knows only the usual kind of child.
    let child = [0, libc::SIGCHLD]
        .into_iter()
        .map(clone)
        .find(|child| *child > 0)
        .ok_or_else(io::Error::last_os_error)?;
    let mut status = 0;
    // SAFETY: it only fills in the status.
    unsafe { libc::waitpid(child, &mut status, libc::__WALL) };
    match libc::WEXITSTATUS(status) {
        0 => Ok(()),
        cause => Err(io::Error::from_raw_os_error(cause)),
    }
}

/// Leaves this process only the time and memory that no other wants.
pub fn yield_to_all() {
    const IDLE_INPUT_AND_OUTPUT: libc::c_long = 3 << 13;
    const OF_A_PROCESS: libc::c_long = 1;
    // SAFETY: both take plain values.
    unsafe {
        libc::sched_setscheduler(0, libc::SCHED_IDLE, &mem::zeroed());
        libc::syscall(libc::SYS_ioprio_set, OF_A_PROCESS, 0 as libc::c_long, IDLE_INPUT_AND_OUTPUT);
    }
    // A session may be scheduled as a group, whose share a priority within it does not lower.
    let _ = fs::write("/proc/self/autogroup", "19");
    let _ = fs::write("/proc/self/oom_score_adj", "1000");
}
