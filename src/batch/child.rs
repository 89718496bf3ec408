//! One worker process, as its parent sees it.

use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind, Read};
use std::os::fd::OwnedFd;
use std::os::unix::fs::FileExt;
use std::os::unix::net::UnixStream;
use std::os::unix::process::CommandExt;
use std::path::{Path, PathBuf};
use std::process::{Child, Command, Stdio};
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::{Duration, Instant};

use super::protocol::{self, Built};
use crate::cache::report;
use crate::cache::settings::Settings;
use crate::driver::process;
use crate::error::{Error, Result, quoted};
use crate::status::*;

/// The verb that makes the command a worker.
pub const VERB: &str = "batch-worker";
/// How soon a wait notices that it has been cancelled.
pub const TICK: Duration = Duration::from_millis(50);
/// A driver may take seconds to start, when many processes start it at once.
const START_TIMEOUT: Duration = Duration::from_secs(60);

/// `given` if there is one; otherwise the command that was installed with this library, or is on `PATH`.
pub fn find_command(given: Option<&Path>) -> Result<PathBuf> {
    if let Some(named) = given.map(OsString::from).or_else(|| process::variable("OCLSHIM_WORKER")) {
        return Ok(named.into());
    }
    let library_dir = process::own_file().and_then(|file| Some(file.parent()?.to_owned()));
    let beside = library_dir.into_iter().flat_map(|dir| [dir.join("../bin"), dir.join("../../bin"), dir]);
    let path = process::variable("PATH").unwrap_or_default();
    let dirs = beside.chain(std::env::split_paths(&path).filter(|dir| dir.is_absolute()));
    let missing = "the oclshim command is not beside the library or on PATH, and OCLSHIM_WORKER is not set";
    dirs.map(|dir| dir.join("oclshim"))
        .find(|file| file.is_file())
        .ok_or_else(|| Error::new(OCLSHIM_ERROR_NOT_FOUND, missing))
}

pub struct Worker<'a> {
    /// Until it has been ended.
    child: Option<Child>,
    socket: UnixStream,
    /// What it prints. Only its last words before a crash are ever shown.
    printed: Option<File>,
    cancelled: &'a AtomicBool,
    deadline: Instant,
}

impl<'a> Worker<'a> {
    /// Gives a worker that has answered `greeting`.
    pub fn start(command: &Path, greeting: &[u8], cancelled: &'a AtomicBool) -> Result<Worker<'a>> {
        let spawn = || -> io::Result<Worker> {
            let (socket, theirs) = UnixStream::pair()?;
            socket.set_read_timeout(Some(TICK))?;
            socket.set_write_timeout(Some(START_TIMEOUT))?;
            let printed = tempfile::tempfile().ok();
            let errors =
                printed.as_ref().map(File::try_clone).transpose()?.map_or_else(Stdio::null, Stdio::from);
            let mut process = Command::new(command);
            process.arg(VERB).stdin(OwnedFd::from(theirs)).stdout(Stdio::null()).stderr(errors);
            // Its own group: a terminal's Ctrl-C is the host's to act on, and one kill ends its linker too.
            process.process_group(0).envs(Settings::current().iter().flat_map(Settings::as_variables));
            // The parent reports each program.
            process
                .env_remove("OCLSHIM_LOG")
                .env_remove(report::TALLY_VARIABLE)
                .env_remove(report::RECORD_VARIABLE);
            Ok(Worker { child: Some(process.spawn()?), socket, printed, cancelled, deadline: Instant::now() })
        };
        let mut worker = spawn().map_err(|cause| Error::io("start", command, cause))?;
        let answer = worker.ask(greeting, START_TIMEOUT).and_then(|answer| answer);
        answer
            .map(|_| worker)
            .map_err(|error| error.about(format_args!("{} is no use as a worker", command.display())))
    }

    /// After the outer error, the worker is of no more use.
    pub fn ask(&mut self, request: &[u8], timeout: Duration) -> Result<Result<Built>> {
        self.deadline = Instant::now() + timeout;
        match protocol::send(&self.socket, request).and_then(|()| protocol::receive(&mut *self)) {
            Ok(reply) => protocol::decode_reply(&reply),
            Err(_) if self.cancelled.load(Relaxed) => Err(super::cancelled()),
            Err(cause) if matches!(cause.kind(), ErrorKind::TimedOut | ErrorKind::WouldBlock) => {
                let message =
                    format!("the compiler did not finish in {} s, and was stopped", timeout.as_secs_f64());
                Err(Error::new(OCLSHIM_ERROR_TIMEOUT, message))
            }
            Err(_) => Err(self.obituary()),
        }
    }

    fn obituary(&mut self) -> Error {
        let how = self
            .child
            .take()
            .and_then(process::end_group)
            .map_or(String::new(), |status| format!(" ({status})"));
        let last_words = self.last_line().map_or(String::new(), |line| format!(", saying {line}"));
        Error::new(OCLSHIM_ERROR_COMPILER_CRASHED, format!("the compiler's process died{how}{last_words}"))
    }

    fn last_line(&self) -> Option<String> {
        let (file, mut tail) = (self.printed.as_ref()?, [0; 1024]);
        let size = file.read_at(&mut tail, file.metadata().ok()?.len().saturating_sub(1024)).ok()?;
        tail[..size].rsplit(|byte| *byte == b'\n').find(|line| !line.is_empty()).map(quoted)
    }
}

/// Waits until the deadline, or until the batch is cancelled.
impl Read for Worker<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        loop {
            match self.socket.read(buffer) {
                Err(cause) if matches!(cause.kind(), ErrorKind::WouldBlock | ErrorKind::Interrupted) => {}
                other => return other,
            }
            if self.cancelled.load(Relaxed) || Instant::now() >= self.deadline {
                return Err(ErrorKind::TimedOut.into());
            }
            // The compiler's own children may hold the socket open after it has died.
            if self.child.as_ref().and_then(process::has_ended) != Some(false) {
                return Ok(0);
            }
        }
    }
}

impl Drop for Worker<'_> {
    fn drop(&mut self) {
        self.child.take().and_then(process::end_group);
    }
}
