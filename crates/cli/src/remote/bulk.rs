//! `oclshim cache push` and `pull`.

use std::fs;
use std::path::Path;
use std::process::ExitCode;
use std::sync::Arc;

use oclshim_core::base::{Error, Result};
use oclshim_core::cache;
use oclshim_core::format::Entry;
use oclshim_core::model::{Key, hex};
use oclshim_core::report::counters::{self, Counter};
use oclshim_core::settings::Settings;
use oclshim_core::settings::remote::{Keys, PATIENCE, SIGNING_VARIABLE, TRUST_VARIABLE, Trusted};
use oclshim_core::storage::remote::{Event, note};

use super::client::{Client, Fetched};
use super::keys::{self, Secret};
use super::store::{self, Limit, Retrying, SharedFolder, Store};
use super::transfers::{Transfer, transfer_all};
use crate::output::{self, counted};

pub fn push(site: Option<&Path>, json: bool) -> Result<ExitCode> {
    if let Some(site) = site {
        return write_site(site, json);
    }
    let (client, settings) = (Client::open()?, Settings::current()?);
    if client.store.is_read_only() {
        return Err(store::read_only());
    }
    let secret = client.secret()?;
    client.check_answers()?;
    push_with(secret, &Trusted::read(client.trust_list())?, json, |entry, object| {
        let key = &entry.facts.key;
        match client.fetch(client.patiently(), key)? {
            Fetched::Entry(_) | Fetched::Newer => return Ok(false),
            Fetched::Nothing | Fetched::Rejected(_) => client.put(key, object)?,
        }
        note(&settings, Event::Upload, format_args!("{:.12}", hex(key)));
        Ok(true)
    })
}

/// Adds to what the folder has, so that machines with different devices can fill one site.
fn write_site(path: &Path, json: bool) -> Result<ExitCode> {
    let secret = Secret::read(&Keys::named_by(SIGNING_VARIABLE)?.ok_or_else(keys::no_secret)?)?;
    let trusted = Keys::named_by(TRUST_VARIABLE)?.as_ref().map(Trusted::read).transpose()?;
    let trusted = trusted.unwrap_or_else(|| Trusted(vec![secret.public()]));
    fs::create_dir_all(path).map_err(|cause| Error::io("create", path, cause))?;
    let site: Arc<dyn Store> = Arc::new(SharedFolder::new(path));
    let status = push_with(&secret, &trusted, json, |entry, object| {
        let name = store::entry_name(&entry.facts.key);
        Retrying::new(&site, Limit::patient(PATIENCE)).run(move |site| {
            let is_new = site.get(&name)?.is_none_or(|there| there != object);
            is_new.then(|| site.put(&name, &object)).transpose().map(|_| is_new)
        })
    })?;
    let mut names = site.list()?;
    names.retain(|name| store::key_named(name).is_some());
    names.sort();
    site.put(store::INDEX, (names.join("\n") + "\n").as_bytes()).map(|()| status)
}

/// Signs what this machine built. What came from a remote keeps its own signature, and goes only if that is
/// still trusted. `send` gives false for an entry that is there already.
fn push_with(
    secret: &Secret,
    trusted: &Trusted,
    json: bool,
    send: impl Fn(&Entry, Vec<u8>) -> Result<bool> + Sync,
) -> Result<ExitCode> {
    let is_unaccounted = |key: &Key| matches!(cache::read(key), Ok(Some(entry)) if !entry.was_built_here() && !entry.has_signature());
    let (left_out, keys): (Vec<Key>, _) =
        cache::list()?.iter().map(|listed| listed.key).partition(is_unaccounted);
    if !left_out.is_empty() {
        let entries = counted(left_out.len(), "entry");
        output::say(format_args!("left out {entries} of an earlier release, or only partly built here"));
    }
    transfer_all("pushed", &keys, json, |key| {
        let prepare = || {
            let entry = cache::read(key)?.ok_or_else(|| Error::unsupported("it has just been removed"))?;
            let object = match entry.was_built_here() {
                true => secret.sign(key, entry.encoded())?,
                false => keys::verify(trusted, key, entry.encoded()).map(|()| entry.encoded().to_vec())?,
            };
            Ok((entry, object.len(), object))
        };
        Ok(match prepare() {
            Ok((entry, size, object)) => {
                if send(&entry, object)? {
                    Transfer::Copied(size)
                } else {
                    Transfer::AlreadyThere
                }
            }
            Err(error) => Transfer::Skipped(error),
        })
    })
}

pub fn pull(json: bool) -> Result<ExitCode> {
    let (client, settings) = (Client::open()?, Settings::current()?);
    client.check_answers()?;
    let names = client.patiently().run(|store| store.list())?;
    let mut keys: Vec<Key> = names.iter().filter_map(|name| store::key_named(name)).collect();
    keys.sort_unstable();
    keys.dedup();
    let status = transfer_all("pulled", &keys, json, |key| {
        if cache::read(key).ok().flatten().is_some_and(|entry| settings.check_signer(&entry).is_ok()) {
            return Ok(Transfer::AlreadyThere);
        }
        Ok(match client.fetch(client.patiently(), key)? {
            Fetched::Entry(entry) => {
                let size = entry.encoded().len();
                cache::keep(*entry).map(|()| Transfer::Copied(size))?
            }
            Fetched::Nothing => Transfer::Skipped(Error::unsupported("it is listed, and is not there")),
            Fetched::Newer => Transfer::Skipped(Error::unsupported("a later release of oclshim made it")),
            Fetched::Rejected(error) => {
                note(&settings, Event::Rejection, format_args!("{:.12}: {error}", hex(key)));
                Transfer::Skipped(error)
            }
        })
    })?;
    if counters::get(Counter::Evicted) > 0 {
        output::say("warning: the cache is full, so entries were removed; raise OCLSHIM_CACHE_SIZE");
    }
    Ok(status)
}
