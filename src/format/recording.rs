//! One recorded build: enough to build it again for another driver or machine.

use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use super::envelope::{Format, Reader};
use crate::error::Result;
use crate::source::Source;

pub static FORMAT: Format = Format { magic: b"OCLSHIMR", version: 1, noun: "recording" };

/// A recording is a folder of files with this extension.
pub const EXTENSION: &str = "oclrec";

pub struct Recorded {
    pub source: Arc<Source>,
    /// Exactly as the driver got them; `None` is NULL.
    pub flags: Option<Vec<u8>>,
    /// Empty if the source includes nothing.
    pub working_dir: PathBuf,
    pub headers: Vec<Header>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Header {
    /// Each way in which the file was reached: absolute, or relative to the working directory.
    pub paths: Vec<PathBuf>,
    pub contents: Vec<u8>,
}

impl Recorded {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = FORMAT.writer();
        out.source(&self.source).optional_bytes(self.flags.as_deref());
        out.bytes(self.working_dir.as_os_str().as_bytes()).list(&self.headers, |out, header| {
            out.list(&header.paths, |out, path| _ = out.bytes(path.as_os_str().as_bytes()));
            out.bytes(&header.contents);
        });
        out.finish()
    }

    pub fn decode(bytes: &[u8]) -> Result<Recorded> {
        FORMAT.decode(bytes, |input| {
            Ok(Recorded {
                source: Arc::new(input.source()?),
                flags: input.optional_bytes()?,
                working_dir: read_path(input)?,
                headers: input.list(|input| {
                    Ok(Header { paths: input.list(read_path)?, contents: input.bytes()?.to_vec() })
                })?,
            })
        })
    }
}

pub fn read_path(input: &mut Reader) -> Result<PathBuf> {
    Ok(Path::new(OsStr::from_bytes(input.bytes()?)).into())
}
