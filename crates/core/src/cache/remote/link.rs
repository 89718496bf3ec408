//! The process's one helper: starting it, asking it, and giving up on it. And the helper's end.

use std::io::{self, ErrorKind, Read, Write};
use std::path::Path;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::VERB;
use super::protocol::{self, Answer, Ask};
use super::settings::{Address, Settings};
use super::tally::{self, Event};
use crate::base::status::{OCLSHIM_ERROR_IO, OCLSHIM_ERROR_TIMEOUT};
use crate::base::{Error, Result};
use crate::cache::workers;
use crate::format::frame;
use crate::model::{Key, hex};
use crate::os::child::{self, Channel};
use crate::os::{helper, process};

/// How soon a wait notices its deadline.
const TICK: Duration = Duration::from_millis(20);
const MOST_MEMORY: u64 = 2 << 30;

struct Link {
    address: Address,
    /// `None` once the remote has been given up.
    open: Option<Open>,
}

struct Open {
    channel: Channel,
    timeout: Duration,
    /// What slow answers have cost. All of them together get one timeout.
    lost: Duration,
    /// So that each is told of once.
    rejected: Vec<Key>,
}

static LINK: Mutex<Option<Link>> = Mutex::new(None);

/// `None` if there is no remote, or it is of no more use.
pub fn ask(ask: Ask, key: &Key, bytes: &[u8]) -> Option<(Answer, Vec<u8>)> {
    // A forked child shares its parent's channel.
    let address = Address::current().filter(|_| !process::is_forked_child())?;
    let give_up = |error: Error| {
        tally::note(Event::Failure, format_args!("{error}; this process goes on without {}", address.shown()))
    };
    let mut link = LINK.lock();
    link.take_if(|link| link.address != address);
    let link = link.get_or_insert_with(|| Link {
        address: address.clone(),
        open: Open::start(address.clone()).map_err(give_up).ok(),
    });
    let answered = link.open.as_mut()?.ask(ask, key, bytes);
    answered.inspect_err(|_| link.open = None).map_err(give_up).ok()
}

/// A slow answer that saved a build has not been a loss.
pub fn credit(saved: Duration) {
    if let Some(open) = LINK.lock().as_mut().and_then(|link| link.open.as_mut()) {
        open.lost = open.lost.saturating_sub(saved);
    }
}

/// It does not wait for a thread that is asking, which may be the caller.
pub fn is_given_up() -> bool {
    LINK.try_lock().is_some_and(|link| link.as_ref().is_some_and(|link| link.open.is_none()))
}

impl Open {
    fn start(address: Address) -> Result<Open> {
        let (timeout, command) = (Settings::of(address)?.timeout, workers::find_command(None)?);
        let mut launch = workers::launch(&command, VERB, None);
        // It alone learns how an upload ends.
        launch.variables.retain(|(name, _)| *name != "OCLSHIM_LOG");
        let channel = helper::start(&launch, TICK).map_err(|cause| Error::io("start", &command, cause))?;
        Ok(Open { channel, timeout, lost: Duration::ZERO, rejected: Vec::new() })
    }

    fn ask(&mut self, ask: Ask, key: &Key, bytes: &[u8]) -> Result<(Answer, Vec<u8>)> {
        let started = Instant::now();
        let mut stream = Until(&self.channel, started + self.timeout.saturating_sub(self.lost));
        let message = frame::send(&mut stream, &protocol::encode_ask(ask, key, bytes))
            .and_then(|()| frame::receive(&mut stream))
            .map_err(|cause| match cause.kind() {
                ErrorKind::TimedOut => timed_out(self.timeout),
                _ => Error::new(OCLSHIM_ERROR_IO, "the helper process ended, or is of another release"),
            })?;
        if started.elapsed() > self.timeout / 10 {
            self.lost += started.elapsed();
        }
        let (answer, bytes) = protocol::decode_answer(&message)?;
        let why = || String::from_utf8_lossy(&bytes);
        match answer {
            Answer::Failed => return Err(Error::new(OCLSHIM_ERROR_IO, why())),
            Answer::Unwritable => {
                tally::note(Event::Failure, format_args!("{}; this process only reads", why()))
            }
            Answer::Rejected if !self.rejected.contains(key) => {
                self.rejected.push(*key);
                tally::note(Event::Rejection, format_args!("{:.12}: {}", hex(key), why()));
            }
            _ => {}
        }
        Ok((answer, bytes))
    }
}

pub fn timed_out(timeout: Duration) -> Error {
    let message = format!("the remote took more than {} s (OCLSHIM_REMOTE_TIMEOUT)", timeout.as_secs_f64());
    Error::new(OCLSHIM_ERROR_TIMEOUT, message)
}

/// A channel with a deadline.
struct Until<'a>(&'a Channel, Instant);

impl Until<'_> {
    fn retry(&self, mut transfer: impl FnMut(&Channel) -> io::Result<usize>) -> io::Result<usize> {
        loop {
            match transfer(self.0) {
                Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                other => return other,
            }
            if Instant::now() >= self.1 {
                return Err(ErrorKind::TimedOut.into());
            }
        }
    }
}

impl Read for Until<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        self.retry(|mut channel| channel.read(buffer))
    }
}

impl Write for Until<'_> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.retry(|mut channel| channel.write(bytes))
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}

/// The helper's end of the link.
pub struct Client(Channel);

impl Client {
    /// To be called before the helper opens anything.
    pub fn attach() -> Result<Client> {
        helper::detach(MOST_MEMORY);
        let channel = child::channel_to_parent();
        channel.map(Client).map_err(|cause| Error::io("use", Path::new("standard input"), cause))
    }

    /// Returns when the process has ended, or has given up the remote.
    pub fn serve(self, mut answer: impl FnMut(Ask, Key, Vec<u8>) -> Result<(Answer, Vec<u8>)>) {
        while let Ok(message) = frame::receive(&self.0) {
            let (answer, bytes) = protocol::decode_ask(&message)
                .and_then(|(ask, key, bytes)| answer(ask, key, bytes))
                .unwrap_or_else(|error| (Answer::Failed, error.message.into()));
            let _ = frame::send(&self.0, &protocol::encode_answer(answer, &bytes));
        }
    }
}
