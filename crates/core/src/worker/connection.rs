//! The parent's end of a worker. A message is its size, then its value in postcard's encoding.

use std::io::{self, ErrorKind, Read, Write};
use std::time::{Duration, Instant};

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::secrets::{Secrets, withhold};
use crate::base::status::{OCLSHIM_ERROR_IO, OCLSHIM_ERROR_TIMEOUT};
use crate::base::{Error, RELEASE, Result};
use crate::os::{Channel, CommandLine, detached};

/// How often a wait asks whether to go on.
pub const TICK: Duration = Duration::from_millis(20);

/// The first message in both directions. Both ends must be of one release, since nothing else has a version.
pub(super) const GREETING: (&str, u32) = ("oclshim worker", RELEASE);

pub struct Connection(Channel);

/// Starts a process that the application's `wait` never sees, and that ends when it has no more to do.
pub fn start(command: &CommandLine) -> Result<Connection> {
    let (command, secrets) = withhold(command);
    let channel =
        detached::start(&command, TICK).map_err(|cause| Error::io("start", &command.program, cause))?;
    let greeted = Connection::greet(channel, &secrets, for_a_while());
    greeted.map_err(|error| error.about(format_args!("{} is no use as a worker", command.program.display())))
}

/// Waits as long as a healthy worker may take for an answer that needs no work.
fn for_a_while() -> impl FnMut() -> Result<()> {
    let (started, no_answer) = (Instant::now(), || Error::new(OCLSHIM_ERROR_TIMEOUT, "it does not answer"));
    move || if started.elapsed() < Duration::from_secs(10) { Ok(()) } else { Err(no_answer()) }
}

impl Connection {
    pub fn greet(
        channel: Channel,
        secrets: &Secrets,
        keep_waiting: impl FnMut() -> Result<()>,
    ) -> Result<Connection> {
        let connection = Connection(channel);
        match connection.ask::<(String, u32)>(&(GREETING, secrets), keep_waiting)? {
            (name, release) if (&*name, release) == GREETING => Ok(connection),
            _ => Err(Error::unsupported("it is of another release")),
        }
    }

    /// False once the application has closed our descriptor.
    pub fn is_open(&self) -> bool {
        self.0.is_ours()
    }

    /// Sends the last request, and waits for the worker to answer it or to end.
    pub fn tell(self, request: &impl Serialize) -> Result<()> {
        self.ask(request, for_a_while())
    }

    /// Sends a request and gives the reply. `keep_waiting` is called at each tick, and ends the wait with an
    /// error. After any error, the worker is of no more use.
    pub fn ask<Reply: DeserializeOwned>(
        &self,
        request: &impl Serialize,
        mut keep_waiting: impl FnMut() -> Result<()>,
    ) -> Result<Reply> {
        let mut stream = RetryingChannel { channel: &self.0, keep_waiting: &mut keep_waiting, stopped: None };
        let reply = send(&mut stream, request).and_then(|()| receive(&mut stream));
        let ended = || Error::new(OCLSHIM_ERROR_IO, "the process ended, or is of another release");
        reply.map_err(|_| stream.stopped.unwrap_or_else(ended))
    }
}

pub(super) fn send(mut stream: impl Write, message: &impl Serialize) -> io::Result<()> {
    let bytes = postcard::to_allocvec(message).map_err(|_| ErrorKind::InvalidInput)?;
    stream.write_all(&(bytes.len() as u64).to_le_bytes())?;
    stream.write_all(&bytes)
}

/// It takes memory only for the bytes that come, whatever size is claimed.
pub(super) fn receive<T: DeserializeOwned>(mut stream: impl Read) -> io::Result<T> {
    let (mut size, mut bytes) = ([0; 8], Vec::new());
    stream.read_exact(&mut size)?;
    stream.take(u64::from_le_bytes(size)).read_to_end(&mut bytes)?;
    postcard::from_bytes(&bytes).map_err(|_| ErrorKind::InvalidData.into())
}

/// A channel that tries again after each tick, until it is told to stop.
struct RetryingChannel<'a> {
    channel: &'a Channel,
    keep_waiting: &'a mut dyn FnMut() -> Result<()>,
    stopped: Option<Error>,
}

impl RetryingChannel<'_> {
    fn retry(&mut self, mut transfer: impl FnMut(&Channel) -> io::Result<usize>) -> io::Result<usize> {
        while self.stopped.is_none() && self.channel.is_ours() {
            match transfer(self.channel) {
                Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                other => return other,
            }
            self.stopped = (self.keep_waiting)().err();
        }
        Err(ErrorKind::TimedOut.into())
    }
}

impl Read for RetryingChannel<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.retry(|mut channel| channel.read(buffer))
    }
}

impl Write for RetryingChannel<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(|mut channel| channel.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
