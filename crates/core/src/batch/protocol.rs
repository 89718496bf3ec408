//! What a batch and its workers say to each other. Both ends are of one release, and nothing is kept.

use std::sync::Arc;
use std::time::Duration;

use crate::base::{Error, RELEASE, Result};
use crate::compile::Entries;
use crate::format::{Entry, Format, Reader, Recorded};
use crate::model::{Bypass, Identity, Origin, Outcome, Reason, Recipe};

static FORMAT: Format = Format { magic: b"OCLSHIMW", version: RELEASE as u64, noun: "worker's message" };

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

pub enum Job {
    /// Its flags are complete and canonical. The entries come back.
    Build { recipe: Arc<Recipe>, bypass_cache: bool },
    /// Only what can go into the cache is built.
    Replay(Recorded),
    /// The same, for a store in the background.
    Store { recorded: Recorded, build_time: Duration },
}

impl Job {
    pub(super) fn recipe(&self) -> &Recipe {
        let (Job::Build { recipe, .. }
        | Job::Replay(Recorded { recipe, .. })
        | Job::Store { recorded: Recorded { recipe, .. }, .. }) = self;
        recipe
    }

    pub(super) fn encode(&self) -> Vec<u8> {
        let mut out = FORMAT.writer();
        match self {
            Job::Build { recipe, bypass_cache } => {
                out.number(0).recipe(recipe).number((*bypass_cache).into())
            }
            Job::Replay(recorded) => out.number(1).bytes(recorded.encode()),
            Job::Store { recorded, build_time } => {
                out.number(2).bytes(recorded.encode()).number(build_time.as_micros() as u64)
            }
        };
        out.finish()
    }

    pub(super) fn decode(bytes: &[u8]) -> Result<Job> {
        FORMAT.decode(bytes, |input| match input.number()? {
            0 => Ok(Job::Build { recipe: input.recipe()?.into(), bypass_cache: input.number()? != 0 }),
            1 => Recorded::decode(input.bytes()?).map(Job::Replay),
            _ => Ok(Job::Store {
                recorded: Recorded::decode(input.bytes()?)?,
                build_time: Duration::from_micros(input.number()?),
            }),
        })
    }
}

#[derive(Clone, Default)]
pub struct Built {
    pub outcome: Outcome,
    /// One for each device, or none if no binary can carry this program.
    pub entries: Entries,
}

pub fn encode_reply(reply: &Result<Built>) -> Vec<u8> {
    let mut out = FORMAT.writer();
    match reply {
        Err(error) => out.number(error.status as u64).bytes(&error.message).bytes(&error.log),
        Ok(Built { outcome, entries }) => {
            out.number(0).number(outcome.origin as u64);
            out.optional(outcome.bypass.as_ref(), |out, bypass| {
                _ = out.number(bypass.reason as u64).bytes(&bypass.detail)
            });
            out.list(&outcome.keys, |out, key| _ = out.bytes(key));
            out.list(entries, |out, entry| _ = out.bytes(&**entry.encoded()))
        }
    };
    out.finish()
}

/// The outer error is about the message, and the inner one is the worker's.
pub fn decode_reply(bytes: &[u8]) -> Result<Result<Built>> {
    let read_bypass =
        |input: &mut Reader| Ok(Bypass { reason: input.one_of(Reason::ALL)?, detail: input.text()? });
    FORMAT.decode(bytes, |input| {
        Ok(match input.number()? as i32 {
            0 => Ok(Built {
                outcome: Outcome {
                    origin: input.one_of(Origin::ALL)?,
                    bypass: input.optional(read_bypass)?,
                    keys: input.list(Reader::key)?,
                },
                entries: input.list(|input| Entry::decode(input.bytes()?.to_vec()).map(Arc::new))?,
            }),
            status => Err(Error { status, message: input.text()?, log: input.bytes()?.into() }),
        })
    })
}
