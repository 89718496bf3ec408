//! A process that is spoken to, and yet is no child of this one.

use std::io;
use std::os::fd::OwnedFd;
use std::time::Duration;

use super::background;
pub(crate) use super::background::detach;
use super::child::{Channel, Launch};

/// The other end is its standard input. A read or a write gives up after `patience`.
pub(crate) fn start(launch: &Launch, patience: Duration) -> io::Result<Channel> {
    let (channel, theirs) = Channel::pair()?;
    channel.set_read_timeout(Some(patience))?;
    channel.set_write_timeout(Some(patience))?;
    background::start(launch, OwnedFd::from(theirs).into())?;
    Ok(channel)
}
