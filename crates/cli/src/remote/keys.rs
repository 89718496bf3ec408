//! Ed25519 keys: making them, signing and verifying.

use std::io::Write;
use std::path::Path;
use std::process::ExitCode;

use ed25519_compact::{KeyPair, PublicKey, Seed, Signature};
use oclshim_core::base::status::{OCLSHIM_ERROR_DAMAGED, OCLSHIM_ERROR_IO};
use oclshim_core::base::{Error, Result, check_limit};
use oclshim_core::format::signed::{Signed, Signer, statement};
use oclshim_core::model::{Key, hex};
use oclshim_core::settings::remote::{Keys, SECRET, SIGNING_VARIABLE, Trusted, malformed, spell};
use serde_json::json;

use super::store::MAX_OBJECT_SIZE;
use crate::output;

/// Fails unless a trusted key has signed the entry in `object` for `key`.
pub fn verify(trusted: &Trusted, key: &Key, object: &[u8]) -> Result<()> {
    let signed = Signed::decode(object)?;
    trusted.check(&signed.signer)?;
    if signed.key != *key {
        return Err(swapped());
    }
    PublicKey::new(signed.signer)
        .verify(statement(&signed.key, signed.entry), &Signature::new(signed.signature))
        .map_err(|_| Error::new(OCLSHIM_ERROR_DAMAGED, "its signature is false"))
}

pub fn swapped() -> Error {
    Error::new(OCLSHIM_ERROR_DAMAGED, "it is filed under another entry's name")
}

pub fn no_secret() -> Error {
    malformed(SIGNING_VARIABLE, "is not set; set it to the file that `oclshim keygen` made")
}

pub struct Secret(KeyPair);

impl Secret {
    fn from_seed(seed: [u8; 32]) -> Result<Secret> {
        let weak = |_| malformed(SIGNING_VARIABLE, "is all zeros; make a key with `oclshim keygen`");
        KeyPair::try_from_seed(Seed::new(seed)).map(Secret).map_err(weak)
    }

    pub fn read(keys: &Keys) -> Result<Secret> {
        Secret::from_seed(keys.secret()?)
    }

    pub fn public(&self) -> Signer {
        *self.0.pk
    }

    pub fn sign(&self, key: &Key, entry: &[u8]) -> Result<Vec<u8>> {
        let signature = *self.0.sk.sign(statement(key, entry), None);
        let object = Signed { key: *key, signer: self.public(), signature, entry }.encode();
        check_limit("the size of a signed entry", object.len(), MAX_OBJECT_SIZE).map(|()| object)
    }
}

pub fn random() -> Result<[u8; 32]> {
    let mut bytes = [0; 32];
    getrandom::fill(&mut bytes)
        .map_err(|_| Error::new(OCLSHIM_ERROR_IO, "the system gives no random numbers"))?;
    Ok(bytes)
}

/// `oclshim keygen`.
pub fn keygen(file: &Path, json: bool) -> Result<ExitCode> {
    let seed = random()?;
    let public = spell(&Secret::from_seed(seed)?.public());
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
        let (secret, stranger, key) =
            (Secret::from_seed([1; 32]).unwrap(), Secret::from_seed([2; 32]).unwrap(), [7; 32]);
        let (trusted, good) = (Trusted(vec![secret.public()]), secret.sign(&key, b"entry").unwrap());
        assert_eq!(verify(&trusted, &key, &good), Ok(()));

        let refusal = |key: &Key, object: &[u8]| verify(&trusted, key, object).unwrap_err().to_string();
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
