//! The one error type: a status, a message, and the build log where there is one.

use std::any::Any;
use std::fmt::{self, Display};
use std::io;
use std::path::Path;

use crate::status::{self, *};

pub type Result<T, E = Error> = std::result::Result<T, E>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Error {
    pub status: Status,
    pub message: String,
    pub log: Vec<u8>,
}

impl Error {
    #[cold]
    #[inline(never)]
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Error { status, message: message.into(), log: Vec::new() }
    }

    /// `action` failed with a code of the driver's.
    pub fn driver(status: Status, action: impl Display) -> Self {
        let (name, sentence) = status::meaning(status);
        let (name, sentence) = (name.to_string_lossy(), sentence.to_string_lossy());
        Error::new(status, format!("{action} failed with {name}: {sentence}"))
    }

    pub fn from_panic(panic: &(dyn Any + Send)) -> Self {
        let text =
            panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
        Error::new(
            OCLSHIM_ERROR_INTERNAL,
            format!("oclshim met a fault of its own: {}", text.unwrap_or("a panic")),
        )
    }

    pub fn argument(message: impl Into<String>) -> Self {
        Error::new(OCLSHIM_ERROR_INVALID_ARGUMENT, message)
    }

    pub fn unsupported(message: impl Into<String>) -> Self {
        Error::new(OCLSHIM_ERROR_UNSUPPORTED, message)
    }

    pub fn io(verb: &str, path: &Path, cause: io::Error) -> Self {
        Error::new(OCLSHIM_ERROR_IO, format!("cannot {verb} {}: {cause}", path.display()))
    }

    /// Names the thing that the error is about.
    pub fn about(mut self, subject: impl Display) -> Self {
        self.message = format!("{subject}: {}", self.message);
        self
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}

pub fn check_limit(what: impl Display, size: usize, limit: usize) -> Result<()> {
    if size <= limit {
        return Ok(());
    }
    Err(Error::new(OCLSHIM_ERROR_LIMIT_EXCEEDED, format!("{what} exceeds the limit of {limit}")))
}

/// A user's bytes for a message: quoted, on one line, and shortened if long.
pub fn quoted(bytes: &[u8]) -> String {
    const SHOWN: usize = 200;
    let text = String::from_utf8_lossy(&bytes[..bytes.len().min(SHOWN)]);
    let ellipsis = if bytes.len() > SHOWN { "..." } else { "" };
    format!("`{}{ellipsis}`", one_line(&text))
}

/// Escapes control characters, so that a user's text cannot forge a line of ours.
pub fn one_line(text: &str) -> String {
    let escape = |c: char| if c.is_control() { c.escape_default().to_string() } else { c.into() };
    text.chars().map(escape).collect()
}
