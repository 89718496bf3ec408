//! The kinds of store. Each holds bytes under names, and none is trusted.
//!
//! ```text
//! v1/<key>.signed    a signed entry of format version 1
//! v1/index           on a site, which cannot be listed: the name of each, one to a line
//! leases/<key>       there while someone builds that key
//! ```
//!
//! No message repeats a URL or a server's own words, since either may hold a secret.

mod credentials;
mod http;
mod s3;
mod site;
mod valkey;

use std::fmt::Display;
use std::sync::{Arc, mpsc};
use std::thread;
use std::time::Duration;

use oclshim_core::base::status::{OCLSHIM_ERROR_IO, OCLSHIM_ERROR_UNSUPPORTED};
use oclshim_core::base::{Error, Result};
use oclshim_core::model::{Key, from_hex, hex};
use oclshim_core::settings::remote::{ADDRESS_VARIABLE, Address, malformed};
use oclshim_core::storage::remote::timed_out;
use url::Url;

pub const MAX_OBJECT_SIZE: usize = 256 << 20;
pub const ENTRIES: &str = "v1/";
pub const INDEX: &str = "v1/index";
/// A lease that is not renewed for this long, by the store's clock, is free.
pub const LEASE_TIME: Duration = Duration::from_secs(6);
/// What a lease holds after a build that left no entry.
pub const ABANDONED: &str = "abandoned";

pub fn entry_name(key: &Key) -> String {
    format!("{ENTRIES}{}.signed", hex(key))
}

/// For a name with or without its folders.
pub fn key_named(name: &str) -> Option<Key> {
    from_hex(name.trim().rsplit('/').next()?.strip_suffix(".signed")?)
}

pub fn lease_name(key: &Key) -> String {
    format!("leases/{}", hex(key))
}

/// What a live lease holds. It is never the same twice, so that S3 can tell one from the next.
pub fn token() -> Result<String> {
    super::keys::random().map(|bytes| hex(&bytes))
}

pub enum LeaseState {
    /// By the caller, just now.
    Taken,
    Held,
    /// There is nobody to wait for.
    Unheld,
}

impl LeaseState {
    /// Only a [`token`] is worth waiting for: a faulty store may answer every name with anything.
    fn of(content: &[u8]) -> LeaseState {
        let is_token = str::from_utf8(content).is_ok_and(|text| from_hex(text).is_some());
        if is_token { LeaseState::Held } else { LeaseState::Unheld }
    }
}

/// The defaults are those of a store that can only be read.
pub trait Store: Send + Sync {
    fn get(&self, name: &str) -> Result<Option<Vec<u8>>>;

    /// The names under [`ENTRIES`].
    fn list(&self) -> Result<Vec<String>>;

    fn takes_writes(&self) -> bool {
        false
    }

    fn put(&self, _name: &str, _bytes: &[u8]) -> Result<()> {
        Err(read_only())
    }

    fn remove(&self, _name: &str) -> Result<()> {
        Err(read_only())
    }

    fn look_at_lease(&self, _name: &str) -> Result<LeaseState> {
        Ok(LeaseState::Unheld)
    }

    /// Of several who ask at once, one takes it. Nobody takes one that has been abandoned.
    fn take_lease(&self, _name: &str) -> Result<LeaseState> {
        Err(read_only())
    }

    /// For another [`LEASE_TIME`].
    fn set_lease(&self, _name: &str, _content: &str) -> Result<()> {
        Err(read_only())
    }
}

/// It makes no connection yet.
pub fn open(address: &Address, connect_time: Duration) -> Result<Arc<dyn Store>> {
    let escape = "in a password, write / as %2F, ? as %3F and # as %23; in a path, write @ as %40";
    let url = Url::parse(address.with_secrets())
        .map_err(|cause| malformed(ADDRESS_VARIABLE, format_args!("is not a URL: {cause}; {escape}")))?;
    // Otherwise a part of the password would be taken for the host.
    let has_stray_at = url.password().is_none() && url.username().is_empty() && url.as_str().contains('@');
    if url.host_str().is_none_or(str::is_empty) || (has_stray_at && url.query().is_none()) {
        return Err(malformed(ADDRESS_VARIABLE, format_args!("names no host or bucket; {escape}")));
    }
    #[allow(deprecated, reason = "ring has no post-quantum key exchange, but builds quickly and everywhere")]
    let _ = rustls::crypto::ring::default_provider().install_default();
    Ok(match url.scheme() {
        "s3" => Arc::new(s3::Bucket::new(&url, connect_time)?),
        "http" | "https" => Arc::new(site::Site::new(url, connect_time)),
        _ => Arc::new(valkey::Server::new(&url, connect_time)?),
    })
}

/// A store with one time limit for all of a call: names, credentials, connecting, and a reply that never ends.
pub struct Timed<'a>(pub &'a Arc<dyn Store>, pub Duration);

impl Timed<'_> {
    /// A call that is late is left to run until the process ends.
    pub fn run<T: Send + 'static>(
        &self,
        call: impl FnOnce(&dyn Store) -> Result<T> + Send + 'static,
    ) -> Result<T> {
        let (store, (sender, result)) = (self.0.clone(), mpsc::channel());
        thread::Builder::new().spawn(move || _ = sender.send(call(&*store))).map_err(unreachable)?;
        result.recv_timeout(self.1).unwrap_or_else(|_| Err(timed_out(self.1)))
    }
}

fn unreachable(cause: impl Display) -> Error {
    Error::new(OCLSHIM_ERROR_IO, format!("the remote gave no whole answer: {cause}"))
}

/// The store is there, and has said no.
fn refusal(why: impl Display) -> Error {
    Error::unsupported(format!("the remote refused: {why}"))
}

pub fn is_refusal(error: &Error) -> bool {
    error.status == OCLSHIM_ERROR_UNSUPPORTED
}

pub fn read_only() -> Error {
    Error::unsupported(
        "a site is read-only; `oclshim cache push --site FOLDER` writes the files for it to serve",
    )
}
