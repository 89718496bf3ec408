//! A pipe that works as a Unix socket does: both ways at once, and with time limits.

use std::fs::OpenOptions;
use std::hash::{BuildHasher, RandomState};
use std::io::{self, ErrorKind, Read, Write};
use std::os::windows::fs::OpenOptionsExt;
use std::os::windows::io::{AsHandle, AsRawHandle, OwnedHandle};
use std::ptr::{null, null_mut};
use std::time::Duration;

use windows_sys::Win32::Foundation::{ERROR_IO_PENDING, ERROR_OPERATION_ABORTED, HANDLE, WAIT_OBJECT_0};
use windows_sys::Win32::Storage::FileSystem::{
    FILE_FLAG_FIRST_PIPE_INSTANCE, FILE_FLAG_OVERLAPPED, PIPE_ACCESS_DUPLEX, ReadFile, WriteFile,
};
use windows_sys::Win32::System::IO::{CancelIoEx, GetOverlappedResult, OVERLAPPED};
use windows_sys::Win32::System::Pipes::{CreateNamedPipeW, PIPE_REJECT_REMOTE_CLIENTS};
use windows_sys::Win32::System::Threading::{CreateEventW, INFINITE, WaitForSingleObject};
use windows_sys::core::BOOL;

use super::{check, own, wide};

/// Also the most that one transfer moves, so that a time limit is for progress and not for a whole message.
const BUFFER_SIZE: u32 = 64 << 10;

pub struct Channel {
    pipe: OwnedHandle,
    timeout_milliseconds: u32,
}

impl Channel {
    /// A worker's end, which is its standard input.
    pub fn to_parent() -> io::Result<Channel> {
        Ok(Channel { pipe: io::stdin().as_handle().try_clone_to_owned()?, timeout_milliseconds: INFINITE })
    }

    /// No application here closes handles that it did not open.
    pub fn is_ours(&self) -> bool {
        true
    }

    /// Our end, on which a read or a write gives up after `timeout`, and the other end.
    pub(super) fn pair(timeout: Duration) -> io::Result<(Channel, OwnedHandle)> {
        // An unnamed pipe goes one way only, and has no time limit. This one takes a single
        // client, so if a stranger were quicker than we are, opening it would fail.
        let name = format!(r"\\.\pipe\oclshim-{}-{:x}", std::process::id(), RandomState::new().hash_one(0));
        let how = PIPE_ACCESS_DUPLEX | FILE_FLAG_OVERLAPPED | FILE_FLAG_FIRST_PIPE_INSTANCE;
        let (local, size) = (PIPE_REJECT_REMOTE_CLIENTS, BUFFER_SIZE);
        // SAFETY: the name ends in a NUL, and the call makes a handle.
        let pipe =
            unsafe { own(CreateNamedPipeW(wide(&name).as_ptr(), how, local, 1, size, size, 0, null())) }?;
        let theirs =
            OpenOptions::new().read(true).write(true).custom_flags(FILE_FLAG_OVERLAPPED).open(name)?;
        let timeout_milliseconds = timeout.as_millis().try_into().unwrap_or(INFINITE);
        Ok((Channel { pipe, timeout_milliseconds }, theirs.into()))
    }

    /// Returns only when the system has finished with what `start` lent it.
    fn transfer(&self, start: impl FnOnce(HANDLE, *mut OVERLAPPED) -> BOOL) -> io::Result<usize> {
        let (pipe, mut size) = (self.pipe.as_raw_handle(), 0);
        // SAFETY: the event and the record outlive the transfer, whose end is awaited even if it is cancelled.
        let ended = unsafe {
            let done = own(CreateEventW(null(), 1, 0, null()))?;
            let mut record = OVERLAPPED { hEvent: done.as_raw_handle(), ..OVERLAPPED::default() };
            let record = &raw mut record;
            match check(start(pipe, record)) {
                Err(cause) if cause.raw_os_error() != Some(ERROR_IO_PENDING as i32) => return Err(cause),
                Err(_)
                    if WaitForSingleObject(done.as_raw_handle(), self.timeout_milliseconds)
                        != WAIT_OBJECT_0 =>
                {
                    CancelIoEx(pipe, record);
                }
                _ => {}
            }
            check(GetOverlappedResult(pipe, record, &mut size, 1))
        };
        match ended {
            Err(cause) if cause.raw_os_error() == Some(ERROR_OPERATION_ABORTED as i32) => {
                Err(ErrorKind::WouldBlock.into())
            }
            ended => ended.map(|()| size as usize),
        }
    }
}

impl Read for &Channel {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        let size = bytes.len().min(BUFFER_SIZE as usize) as u32;
        // SAFETY: the bytes outlive the transfer.
        let start = |pipe, record| unsafe { ReadFile(pipe, bytes.as_mut_ptr(), size, null_mut(), record) };
        match self.transfer(start) {
            Err(cause) if cause.kind() == ErrorKind::BrokenPipe => Ok(0),
            other => other,
        }
    }
}

impl Write for &Channel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let size = bytes.len().min(BUFFER_SIZE as usize) as u32;
        // SAFETY: the bytes outlive the transfer.
        let start = |pipe, record| unsafe { WriteFile(pipe, bytes.as_ptr(), size, null_mut(), record) };
        self.transfer(start)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
