//! A store together with the keys for it: only trusted entries come out, and only signed ones go in.

use std::sync::Arc;
use std::time::Duration;

use oclshim_core::base::status::OCLSHIM_ERROR_NEWER_FORMAT;
use oclshim_core::base::{Error, Result};
use oclshim_core::format::Entry;
use oclshim_core::model::Key;
use oclshim_core::settings::remote::{
    ADDRESS_VARIABLE, Address, Keys, PATIENCE, RemoteSettings, SIGNING_VARIABLE, TRUST_VARIABLE, Trusted,
    malformed, spell,
};

use super::keys::{self, Secret};
use super::store::{self, Limit, Retrying, Store};

pub struct Client {
    pub store: Arc<dyn Store>,
    settings: RemoteSettings,
    /// An error if the user's key is of no use.
    secret: Option<Result<Secret>>,
}

pub enum Fetched {
    Nothing,
    Entry(Box<Entry>),
    Rejected(Error),
    /// It is signed, and a later release made it. It is left in its place.
    Newer,
}

impl Client {
    pub fn open() -> Result<Client> {
        let unset = || {
            malformed(ADDRESS_VARIABLE, "is not set; set it to a folder, or a URL such as s3://bucket/folder")
        };
        let settings = RemoteSettings::of(Address::current().ok_or_else(unset)?)?;
        if Trusted::read(&settings.trusted)?.0.is_empty() {
            return Err(malformed(TRUST_VARIABLE, "has no key, so the remote is not used"));
        }
        let secret = settings.signing.as_ref().map(Secret::read);
        Ok(Client { store: store::open(&settings.address)?, settings, secret })
    }

    pub fn trust_list(&self) -> &Keys {
        &self.settings.trusted
    }

    pub fn briefly(&self, time: Duration) -> Retrying<'_> {
        Retrying::new(&self.store, Limit::brief(time))
    }

    pub fn patiently(&self) -> Retrying<'_> {
        Retrying::new(&self.store, Limit::patient(self.settings.timeout.max(PATIENCE)))
    }

    pub fn fetch(&self, store: Retrying, key: &Key) -> Result<Fetched> {
        let name = store::entry_name(key);
        let Some(object) = store.run(move |store| store.get(&name))? else { return Ok(Fetched::Nothing) };
        let verified = keys::verify(&Trusted::read(self.trust_list())?, key, &object);
        Ok(match verified.map(|()| Entry::decode(object)) {
            Ok(Ok(entry)) if entry.facts.key == *key => Fetched::Entry(entry.into()),
            Ok(Ok(_)) => Fetched::Rejected(keys::swapped()),
            Ok(Err(error)) if error.status == OCLSHIM_ERROR_NEWER_FORMAT => Fetched::Newer,
            Ok(Err(error)) | Err(error) => Fetched::Rejected(error),
        })
    }

    /// Asks for an entry that is not there, so that a store that is down costs one short timeout.
    pub fn check_answers(&self) -> Result<()> {
        self.fetch(Retrying::new(&self.store, Limit::patient(self.settings.timeout)), &Key::default())
            .map(drop)
    }

    pub fn has_signing_key(&self) -> bool {
        self.secret.is_some()
    }

    /// Fails for a key that is not trusted, whose entries would replace ones that are.
    pub fn secret(&self) -> Result<&Secret> {
        let secret = self.secret.as_ref().ok_or_else(keys::no_secret)?.as_ref().map_err(Error::clone)?;
        let remedy = format!("is not a trusted key; add {} to {TRUST_VARIABLE}", spell(&secret.public()));
        let trusted = Trusted::read(self.trust_list())?;
        trusted.check(&secret.public()).map(|()| secret).map_err(|_| malformed(SIGNING_VARIABLE, remedy))
    }

    pub fn upload(&self, entry: &Entry) -> Result<()> {
        self.put(&entry.facts.key, self.secret()?.sign(&entry.facts.key, entry.encoded())?)
    }

    pub fn put(&self, key: &Key, object: Vec<u8>) -> Result<()> {
        let name = store::entry_name(key);
        self.patiently().run(move |store| store.put(&name, &object))
    }
}
