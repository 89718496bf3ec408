//! The keys that OCLSHIM_REMOTE_TRUST and OCLSHIM_REMOTE_SIGNING_KEY give. No message repeats their text.

use std::fmt::Display;
use std::path::PathBuf;

use crate::base::status::{OCLSHIM_ERROR_INVALID_SETTING, OCLSHIM_ERROR_UNSUPPORTED};
use crate::base::{Error, Result};
use crate::format::signed::Signer;
use crate::model::{from_hex, hex};
use crate::os::parse::{parse_path, variable};
use crate::os::{files, paths};

pub const TRUST_VARIABLE: &str = "OCLSHIM_REMOTE_TRUST";
pub const SIGNING_VARIABLE: &str = "OCLSHIM_REMOTE_SIGNING_KEY";
const PUBLIC: &str = "ed25519:";
pub const SECRET: &str = "ed25519-secret:";
const MAX_FILE_SIZE: usize = 1 << 20;

pub fn malformed(name: &str, fault: impl Display) -> Error {
    Error::new(OCLSHIM_ERROR_INVALID_SETTING, format!("{name} {fault}"))
}

pub fn spell(signer: &Signer) -> String {
    format!("{PUBLIC}{}", hex(signer))
}

/// Where a variable says that keys are.
#[derive(Clone, PartialEq, Eq)]
pub enum Keys {
    Given(String),
    File(PathBuf),
}

impl Keys {
    pub fn named_by(name: &str) -> Result<Option<Keys>> {
        let Some(value) = variable(name) else { return Ok(None) };
        let text = value.to_string_lossy();
        if [PUBLIC, SECRET].iter().any(|start| text.to_ascii_lowercase().contains(start)) {
            return Ok(Some(Keys::Given(text.into())));
        }
        let path = parse_path(value.as_encoded_bytes())
            .map_err(|expected| malformed(name, format_args!("should be {expected}")))?;
        Ok(Some(Keys::File(paths::absolute(&path).unwrap_or(path))))
    }

    /// Each line that is not blank, with its number, in lower case and without its comment.
    fn lines(&self, name: &str) -> Result<Vec<(usize, String)>> {
        let text = match self {
            Keys::Given(text) => text.clone(),
            // The message leaves out the path, which may be a secret that was pasted in part.
            Keys::File(path) => decode(&files::read(path, MAX_FILE_SIZE).map_err(|error| {
                let cause = error.message.replace(&path.display().to_string(), "the file");
                malformed(name, format_args!("is neither a key nor a file that can be read: {cause}"))
            })?),
        };
        let text = text.replace("\r\n", "\n").to_ascii_lowercase();
        let lines = text.split(['\n', '\r']).map(|line| line.split('#').next().unwrap_or_default());
        // Files that were joined have a byte order mark each.
        let lines = lines.map(|line| line.trim_matches(|c: char| c.is_whitespace() || c == '\u{feff}'));
        Ok((1..).zip(lines.map(String::from)).filter(|(_, line)| !line.is_empty()).collect())
    }

    /// The seed of the one secret key.
    pub fn secret(&self) -> Result<[u8; 32]> {
        let seed = match &self.lines(SIGNING_VARIABLE)?[..] {
            [(_, line)] => line.trim_matches(QUOTES).strip_prefix(SECRET).and_then(from_hex),
            _ => None,
        };
        let expected = "should have one secret key, which is `ed25519-secret:` and 64 hexadecimal digits";
        seed.ok_or_else(|| malformed(SIGNING_VARIABLE, expected))
    }
}

/// PowerShell's `>` writes UTF-16.
fn decode(bytes: &[u8]) -> String {
    let wide = |rest: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&Vec::from_iter(rest.as_chunks().0.iter().copied().map(unit)))
    };
    match bytes {
        [0xFF, 0xFE, rest @ ..] => wide(rest, u16::from_le_bytes),
        [0xFE, 0xFF, rest @ ..] => wide(rest, u16::from_be_bytes),
        _ => String::from_utf8_lossy(bytes).into(),
    }
}

const QUOTES: [char; 2] = ['"', '\''];

/// The public keys whose entries may run.
pub struct Trusted(pub Vec<Signer>);

impl Trusted {
    /// A file is read anew each time, so that taking a key out of it acts at once.
    pub fn read(keys: &Keys) -> Result<Trusted> {
        let mut signers = Vec::new();
        for (number, line) in keys.lines(TRUST_VARIABLE)? {
            let refuse = |fault| malformed(&format!("{TRUST_VARIABLE}, line {number},"), fault);
            signers.extend(keys_in(&line).map_err(refuse)?);
        }
        Ok(Trusted(signers))
    }

    pub fn check(&self, signer: &Signer) -> Result<()> {
        let untrusted = || format!("its signer {} is not trusted", spell(signer));
        self.0
            .contains(signer)
            .then_some(())
            .ok_or_else(|| Error::new(OCLSHIM_ERROR_UNSUPPORTED, untrusted()))
    }
}

/// A line is one or more keys, separated by spaces or commas, and then perhaps a label.
fn keys_in(line: &str) -> Result<Vec<Signer>, &'static str> {
    if line.contains(SECRET) {
        return Err("has a secret key; a reader needs only the public one");
    }
    let words = line.split(|c: char| c.is_whitespace() || c == ',').filter(|word| !word.is_empty());
    let signers =
        Vec::from_iter(words.map_while(|word| from_hex(word.trim_matches(QUOTES).strip_prefix(PUBLIC)?)));
    match signers.len() {
        0 => {
            Err("should start with a public key, which is `ed25519:` and 64 hexadecimal digits, or with `#`")
        }
        count if count < line.matches(PUBLIC).count() => {
            Err("has a key in its label; give that key a line of its own, or put `#` before it")
        }
        _ => Ok(signers),
    }
}
