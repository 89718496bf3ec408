//! The one error type: a status, a message, and the build log where there is one.

use std::any::Any;
use std::fmt::{self, Display};
use std::io;
use std::ops::{Deref, DerefMut};
use std::path::Path;

use serde::{Deserialize, Serialize};

use super::status::{
    OCLSHIM_ERROR_INTERNAL, OCLSHIM_ERROR_INVALID_ARGUMENT, OCLSHIM_ERROR_IO, OCLSHIM_ERROR_UNSUPPORTED,
};
use super::{Status, status};

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Boxed, so that a `Result` is small and cheap to pass on.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Error(Box<ErrorDetails>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct ErrorDetails {
    pub status: Status,
    pub message: String,
    pub log: Vec<u8>,
}

impl Error {
    #[cold]
    #[inline(never)]
    pub fn new(status: Status, message: impl Into<String>) -> Self {
        Error(Box::new(ErrorDetails { status, message: message.into(), log: Vec::new() }))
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

impl Deref for Error {
    type Target = ErrorDetails;

    fn deref(&self) -> &ErrorDetails {
        &self.0
    }
}

impl DerefMut for Error {
    fn deref_mut(&mut self) -> &mut ErrorDetails {
        &mut self.0
    }
}

impl Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(&self.message)
    }
}

impl std::error::Error for Error {}
