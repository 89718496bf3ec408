//! What a batch and its workers say to each other. Both ends are of one release, and nothing is kept.

use std::io::{self, Read, Write};
use std::sync::Arc;

use crate::cache::{Bypass, Entries, Provenance};
use crate::constants::*;
use crate::error::{Error, Result};
use crate::format::entry::{self, Entry};
use crate::format::envelope::{Format, Reader};
use crate::format::recording::Recorded;
use crate::identity::Identity;
use crate::source::Source;

static FORMAT: Format =
    Format { magic: b"OCLSHIMW", version: OCLSHIM_VERSION as u64, noun: "worker's message" };

/// The first message. The worker answers it with an empty [`Built`] once it has these devices.
pub fn encode_devices(devices: &[Identity]) -> Vec<u8> {
    let mut out = FORMAT.writer();
    out.number(FORMAT.version).list(devices, |out, device| device.write(out));
    out.finish()
}

pub fn decode_devices(bytes: &[u8]) -> Result<Vec<Identity>> {
    FORMAT.decode(bytes, |input| match input.number()? == FORMAT.version {
        true => input.list(Identity::read),
        false => Err(Error::unsupported("the worker is of another release")),
    })
}

pub enum Request {
    /// `flags` are complete and canonical.
    Build { source: Arc<Source>, flags: Vec<u8>, bypass_cache: bool },
    /// Into the cache only.
    Replay(Recorded),
}

impl Request {
    pub fn source(&self) -> &Source {
        match self {
            Request::Build { source, .. } | Request::Replay(Recorded { source, .. }) => source,
        }
    }

    pub fn encode(&self) -> Vec<u8> {
        let mut out = FORMAT.writer();
        match self {
            Request::Build { source, flags, bypass_cache } => {
                out.number(0).source(source).bytes(flags).number((*bypass_cache).into())
            }
            Request::Replay(recorded) => out.number(1).bytes(recorded.encode()),
        };
        out.finish()
    }

    pub fn decode(bytes: &[u8]) -> Result<Request> {
        FORMAT.decode(bytes, |input| match input.number()? {
            0 => Ok(Request::Build {
                source: Arc::new(input.source()?),
                flags: input.bytes()?.into(),
                bypass_cache: input.number()? != 0,
            }),
            _ => Recorded::decode(input.bytes()?).map(Request::Replay),
        })
    }
}

#[derive(Clone, Default)]
pub struct Built {
    pub provenance: Provenance,
    /// One for each device, or none if no binary can carry this program.
    pub entries: Entries,
}

pub fn encode_reply(reply: &Result<Built>) -> Vec<u8> {
    let mut out = FORMAT.writer();
    match reply {
        Err(error) => out.number(error.status as u64).bytes(&error.message).bytes(&error.log),
        Ok(Built { provenance, entries }) => {
            out.number(0).number(provenance.origin.into());
            out.optional(provenance.bypass.as_ref(), |out, bypass| {
                _ = out.number(bypass.reason.into()).bytes(&bypass.detail)
            });
            out.list(&provenance.keys, |out, key| _ = out.bytes(key));
            out.list(entries, |out, entry| _ = out.bytes(entry.encoded()))
        }
    };
    out.finish()
}

/// The outer error is about the message, and the inner one is the worker's.
pub fn decode_reply(bytes: &[u8]) -> Result<Result<Built>> {
    let read_bypass =
        |input: &mut Reader| Ok(Bypass { reason: input.number()? as u32, detail: input.text()? });
    FORMAT.decode(bytes, |input| {
        Ok(match input.number()? as i32 {
            0 => Ok(Built {
                provenance: Provenance {
                    origin: input.number()? as u32,
                    bypass: input.optional(read_bypass)?,
                    keys: input.list(entry::read_key)?,
                },
                entries: input.list(|input| Entry::decode(input.bytes()?.into()).map(Arc::new))?,
            }),
            status => Err(Error { status, message: input.text()?, log: input.bytes()?.into() }),
        })
    })
}

pub fn send(mut stream: impl Write, message: &[u8]) -> io::Result<()> {
    stream.write_all(&(message.len() as u64).to_le_bytes())?;
    stream.write_all(message)
}

pub fn receive(mut stream: impl Read) -> io::Result<Vec<u8>> {
    let (mut size, mut message) = ([0; 8], Vec::new());
    stream.read_exact(&mut size)?;
    let size = u64::from_le_bytes(size);
    match stream.take(size).read_to_end(&mut message)? as u64 == size {
        true => Ok(message),
        false => Err(io::ErrorKind::UnexpectedEof.into()),
    }
}
