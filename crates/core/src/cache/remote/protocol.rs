//! What a process and its helper say to each other. Both are of one release, and nothing is kept.

use crate::base::{Error, RELEASE, Result};
use crate::format::{Format, Reader};
use crate::model::Key;

static FORMAT: Format = Format { magic: b"OCLSHIMH", version: RELEASE as u64, noun: "helper's message" };

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Ask {
    Get,
    /// Takes the lease if it is free, and if this helper can upload.
    Claim,
    /// Only says whether someone has the lease.
    Watch,
    /// Gives up the lease, after the uploads that came before.
    Release,
    /// The same, and tells those who wait that no entry will come.
    Abandon,
    /// It is answered at once.
    Upload,
    /// It is answered when all that came before is done.
    Flush,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Answer {
    /// There is no entry, nobody to wait for, or no right to upload.
    Nothing,
    /// With the entry, if one was asked for. A trusted key has signed it.
    Done,
    /// Someone else has the lease.
    Busy,
    /// With the reason why what is there cannot be trusted.
    Rejected,
    /// With the reason why this helper will write no more. It still reads.
    Unwritable,
    /// With the reason. The helper is of no more use.
    Failed,
}

const ASKS: &[Ask] = &[Ask::Get, Ask::Claim, Ask::Watch, Ask::Release, Ask::Abandon, Ask::Upload, Ask::Flush];
const ANSWERS: &[Answer] =
    &[Answer::Nothing, Answer::Done, Answer::Busy, Answer::Rejected, Answer::Unwritable, Answer::Failed];

pub(super) fn encode_ask(ask: Ask, key: &Key, bytes: &[u8]) -> Vec<u8> {
    let mut out = FORMAT.writer();
    out.number(ask as u64).bytes(key).bytes(bytes);
    out.finish()
}

pub(super) fn decode_ask(message: &[u8]) -> Result<(Ask, Key, Vec<u8>)> {
    decode(message, |input| Ok((input.one_of(ASKS)?, input.key()?, input.bytes()?.into())))
}

pub(super) fn encode_answer(answer: Answer, bytes: &[u8]) -> Vec<u8> {
    let mut out = FORMAT.writer();
    out.number(answer as u64).bytes(bytes);
    out.finish()
}

pub(super) fn decode_answer(message: &[u8]) -> Result<(Answer, Vec<u8>)> {
    decode(message, |input| Ok((input.one_of(ANSWERS)?, input.bytes()?.into())))
}

fn decode<T>(message: &[u8], read: impl FnOnce(&mut Reader) -> Result<T>) -> Result<T> {
    FORMAT.decode(message, |input| match input.version() == FORMAT.version {
        true => read(input),
        false => Err(Error::unsupported("the library and the command are of different releases")),
    })
}
