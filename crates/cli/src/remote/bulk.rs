//! `oclshim cache push` and `pull`.

use std::io::IsTerminal;
use std::path::Path;
use std::process::ExitCode;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicBool, AtomicUsize};
use std::sync::mpsc;
use std::time::{Duration, Instant};
use std::{fs, thread};

use indicatif::{HumanBytes, ProgressBar};
use oclshim_core::base::status::OCLSHIM_ERROR_LIMIT_EXCEEDED;
use oclshim_core::base::{Error, Result};
use oclshim_core::cache;
use oclshim_core::model::{Key, hex};
use oclshim_core::os::files;
use oclshim_core::report::counters::{self, Counter};
use oclshim_core::settings::Settings;
use oclshim_core::settings::remote::{Keys, SIGNING_VARIABLE};
use oclshim_core::storage::remote::{self, Event};
use serde_json::json;

use super::keys::{self, Secret};
use super::{Fetched, Remote, store};
use crate::output::{self, counted};
use crate::verdict;

const TRANSFERS_AT_ONCE: usize = 8;
/// Between lines of progress, where no bar can be drawn.
const PROGRESS_TIME: Duration = Duration::from_secs(2);

enum Moved {
    /// With its size.
    Copied(usize),
    Present,
    /// It is this entry's fault, so the others go on.
    Skipped(Error),
}

fn local_keys() -> Result<Vec<Key>> {
    Ok(cache::list()?.iter().map(|listed| listed.key).collect())
}

/// `send` gives false for an entry that is there already.
fn push_with(json: bool, send: impl Fn(&Key, &[u8]) -> Result<bool> + Sync) -> Result<ExitCode> {
    move_all("pushed", &local_keys()?, json, |key| match cache::read(key) {
        Ok(Some(entry)) => match send(key, entry.encoded()) {
            Ok(is_sent) => Ok(if is_sent { Moved::Copied(entry.encoded().len()) } else { Moved::Present }),
            Err(error) if error.status == OCLSHIM_ERROR_LIMIT_EXCEEDED => Ok(Moved::Skipped(error)),
            Err(error) => Err(error),
        },
        Ok(None) => Ok(Moved::Skipped(Error::unsupported("it has just been removed"))),
        Err(error) => Ok(Moved::Skipped(error)),
    })
}

pub fn push(site: Option<&Path>, json: bool) -> Result<ExitCode> {
    if let Some(site) = site {
        return write_site(site, json);
    }
    let remote = Remote::open()?;
    if !remote.store.takes_writes() {
        return Err(store::read_only());
    }
    remote.signing_key()?;
    remote.check_answers()?;
    push_with(json, |key, entry| match remote.fetch(remote.patiently(), key)? {
        Fetched::Entry(_) | Fetched::Newer => Ok(false),
        Fetched::Nothing | Fetched::Rejected(_) => {
            remote.upload(key, entry)?;
            remote::note(&Settings::even_if_malformed(), Event::Upload, format_args!("{:.12}", hex(key)));
            Ok(true)
        }
    })
}

/// Adds to what the folder has, so that machines with different devices can fill one site.
fn write_site(site: &Path, json: bool) -> Result<ExitCode> {
    let secret = Secret::read(&Keys::named_by(SIGNING_VARIABLE)?.ok_or_else(keys::no_secret)?)?;
    let folder = site.join(store::ENTRIES);
    fs::create_dir_all(&folder).map_err(|cause| Error::io("create", &folder, cause))?;
    let status = push_with(json, |key, entry| {
        let (path, object) = (site.join(store::entry_name(key)), secret.sign(key, entry)?);
        let is_new = !fs::read(&path).is_ok_and(|there| there == object);
        is_new.then(|| files::write(&path, &object)).transpose().map(|_| is_new)
    })?;
    let listed = fs::read_dir(&folder).map_err(|cause| Error::io("list", &folder, cause))?;
    let mut names: Vec<String> =
        listed.filter_map(|file| file.ok()?.file_name().into_string().ok()).collect();
    names.retain(|name| store::key_named(name).is_some());
    names.sort();
    files::write(&site.join(store::INDEX), (names.join("\n") + "\n").as_bytes()).map(|()| status)
}

pub fn pull(json: bool) -> Result<ExitCode> {
    let remote = Remote::open()?;
    remote.check_answers()?;
    let names = remote.patiently().run(|store| store.list())?;
    let mut keys: Vec<Key> = names.iter().filter_map(|name| store::key_named(name)).collect();
    keys.sort_unstable();
    keys.dedup();
    let status = move_all("pulled", &keys, json, |key| {
        if matches!(cache::read(key), Ok(Some(_))) {
            return Ok(Moved::Present);
        }
        Ok(match remote.fetch(remote.patiently(), key)? {
            Fetched::Entry(entry) => {
                let size = entry.encoded().len();
                cache::keep(entry).map(|()| Moved::Copied(size))?
            }
            Fetched::Nothing => Moved::Skipped(Error::unsupported("it is listed, and is not there")),
            Fetched::Newer => Moved::Skipped(Error::unsupported("a later release of oclshim made it")),
            Fetched::Rejected(error) => {
                remote::note(
                    &Settings::even_if_malformed(),
                    Event::Rejection,
                    format_args!("{:.12}: {error}", hex(key)),
                );
                Moved::Skipped(error)
            }
        })
    })?;
    if counters::get(Counter::Evicted) > 0 {
        output::say("warning: the cache is full, so entries were removed; raise OCLSHIM_CACHE_SIZE");
    }
    Ok(status)
}

/// An error ends it all.
fn move_all(
    verb: &str,
    keys: &[Key],
    json: bool,
    one: impl Fn(&Key) -> Result<Moved> + Sync,
) -> Result<ExitCode> {
    let (next, has_failed, bar) =
        (AtomicUsize::new(0), AtomicBool::new(false), ProgressBar::new(keys.len() as u64));
    let (mut copied, mut size, mut present, mut problems) = (0, 0, 0, Vec::new());
    let ended = thread::scope(|scope| {
        let (sender, results) = mpsc::channel();
        let (next, has_failed, one) = (&next, &has_failed, &one);
        for sender in vec![sender; TRANSFERS_AT_ONCE] {
            scope.spawn(move || {
                while let Some(key) =
                    keys.get(next.fetch_add(1, Relaxed)).filter(|_| !has_failed.load(Relaxed))
                {
                    let _ = sender.send((key, one(key).inspect_err(|_| has_failed.store(true, Relaxed))));
                }
            });
        }
        let mut last_said = Instant::now();
        for (key, moved) in results {
            match moved? {
                Moved::Copied(bytes) => (copied, size) = (copied + 1, size + bytes as u64),
                Moved::Present => present += 1,
                Moved::Skipped(error) => {
                    bar.suspend(|| output::say(format_args!("skipped {:.12}: {error}", hex(key))));
                    problems.push(json!({ "key": hex(key), "problem": error.message }));
                }
            }
            bar.inc(1);
            if !std::io::stderr().is_terminal() && last_said.elapsed() > PROGRESS_TIME {
                output::say(format_args!("{} of {}", bar.position(), counted(keys.len(), "entry")));
                last_said = Instant::now();
            }
        }
        Ok::<_, Error>(())
    });
    bar.finish_and_clear();
    ended?;
    let report = json!({ verb: copied, "size_bytes": size, "present": present, "problems": problems });
    output::report_as(&report, json, || {
        let (copied, size, skipped) = (counted(copied, "entry"), HumanBytes(size), problems.len());
        format!("{copied} {verb} ({size}), {present} there already, {skipped} skipped\n")
    })?;
    Ok(verdict(problems.is_empty()))
}
