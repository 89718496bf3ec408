//! All that speaks to a remote, or signs for one. absent.rs stands in for it without the feature `remote`.

mod bulk;
mod helper;
mod keys;
mod store;

use std::sync::Arc;
use std::time::Duration;

pub use bulk::{pull, push};
pub use helper::serve;
pub use keys::keygen;
use keys::{Secret, Trusted};
use oclshim_core::base::status::OCLSHIM_ERROR_NEWER_FORMAT;
use oclshim_core::base::{Error, Result};
use oclshim_core::format::Entry;
use oclshim_core::model::Key;
use oclshim_core::settings::remote::{
    ADDRESS_VARIABLE, Address, PATIENCE, RemoteSettings, SIGNING_VARIABLE, malformed,
};
use store::{Store, Timed};

/// A store with the keys for it.
struct Remote {
    store: Arc<dyn Store>,
    trusted: Trusted,
    /// An error if the user's key is of no use.
    secret: Result<Option<Secret>>,
    timeout: Duration,
}

enum Fetched {
    Nothing,
    Entry(Entry),
    Rejected(Error),
    /// It is signed, and a later release made it. It is left in its place.
    Newer,
}

impl Remote {
    fn open() -> Result<Remote> {
        let unset = || malformed(ADDRESS_VARIABLE, "is not set; set it to a URL such as s3://bucket/folder");
        let settings = RemoteSettings::of(Address::current().ok_or_else(unset)?)?;
        let trusted = Trusted::read(&settings.trusted)?;
        // What it signed would replace entries that the others do trust.
        let read_secret = |keys| match Secret::read(keys)? {
            secret if trusted.has(&secret.public()) => Ok(secret),
            secret => Err(malformed(
                SIGNING_VARIABLE,
                format_args!(
                    "is not a trusted key; add {} to OCLSHIM_REMOTE_TRUST",
                    keys::spell(&secret.public())
                ),
            )),
        };
        let secret = settings.signing.as_ref().map(read_secret).transpose();
        let store = store::open(&settings.address, settings.timeout)?;
        Ok(Remote { store, trusted, secret, timeout: settings.timeout })
    }

    fn briefly(&self) -> Timed<'_> {
        Timed(&self.store, self.timeout)
    }

    fn patiently(&self) -> Timed<'_> {
        Timed(&self.store, self.timeout.max(PATIENCE))
    }

    fn fetch(&self, store: Timed, key: &Key) -> Result<Fetched> {
        let name = store::entry_name(key);
        let Some(object) = store.run(move |store| store.get(&name))? else { return Ok(Fetched::Nothing) };
        Ok(match self.trusted.verify(key, &object).map(|entry| Entry::decode(entry.to_vec())) {
            Ok(Ok(entry)) if entry.facts.key == *key => Fetched::Entry(entry),
            Ok(Ok(_)) => Fetched::Rejected(keys::swapped()),
            Ok(Err(error)) if error.status == OCLSHIM_ERROR_NEWER_FORMAT => Fetched::Newer,
            Ok(Err(error)) | Err(error) => Fetched::Rejected(error),
        })
    }

    /// Asks for an entry that is not there, so that a store that is down costs one short timeout.
    fn check_answers(&self) -> Result<()> {
        self.fetch(self.briefly(), &Key::default()).map(drop)
    }

    fn signing_key(&self) -> Result<&Secret> {
        self.secret.as_ref().map_err(Error::clone)?.as_ref().ok_or_else(keys::no_secret)
    }

    fn upload(&self, key: &Key, entry: &[u8]) -> Result<()> {
        let secret = self.signing_key()?;
        let (name, object) = (store::entry_name(key), secret.sign(key, entry)?);
        self.patiently().run(move |store| store.put(&name, &object))
    }
}

/// Finds what builds would silently work around. It asks the store for an entry, and writes nothing.
pub fn check() -> Result<()> {
    if Address::current().is_none() {
        return Ok(());
    }
    let remote = Remote::open()?;
    remote.check_answers()?;
    remote.secret.map(drop)
}
