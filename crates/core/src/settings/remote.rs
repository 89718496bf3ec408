//! The remote's variables. They may hold secrets, so no message repeats a value.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

use crate::base::status::OCLSHIM_ERROR_INVALID_SETTING;
use crate::base::{Error, Result};
use crate::os::parse::{parse_path, parse_switch, parse_time, variable};
use crate::os::paths;

pub const ADDRESS_VARIABLE: &str = "OCLSHIM_REMOTE";
pub const TRUST_VARIABLE: &str = "OCLSHIM_REMOTE_TRUST";
pub const SIGNING_VARIABLE: &str = "OCLSHIM_REMOTE_SIGNING_KEY";
pub(crate) const TIMEOUT_VARIABLE: &str = "OCLSHIM_REMOTE_TIMEOUT";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(3);
/// The least timeout for work that no application waits for.
pub const PATIENCE: Duration = Duration::from_secs(60);
/// Any longer might overflow the clock.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 3600);
const SCHEMES: &[&str] = &["s3", "redis", "rediss", "valkey", "valkeys", "http", "https"];

pub fn malformed(name: &str, fault: impl std::fmt::Display) -> Error {
    Error::new(OCLSHIM_ERROR_INVALID_SETTING, format!("{name} {fault}"))
}

/// A URL, which may hold a password.
#[derive(Clone, PartialEq, Eq)]
pub struct Address(String);

impl Address {
    /// `None` if there is no remote.
    pub fn current() -> Option<Address> {
        let text = variable(ADDRESS_VARIABLE)?;
        (parse_switch(text.as_encoded_bytes()) != Some(false)).then(|| Address(text.to_string_lossy().into()))
    }

    pub fn with_secrets(&self) -> &str {
        &self.0
    }

    fn parts(&self) -> Option<(&'static str, &str)> {
        let (scheme, rest) = self.0.split_once("://")?;
        Some((SCHEMES.iter().find(|known| scheme.eq_ignore_ascii_case(known))?, rest))
    }

    /// Without the user, the password and the query, even where they are not properly escaped.
    pub fn shown(&self) -> String {
        let Some((scheme, rest)) = self.parts() else { return "(not a URL)".into() };
        let (start, end) =
            (rest.rfind('@').map_or(0, |at| at + 1), rest.find(['?', '#']).unwrap_or(rest.len()));
        format!("{scheme}://{}", rest.get(start..end).unwrap_or("..."))
    }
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
        if ["ed25519:", "ed25519-secret:"].iter().any(|start| text.to_ascii_lowercase().contains(start)) {
            return Ok(Some(Keys::Given(text.into())));
        }
        let path = parse_path(value.as_encoded_bytes())
            .map_err(|expected| malformed(name, format_args!("should be {expected}")))?;
        Ok(Some(Keys::File(paths::absolute(&path).unwrap_or(path))))
    }
}

#[derive(Clone, PartialEq, Eq)]
pub struct RemoteSettings {
    pub address: Address,
    pub trusted: Keys,
    pub signing: Option<Keys>,
    pub timeout: Duration,
}

impl RemoteSettings {
    /// The error says why the remote is not used.
    pub fn of(address: Address) -> Result<RemoteSettings> {
        if address.parts().is_none() {
            let expected =
                "should be a URL such as s3://bucket/folder, valkey://host:6379 or https://host/folder";
            return Err(malformed(ADDRESS_VARIABLE, expected));
        }
        let untrusting = "is not set, so the remote is not used; set it to the public key of whoever \
                          writes the entries, which `oclshim keygen` prints";
        let trusted = Keys::named_by(TRUST_VARIABLE)?.ok_or_else(|| malformed(TRUST_VARIABLE, untrusting))?;
        let timeout = variable(TIMEOUT_VARIABLE)
            .map_or(Some(DEFAULT_TIMEOUT), |text| parse_time(&text.to_string_lossy()))
            .filter(|time| !time.is_zero())
            .ok_or_else(|| malformed(TIMEOUT_VARIABLE, "should be a time such as 3s or 500ms"))?;
        let signing = Keys::named_by(SIGNING_VARIABLE)?;
        Ok(RemoteSettings { address, trusted, signing, timeout: timeout.min(LONGEST_TIMEOUT) })
    }
}

/// Absolute, since a worker changes its working directory.
pub(crate) fn key_files() -> impl Iterator<Item = (&'static str, Option<OsString>)> {
    [TRUST_VARIABLE, SIGNING_VARIABLE].into_iter().filter_map(|name| match Keys::named_by(name) {
        Ok(Some(Keys::File(path))) => Some((name, Some(path.into()))),
        _ => None,
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_secret_is_shown() {
        for (url, shown) in [
            ("S3://bucket/folder", "s3://bucket/folder"),
            ("redis://user:secret@host:1/2", "redis://host:1/2"),
            ("redis://:se/cr@et@host", "redis://host"),
            ("redis://:se#cret@host", "redis://..."),
            ("https://host/a?token=secret", "https://host/a"),
            ("https://host/a?token=se@cret", "https://..."),
            ("user:secret@host", "(not a URL)"),
        ] {
            assert_eq!(Address(url.into()).shown(), shown);
        }
    }
}
