//! A cache entry as a remote holds it, with a signature. The command makes and checks signatures.

use super::envelope::Format;
use crate::base::Result;
use crate::model::Key;

pub static FORMAT: Format = Format { magic: b"OCLSHIMS", version: 1, noun: "signed entry" };

/// An Ed25519 public key.
pub type Signer = [u8; 32];

#[derive(Debug, PartialEq, Eq)]
pub struct Signed<'a> {
    pub key: Key,
    pub signer: Signer,
    pub signature: [u8; 64],
    /// Not to be decoded before the signature has been checked.
    pub entry: &'a [u8],
}

/// What is signed. Its start keeps a signature that was made for anything else from passing.
pub fn statement(key: &Key, entry: &[u8]) -> Vec<u8> {
    [b"oclshim signed entry 1\0".as_slice(), key, blake3::hash(entry).as_bytes()].concat()
}

impl<'a> Signed<'a> {
    pub fn encode(&self) -> Vec<u8> {
        let mut out = FORMAT.writer();
        out.bytes(self.key).bytes(self.signer).bytes(self.signature).bytes(self.entry);
        out.finish()
    }

    pub fn decode(bytes: &'a [u8]) -> Result<Signed<'a>> {
        FORMAT.decode(bytes, |input| {
            let malformed = |_| FORMAT.damaged("its signature is malformed");
            Ok(Signed {
                key: input.key()?,
                signer: input.bytes()?.try_into().map_err(malformed)?,
                signature: input.bytes()?.try_into().map_err(malformed)?,
                entry: input.bytes()?,
            })
        })
    }
}
