//! A process that is spoken to, and yet outlives this one.

use std::io;
use std::os::windows::io::BorrowedHandle;
use std::time::Duration;

use windows_sys::Win32::System::Threading::GetCurrentProcess;

use super::child::{Channel, Launch, nowhere};
use super::spawn::{Job, spawn};

/// The other end is its standard input. A read or a write gives up after `patience`.
pub(crate) fn start(launch: &Launch, patience: Duration) -> io::Result<Channel> {
    let (channel, theirs) = Channel::pair(patience, patience)?;
    spawn(launch, [theirs, nowhere()?, nowhere()?], 0, None)?;
    Ok(channel)
}

/// For that process, first of all. It has inherited none of the host's files.
pub(crate) fn detach(most_memory: u64) {
    // SAFETY: this handle is always open.
    let own = unsafe { BorrowedHandle::borrow_raw(GetCurrentProcess()) };
    if let Ok(job) = Job::new(0, most_memory.try_into().ok()) {
        let _ = job.add(own);
        // Closing it would end this process.
        std::mem::forget(job);
    }
}
