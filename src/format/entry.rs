//! A cache entry: one program's binary for one device, and what the binary would lose.

use std::ops::Range;
use std::time::Duration;

use super::envelope::{Format, Reader, Writer};
use crate::error::Result;
use crate::status::Status;

pub static FORMAT: Format = Format { magic: b"OCLSHIMC", version: 1, noun: "cache entry" };

pub type Key = [u8; 32];

pub fn hex(key: &Key) -> String {
    blake3::Hash::from_bytes(*key).to_hex().to_string()
}

/// What a query gave on the program that was built from source.
pub type Answer = Result<Vec<u8>, Status>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelFacts {
    pub name: Vec<u8>,
    pub attributes: Answer,
    /// For each argument, the answers from `CL_KERNEL_ARG_ADDRESS_QUALIFIER` to `CL_KERNEL_ARG_NAME`.
    pub arguments: Vec<Vec<Answer>>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Facts {
    pub key: Key,
    /// The name, the device and the flags are for people who list the cache.
    pub name: String,
    pub device: String,
    pub flags: Vec<u8>,
    pub build_time: Duration,
    pub log: Vec<u8>,
    pub kernels: Vec<KernelFacts>,
}

/// Kept encoded, so that a hit never copies the binary.
pub struct Entry {
    pub facts: Facts,
    encoded: Vec<u8>,
    binary: Range<usize>,
}

impl Entry {
    pub fn new(facts: Facts, binary: &[u8]) -> Entry {
        let mut out = FORMAT.writer();
        out.bytes(facts.key).bytes(&facts.name).bytes(&facts.device).bytes(&facts.flags);
        out.number(facts.build_time.as_micros() as u64).bytes(&facts.log);
        out.list(&facts.kernels, |out, kernel| {
            write_answer(out.bytes(&kernel.name), &kernel.attributes);
            out.list(&kernel.arguments, |out, answers| _ = out.list(answers, write_answer));
        });
        let end = out.bytes(binary).position();
        Entry { facts, encoded: out.finish(), binary: end - binary.len()..end }
    }

    pub fn decode(encoded: Vec<u8>) -> Result<Entry> {
        let (facts, binary) = FORMAT.decode(&encoded, |input| {
            let facts = Facts {
                key: read_key(input)?,
                name: input.text()?,
                device: input.text()?,
                flags: input.bytes()?.to_vec(),
                build_time: Duration::from_micros(input.number()?),
                log: input.bytes()?.to_vec(),
                kernels: input.list(|input| {
                    Ok(KernelFacts {
                        name: input.bytes()?.to_vec(),
                        attributes: read_answer(input)?,
                        arguments: input.list(|input| input.list(read_answer))?,
                    })
                })?,
            };
            match input.bytes()?.len() {
                0 => Err(input.damaged("it lacks a binary")),
                size => Ok((facts, input.position() - size..input.position())),
            }
        })?;
        Ok(Entry { facts, encoded, binary })
    }

    pub fn encoded(&self) -> &[u8] {
        &self.encoded
    }

    pub fn binary(&self) -> &[u8] {
        &self.encoded[self.binary.clone()]
    }
}

pub fn read_key(input: &mut Reader) -> Result<Key> {
    input.bytes()?.try_into().map_err(|_| input.damaged("its key is malformed"))
}

fn write_answer(out: &mut Writer, answer: &Answer) {
    match answer {
        Ok(value) => out.number(0).bytes(value),
        Err(status) => out.number(*status as u64),
    };
}

fn read_answer(input: &mut Reader) -> Result<Answer> {
    Ok(match input.number()? {
        0 => Ok(input.bytes()?.to_vec()),
        status => {
            Err(Status::try_from(status as i64).map_err(|_| input.damaged("a status is out of range"))?)
        }
    })
}
