//! A history: the recent builds of programs that are alike, from which a miss is explained.
//!
//! It holds names and short hashes, and never a value. The hashes are salted, and too short to single out a guess.

use std::hash::{BuildHasher, RandomState};

use twox_hash::XxHash3_64;

use super::envelope::{Format, Reader, Writer};
use crate::base::Result;
use crate::model::Key;

pub static FORMAT: Format = Format { magic: b"OCLSHIMH", version: 1, noun: "history" };

/// The start of a key.
pub type ShortKey = [u8; 8];

/// One thing that went into a build.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Input {
    /// The number of its kind of key part.
    pub kind: u64,
    pub name: String,
    pub hash: u32,
    /// Only for what a driver says of itself, such as its version.
    pub shown: String,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct PastBuild {
    pub key: Key,
    /// Of the source's file, without its folder. Empty if it has none.
    pub name: String,
    /// The same for the builds of one run of an application.
    pub run: u64,
    /// How many runs in a row, up to this one, changed the source and never hit it.
    pub changes: u64,
    /// Sorted.
    pub inputs: Vec<Input>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct History {
    pub salt: u64,
    /// The latest first.
    pub builds: Vec<PastBuild>,
    /// The latest first. A folder keeps these in one history that has no builds.
    pub evicted: Vec<ShortKey>,
}

impl Default for History {
    fn default() -> History {
        History { salt: RandomState::new().hash_one(0), builds: Vec::new(), evicted: Vec::new() }
    }
}

pub fn short_key(key: &Key) -> ShortKey {
    key.as_chunks().0[0]
}

impl PastBuild {
    pub fn encoded_size(&self) -> usize {
        let inputs = self.inputs.iter().map(|input| 32 + input.name.len() + input.shown.len());
        72 + self.name.len() + inputs.sum::<usize>()
    }
}

impl History {
    pub fn hash(&self, digest: &Key) -> u32 {
        XxHash3_64::oneshot_with_seed(self.salt, digest) as u32
    }

    pub fn encode(&self) -> Vec<u8> {
        let write_input = |out: &mut Writer, input: &Input| {
            out.number(input.kind).bytes(&input.name).number(input.hash.into()).bytes(&input.shown);
        };
        let mut out = FORMAT.writer();
        out.number(self.salt).list(&self.builds, |out, build| {
            out.bytes(build.key).bytes(&build.name).number(build.run).number(build.changes);
            out.list(&build.inputs, write_input);
        });
        out.bytes(self.evicted.as_flattened());
        out.finish()
    }

    pub fn decode(bytes: &[u8]) -> Result<History> {
        let read_input = |input: &mut Reader| {
            let (kind, name) = (input.number()?, input.text()?);
            let hash = input.number()?.try_into().map_err(|_| input.damaged("a hash is too long"))?;
            Ok(Input { kind, name, hash, shown: input.text()? })
        };
        let read_build = |input: &mut Reader| {
            let (key, name, run, changes) = (input.key()?, input.text()?, input.number()?, input.number()?);
            Ok(PastBuild { key, name, run, changes, inputs: input.list(read_input)? })
        };
        FORMAT.decode(bytes, |input| {
            let (salt, builds) = (input.number()?, input.list(read_build)?);
            match input.bytes()?.as_chunks() {
                (evicted, []) => Ok(History { salt, builds, evicted: evicted.to_vec() }),
                _ => Err(input.damaged("an evicted key is cut short")),
            }
        })
    }
}
