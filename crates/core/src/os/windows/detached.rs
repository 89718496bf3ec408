//! A process that the application never sees: how it is started, and how it keeps out of the way.

use std::io;
use std::os::windows::io::BorrowedHandle;
use std::time::Duration;

use windows_sys::Win32::System::Threading::{
    BELOW_NORMAL_PRIORITY_CLASS, GetCurrentProcess, SetPriorityClass,
};

use super::channel::Channel;
use super::spawn::{JobObject, nowhere, spawn};
use crate::os::command::CommandLine;

/// Starts a process on a console of its own, with the other end of the channel as its standard input.
pub fn start(command: &CommandLine, timeout: Duration) -> io::Result<Channel> {
    let (channel, theirs) = Channel::pair(timeout)?;
    spawn(command, [theirs, nowhere()?, nowhere()?], None).map(|_| channel)
}

/// The process has inherited none of the application's files.
pub fn let_go_of_application() {}

/// What this process starts inherits the limit.
pub fn limit_memory(bytes: u64) {
    // SAFETY: this handle is always open.
    let own = unsafe { BorrowedHandle::borrow_raw(GetCurrentProcess()) };
    if let Ok(job) = JobObject::new(0, bytes.try_into().ok()) {
        let _ = job.add(own);
        // Closing it would end this process.
        std::mem::forget(job);
    }
}

/// What this process starts inherits the priority.
pub fn lower_priority() {
    // SAFETY: it takes plain values.
    unsafe { SetPriorityClass(GetCurrentProcess(), BELOW_NORMAL_PRIORITY_CLASS) };
}
