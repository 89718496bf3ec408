//! The remote's variables. They may hold secrets, so no message repeats a value.

use std::ffi::OsString;
use std::path::PathBuf;
use std::time::Duration;

pub use super::keys::{Keys, SECRET, SIGNING_VARIABLE, TRUST_VARIABLE, Trusted, malformed, spell};
use crate::base::Result;
use crate::os::parse::{parse_path, parse_switch, parse_time, spell_folder, variable};
use crate::os::paths;

pub const ADDRESS_VARIABLE: &str = "OCLSHIM_REMOTE";
pub(crate) const TIMEOUT_VARIABLE: &str = "OCLSHIM_REMOTE_TIMEOUT";
const DEFAULT_TIMEOUT: Duration = Duration::from_secs(3);
/// The least timeout for work that no application waits for.
pub const PATIENCE: Duration = Duration::from_secs(60);
/// Any longer might overflow the clock.
const LONGEST_TIMEOUT: Duration = Duration::from_secs(24 * 3600);
const SCHEMES: &[&str] =
    &["s3", "gs", "az", "redis", "rediss", "valkey", "valkeys", "http", "https", "webdav", "webdavs"];

/// What OCLSHIM_REMOTE names.
#[derive(Clone, PartialEq, Eq)]
pub enum Address {
    /// Absolute.
    Folder(PathBuf),
    /// It has one of our schemes, and may hold a password.
    Url(String),
    Malformed,
}

impl Address {
    /// `None` if there is no remote.
    pub fn current() -> Option<Address> {
        let text = variable(ADDRESS_VARIABLE)?;
        (parse_switch(text.as_encoded_bytes()) != Some(false))
            .then(|| Address::parse(text.as_encoded_bytes()))
    }

    fn parse(bytes: &[u8]) -> Address {
        let text = String::from_utf8_lossy(bytes);
        let path = match text.split_once("://") {
            Some((scheme, _)) if SCHEMES.iter().any(|known| scheme.eq_ignore_ascii_case(known)) => {
                return Address::Url(text.into());
            }
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file") => path_in_url(rest),
            // A bare word is more likely a host or a bucket that lacks its scheme, and may hold a password.
            _ => parse_path(bytes)
                .ok()
                .filter(|path| path.has_root() || path.starts_with(".") || path.starts_with("..")),
        };
        path.and_then(paths::absolute).map_or(Address::Malformed, Address::Folder)
    }

    /// Without the user, the password and the query, even where the URL is cut short or not properly escaped.
    pub fn shown(&self) -> String {
        let (scheme, rest) = match self {
            Address::Folder(path) => return path.display().to_string(),
            Address::Url(url) => url.split_once("://").unwrap_or_default(),
            Address::Malformed => return "(not a folder or a URL)".into(),
        };
        let (start, end) =
            (rest.rfind('@').map_or(0, |at| at + 1), rest.find(['?', '#']).unwrap_or(rest.len()));
        // What follows a colon and is no port is a password that has lost its `@`.
        let is_host = |place: &&str| {
            let authority = place.split('/').next().unwrap_or_default();
            let after_address =
                authority.strip_prefix('[').and_then(|it| it.split_once(']')).map(|(_, rest)| rest);
            let port = after_address.unwrap_or(authority).split_once(':').map(|(_, port)| port);
            !authority.starts_with(':') && port.is_none_or(|port| port.parse::<u16>().is_ok())
        };
        format!("{}://{}", scheme.to_ascii_lowercase(), rest.get(start..end).filter(is_host).unwrap_or("..."))
    }
}

/// What follows `file://`, which on Windows has a slash before its drive.
fn path_in_url(rest: &str) -> Option<PathBuf> {
    let bytes = Vec::from_iter(percent_encoding::percent_decode_str(rest));
    let below_root = bytes.strip_prefix(b"/")?;
    Some(
        paths::from_bytes(if paths::split_drive(below_root).0.is_empty() { &bytes } else { below_root })
            .into(),
    )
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
        if address == Address::Malformed {
            let expected =
                "should be a folder such as /shared/kernels or ./kernels, or a URL that starts with";
            return Err(malformed(ADDRESS_VARIABLE, format_args!("{expected} {}://", SCHEMES.join("://, "))));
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

/// Those of the remote's variables that name files, made absolute, since a worker leaves the working directory.
pub(crate) fn with_absolute_paths(address: Option<&Address>) -> Vec<(&'static str, OsString)> {
    let key_files =
        [TRUST_VARIABLE, SIGNING_VARIABLE].into_iter().filter_map(|name| match Keys::named_by(name) {
            Ok(Some(Keys::File(path))) => Some((name, path.into())),
            _ => None,
        });
    let of_others = [
        "SSL_CERT_FILE",
        "SSL_CERT_DIR",
        "AWS_CA_BUNDLE",
        "AWS_CONFIG_FILE",
        "AWS_SHARED_CREDENTIALS_FILE",
        "GOOGLE_APPLICATION_CREDENTIALS",
    ];
    let others = of_others.into_iter().filter_map(|name| {
        Some((name, paths::absolute(parse_path(variable(name)?.as_encoded_bytes()).ok()?)?.into()))
    });
    let folder = match address {
        Some(Address::Folder(path)) => Some((ADDRESS_VARIABLE, spell_folder(path.clone()).into())),
        _ => None,
    };
    key_files.chain(others).chain(folder).collect()
}

/// Whether a variable may hold a password, a token or a signing key.
pub(crate) fn may_be_secret(name: &[u8]) -> bool {
    let name = name.to_ascii_uppercase();
    [ADDRESS_VARIABLE, SIGNING_VARIABLE].iter().any(|secret| name == secret.as_bytes())
        || ["AWS_", "AZURE_", "AZBLOB_", "GOOGLE_"].iter().any(|cloud| name.starts_with(cloud.as_bytes()))
        || name.ends_with(b"_PROXY")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_secret_is_shown() {
        for (url, shown) in [
            ("S3://bucket/folder", "s3://bucket/folder"),
            ("redis://user:secret@host:1/2", "redis://host:1/2"),
            ("redis://:secret@[::1]:1", "redis://[::1]:1"),
            ("redis://:se/cr@et@host", "redis://host"),
            ("redis://:se#cret@host", "redis://..."),
            ("valkey://ci:secret", "valkey://..."),
            ("valkey://ci:se]cret", "valkey://..."),
            ("valkey://:1234", "valkey://..."),
            ("https://host/a?token=secret", "https://host/a"),
            ("https://host/a?token=se@cret", "https://..."),
            ("user:secret@host", "(not a folder or a URL)"),
            ("ftp://user:secret@host", "(not a folder or a URL)"),
        ] {
            assert_eq!(Address::parse(url.as_bytes()).shown(), shown);
        }
    }
}
