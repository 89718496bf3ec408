//! A two-way connection to another process.

use std::io::{self, Read, Write};
use std::mem::ManuallyDrop;
use std::os::fd::{AsFd, OwnedFd};
use std::os::unix::net::UnixStream;
use std::time::Duration;

use super::platform;

pub struct Channel {
    socket: ManuallyDrop<UnixStream>,
    /// The socket's device and inode.
    id: (u64, u64),
}

// The fields' types differ between systems.
#[allow(clippy::unnecessary_cast)]
fn id_of(socket: impl AsFd) -> io::Result<(u64, u64)> {
    Ok(rustix::fs::fstat(socket).map(|status| (status.st_dev as u64, status.st_ino as u64))?)
}

impl Channel {
    fn new(socket: UnixStream) -> io::Result<Channel> {
        Ok(Channel { id: id_of(&socket)?, socket: ManuallyDrop::new(socket) })
    }

    /// Our end, on which a read or a write gives up after `timeout`, and the other end.
    pub(super) fn pair(timeout: Duration) -> io::Result<(Channel, OwnedFd)> {
        let (ours, theirs) = UnixStream::pair()?;
        platform::never_signal_broken_pipe(&ours)?;
        ours.set_read_timeout(Some(timeout))?;
        ours.set_write_timeout(Some(timeout))?;
        // An application that has closed its standard streams may still print, so their numbers are avoided.
        let [ours, theirs] = [ours, theirs].map(|end| rustix::io::fcntl_dupfd_cloexec(end, 3));
        Ok((Channel::new(ours?.into())?, theirs?))
    }

    /// A worker's end, which is its standard input.
    pub fn to_parent() -> io::Result<Channel> {
        Channel::new(io::stdin().as_fd().try_clone_to_owned()?.into())
    }

    /// False once the application has closed the descriptor, whose number may now be a file of its own.
    pub fn is_ours(&self) -> bool {
        id_of(&*self.socket).is_ok_and(|id| id == self.id)
    }
}

impl Drop for Channel {
    fn drop(&mut self) {
        if self.is_ours() {
            // SAFETY: the field is not used again.
            unsafe { ManuallyDrop::drop(&mut self.socket) }
        }
    }
}

impl Read for &Channel {
    fn read(&mut self, bytes: &mut [u8]) -> io::Result<usize> {
        (&*self.socket).read(bytes)
    }
}

impl Write for &Channel {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        (&*self.socket).write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
