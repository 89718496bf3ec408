//! A process that is spoken to, and yet is no child of this one.

use std::io;
use std::time::Duration;

use super::background;
pub(crate) use super::background::detach;
use super::child::{Channel, Launch, channel_pair};

/// The other end is its standard input. A read or a write gives up after `patience`.
pub(crate) fn start(launch: &Launch, patience: Duration) -> io::Result<Channel> {
    let (channel, theirs) = channel_pair(patience, patience)?;
    background::start(launch, theirs.into())?;
    Ok(channel)
}
