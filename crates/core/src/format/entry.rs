//! A cache entry: one program's binary for one device, and what the binary would lose.

use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::envelope::{Format, Reader, Writer, sent_as_encoded};
use super::signed::{self, Signed, Signer};
use crate::base::{Result, Status};
use crate::model::{Key, Launches};

pub static FORMAT: Format = Format { magic: b"OCLSHIMC", version: 2, noun: "cache entry" };

const NO_SIGNATURE: [u8; 64] = [0; 64];

/// What a query gave on the program that was built from source.
pub type Answer = Result<Vec<u8>, Status>;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelFacts {
    pub name: Vec<u8>,
    /// `None` if the kernel was never created, because that could have compiled it.
    pub details: Option<KernelDetails>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KernelDetails {
    pub attributes: Answer,
    /// For each argument, the answers from `CL_KERNEL_ARG_ADDRESS_QUALIFIER` to `CL_KERNEL_ARG_NAME`.
    pub arguments: Vec<Vec<Answer>>,
}

/// A file of the driver's own cache.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct DriverFile {
    /// Relative to that cache, with `/` between its parts.
    pub path: String,
    pub bytes: Vec<u8>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Facts {
    pub key: Key,
    /// The name, the device and the flags are for people who list the cache.
    pub name: String,
    pub device: String,
    pub flags: Vec<u8>,
    pub build_time: Duration,
    pub log: Vec<u8>,
    /// The builder's folders that the log may name, so that a hit can put its own in their place.
    pub log_folders: Vec<Vec<u8>>,
    /// Those that the binary has machine code for.
    pub launches: Launches,
    /// They hold the machine code for the binary. `None` until they have been looked for.
    pub driver_files: Option<Vec<DriverFile>>,
}

impl Facts {
    pub fn carried_files(&self) -> &[DriverFile] {
        self.driver_files.as_deref().unwrap_or_default()
    }
}

/// Kept encoded, so that a hit copies neither the binary nor the kernels' many small facts.
pub struct Entry {
    pub facts: Facts,
    /// An entry that came from a remote stays inside its signed entry, so that its signer is known.
    encoded: Arc<Vec<u8>>,
    signature: Option<(Signer, [u8; 64])>,
    /// Where the entry itself starts in `encoded`. The two positions below count from there.
    start: usize,
    kernels_at: usize,
    binary: Range<usize>,
}

impl Entry {
    pub fn new(facts: Facts, kernels: &[KernelFacts], binary: &[u8]) -> Entry {
        let mut out = FORMAT.writer();
        out.bytes(facts.key).bytes(&facts.name).bytes(&facts.device).bytes(&facts.flags);
        out.number(facts.build_time.as_micros() as u64).bytes(&facts.log).launches(&facts.launches);
        out.optional(facts.driver_files.as_ref(), |out, files| {
            out.list(files, |out, file| _ = out.bytes(&file.path).bytes(&file.bytes));
        });
        out.list(&facts.log_folders, |out, folder| _ = out.bytes(folder));
        let kernels_at = out.position();
        out.list(kernels, |out, kernel| {
            out.bytes(&kernel.name).optional(kernel.details.as_ref(), |out, details| {
                write_answer(out, &details.attributes);
                out.list(&details.arguments, |out, answers| _ = out.list(answers, write_answer));
            });
        });
        let end = out.bytes(binary).position();
        Entry {
            facts,
            encoded: out.finish().into(),
            signature: None,
            start: 0,
            kernels_at,
            binary: end - binary.len()..end,
        }
    }

    /// With more machine code, or more known of its kernels. It keeps its signer, though no signature covers it now.
    pub fn with_more(&self, facts: Facts, kernels: &[KernelFacts], binary: &[u8]) -> Result<Entry> {
        let entry = Entry::new(facts, kernels, binary);
        let Some((signer, _)) = self.signature else { return Ok(entry) };
        Entry::decode(
            Signed { key: self.facts.key, signer, signature: NO_SIGNATURE, entry: &entry.encoded }.encode(),
        )
    }

    /// An entry or a signed entry. No signature is checked here.
    pub fn decode(encoded: impl Into<Arc<Vec<u8>>>) -> Result<Entry> {
        let encoded = encoded.into();
        let signed =
            encoded.starts_with(signed::FORMAT.magic).then(|| Signed::decode(&encoded)).transpose()?;
        let inner = signed.as_ref().map_or(&encoded[..], |signed| signed.entry);
        let start = inner.as_ptr().addr() - encoded.as_ptr().addr();
        let signature = signed.map(|signed| (signed.signer, signed.signature));
        let (facts, kernels_at, binary) = FORMAT.decode(inner, |input| {
            let facts = Facts {
                key: input.key()?,
                name: input.text()?,
                device: input.text()?,
                flags: input.bytes()?.to_vec(),
                build_time: Duration::from_micros(input.number()?),
                log: input.bytes()?.to_vec(),
                launches: if input.version() == 1 { Launches::new() } else { input.launches()? },
                driver_files: if input.version() == 1 { None } else { input.optional(read_driver_files)? },
                log_folders: if input.version() == 1 {
                    Vec::new()
                } else {
                    input.list(|input| Ok(input.bytes()?.into()))?
                },
            };
            let kernels_at = input.position();
            input.list(skip_kernel)?;
            match input.bytes()?.len() {
                0 => Err(input.damaged("it lacks a binary")),
                size => Ok((facts, kernels_at, input.position() - size..input.position())),
            }
        })?;
        Ok(Entry { facts, encoded, signature, start, kernels_at, binary })
    }

    /// `None` unless it came from a remote.
    pub fn signer(&self) -> Option<&Signer> {
        self.signature.as_ref().map(|(signer, _)| signer)
    }

    pub fn has_signature(&self) -> bool {
        self.signature.is_some_and(|(_, signature)| signature != NO_SIGNATURE)
    }

    /// Those who wrote version 1 dropped the signature of what they downloaded, so its origin is unknown.
    pub fn was_built_here(&self) -> bool {
        self.signature.is_none() && FORMAT.reader(&self.encoded, 0).version() > 1
    }

    pub fn with_facts(&self, facts: Facts) -> Entry {
        Entry::new(facts, &self.kernels(), self.binary())
    }

    pub fn kernels(&self) -> Vec<KernelFacts> {
        FORMAT
            .reader(&self.encoded[self.start..], self.kernels_at)
            .list(read_kernel)
            .expect("they were written or checked")
    }

    pub fn encoded(&self) -> &Arc<Vec<u8>> {
        &self.encoded
    }

    pub fn checksum(&self) -> &[u8] {
        &self.encoded[self.encoded.len() - 16..]
    }

    pub fn binary(&self) -> &[u8] {
        &self.encoded[self.start..][self.binary.clone()]
    }
}

fn write_answer(out: &mut Writer, answer: &Answer) {
    match answer {
        Ok(value) => out.number(0).bytes(value),
        Err(status) => out.number(*status as u64),
    };
}

fn read_driver_files(input: &mut Reader) -> Result<Vec<DriverFile>> {
    input.list(|input| Ok(DriverFile { path: input.text()?, bytes: input.bytes()?.to_vec() }))
}

/// Version 1 has the details of every kernel.
fn read_details<'a, T>(
    input: &mut Reader<'a>,
    mut read: impl FnMut(&mut Reader<'a>) -> Result<T>,
) -> Result<Option<T>> {
    if input.version() == 1 { read(input).map(Some) } else { input.optional(read) }
}

fn read_kernel(input: &mut Reader) -> Result<KernelFacts> {
    let answer = |input: &mut Reader| Ok(read_answer(input)?.map(<[u8]>::to_vec));
    let details = |input: &mut Reader| {
        Ok(KernelDetails { attributes: answer(input)?, arguments: input.list(|input| input.list(answer))? })
    };
    Ok(KernelFacts { name: input.bytes()?.to_vec(), details: read_details(input, details)? })
}

/// Checks all that [`read_kernel`] reads, and allocates nothing.
fn skip_kernel(input: &mut Reader) -> Result<()> {
    let answer = |input: &mut Reader| read_answer(input).map(drop);
    input.bytes()?;
    let details =
        |input: &mut Reader| answer(input).and_then(|()| input.list(|input| input.list(answer).map(drop)));
    read_details(input, |input| details(input).map(drop)).map(drop)
}

fn read_answer<'a>(input: &mut Reader<'a>) -> Result<Result<&'a [u8], Status>> {
    Ok(match input.number()? {
        0 => Ok(input.bytes()?),
        status => {
            Err(Status::try_from(status as i64).map_err(|_| input.damaged("a status is out of range"))?)
        }
    })
}

sent_as_encoded!(Entry, |entry| entry.encoded().to_vec(), Entry::decode);
