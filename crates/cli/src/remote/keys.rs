//! Ed25519 keys: making them, reading them, signing and verifying.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use oclshim_core::base::status::{OCLSHIM_ERROR_DAMAGED, OCLSHIM_ERROR_IO};
use oclshim_core::base::{Error, Result, check_limit};
use oclshim_core::format::signed::{Signed, Signer, statement};
use oclshim_core::model::{Key, from_hex, hex};
use oclshim_core::settings::remote::{Keys, SIGNING_VARIABLE, TRUST_VARIABLE, malformed};
use ring::rand::{SystemRandom, generate};
use ring::signature::{ED25519, Ed25519KeyPair, KeyPair, UnparsedPublicKey};
use serde_json::json;

use super::store::MAX_OBJECT_SIZE;
use crate::output;

const PUBLIC: &str = "ed25519:";
const SECRET: &str = "ed25519-secret:";

pub fn spell(signer: &Signer) -> String {
    format!("{PUBLIC}{}", hex(signer))
}

/// In lower case. Spaces, commas or lines part them, and `#` starts a comment.
fn words(name: &str, keys: &Keys) -> Result<Vec<String>> {
    let bytes = match keys {
        Keys::Given(text) => text.clone().into_bytes(),
        // The message leaves out the path, which may be a secret that was pasted in part.
        Keys::File(path) => std::fs::read(path).map_err(|cause| {
            malformed(name, format_args!("is neither a key nor a file that can be read: {cause}"))
        })?,
    };
    // What is left of a byte order mark, and of PowerShell's UTF-16, is the ASCII.
    let text: String = bytes.into_iter().filter(|byte| (1..128).contains(byte)).map(char::from).collect();
    let lines = text.lines().filter_map(|line| line.split('#').next());
    let words = lines.flat_map(|line| line.split([' ', '\t', '\r', ',', ';', '"', '\'']));
    Ok(words.filter(|word| !word.is_empty()).map(str::to_ascii_lowercase).collect())
}

pub struct Trusted(Vec<Signer>);

impl Trusted {
    pub fn read(keys: &Keys) -> Result<Trusted> {
        let words = words(TRUST_VARIABLE, keys)?;
        if words.iter().any(|word| word.starts_with(SECRET)) {
            return Err(malformed(TRUST_VARIABLE, "has a secret key; a reader needs only the public one"));
        }
        let signers: Option<Vec<_>> = words.iter().map(|word| from_hex(word.strip_prefix(PUBLIC)?)).collect();
        let expected = "should have public keys, each `ed25519:` and 64 hexadecimal digits";
        signers.filter(|all| !all.is_empty()).map(Trusted).ok_or_else(|| malformed(TRUST_VARIABLE, expected))
    }

    pub fn has(&self, signer: &Signer) -> bool {
        self.0.contains(signer)
    }

    /// Gives the entry in `object`, if a trusted key has signed it for `key`.
    pub fn verify<'a>(&self, key: &Key, object: &'a [u8]) -> Result<&'a [u8]> {
        let signed = Signed::decode(object)?;
        if !self.has(&signed.signer) {
            let signer = spell(&signed.signer);
            return Err(Error::new(OCLSHIM_ERROR_DAMAGED, format!("its signer {signer} is not trusted")));
        }
        if signed.key != *key {
            return Err(swapped());
        }
        check_signature(&signed).map(|()| signed.entry)
    }
}

fn check_signature(signed: &Signed) -> Result<()> {
    UnparsedPublicKey::new(&ED25519, signed.signer)
        .verify(&statement(&signed.key, signed.entry), &signed.signature)
        .map_err(|_| Error::new(OCLSHIM_ERROR_DAMAGED, "its signature is false"))
}

pub fn swapped() -> Error {
    Error::new(OCLSHIM_ERROR_DAMAGED, "it is filed under another entry's name")
}

pub fn no_secret() -> Error {
    malformed(SIGNING_VARIABLE, "is not set; set it to the file that `oclshim keygen` made")
}

pub struct Secret(Ed25519KeyPair);

impl Secret {
    fn from_seed(seed: &[u8; 32]) -> Secret {
        Secret(Ed25519KeyPair::from_seed_unchecked(seed).expect("any 32 bytes are a seed"))
    }

    pub fn read(keys: &Keys) -> Result<Secret> {
        let seed = match &words(SIGNING_VARIABLE, keys)?[..] {
            [word] => word.strip_prefix(SECRET).and_then(from_hex),
            _ => None,
        };
        let expected = "should have one secret key, which is `ed25519-secret:` and 64 hexadecimal digits";
        seed.as_ref().map(Secret::from_seed).ok_or_else(|| malformed(SIGNING_VARIABLE, expected))
    }

    pub fn public(&self) -> Signer {
        self.0.public_key().as_ref().try_into().expect("a public key has 32 bytes")
    }

    pub fn sign(&self, key: &Key, entry: &[u8]) -> Result<Vec<u8>> {
        let signature = self.0.sign(&statement(key, entry)).as_ref().try_into().expect("it has 64 bytes");
        let object = Signed { key: *key, signer: self.public(), signature, entry }.encode();
        check_limit("the size of a signed entry", object.len(), MAX_OBJECT_SIZE).map(|()| object)
    }
}

pub fn random() -> Result<[u8; 32]> {
    let bytes = generate(&SystemRandom::new());
    Ok(bytes.map_err(|_| Error::new(OCLSHIM_ERROR_IO, "the system gives no random numbers"))?.expose())
}

/// `oclshim keygen`.
pub fn keygen(file: &Path, json: bool) -> Result<ExitCode> {
    let seed = random()?;
    let public = spell(&Secret::from_seed(&seed).public());
    let write = || {
        // Only its owner can read a temporary file.
        let path = std::path::absolute(file)?;
        let mut draft =
            tempfile::NamedTempFile::new_in(path.parent().unwrap_or(&path)).map_err(|cause| cause.kind())?;
        writeln!(draft, "# Keep this secret. Its public key is {public}\n{SECRET}{}", hex(&seed))?;
        draft.as_file().sync_all()?;
        Ok(draft.persist_noclobber(path)?)
    };
    write().map_err(|cause| Error::io("create", file, cause))?;
    let report = json!({ "public_key": public, "secret_key_file": file.to_string_lossy() });
    output::report_as(&report, json, || public + "\n").map(|()| ExitCode::SUCCESS)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn nothing_passes_but_what_a_trusted_key_signed_for_that_name() {
        let (secret, stranger, key) = (Secret::from_seed(&[1; 32]), Secret::from_seed(&[2; 32]), [7; 32]);
        let (trusted, good) = (Trusted(vec![secret.public()]), secret.sign(&key, b"entry").unwrap());
        assert_eq!(trusted.verify(&key, &good), Ok(&b"entry"[..]));

        let refusal = |key: &Key, object: &[u8]| trusted.verify(key, object).unwrap_err().message;
        let (ours, theirs) = (|| Signed::decode(&good).unwrap(), stranger.sign(&key, b"entry").unwrap());
        assert!(refusal(&key, &theirs).contains("is not trusted"));
        assert!(refusal(&[8; 32], &good).contains("another entry's name"));
        // Each of these has a right checksum.
        let renamed = Signed { key: [8; 32], ..ours() };
        let altered = Signed { entry: b"entrz", ..ours() };
        let claimed = Signed { signer: secret.public(), ..Signed::decode(&theirs).unwrap() };
        for forged in [renamed, altered, claimed] {
            assert_eq!(refusal(&forged.key, &forged.encode()), "its signature is false");
        }
        (0..good.len()).for_each(|size| assert!(refusal(&key, &good[..size]).contains("damaged")));
    }
}
