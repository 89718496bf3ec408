//! `oclshim cache`.

use std::path::Path;
use std::process::ExitCode;
use std::time::UNIX_EPOCH;

use indicatif::{HumanBytes, HumanDuration};
use oclshim_core::base::status::OCLSHIM_ERROR_DAMAGED;
use oclshim_core::base::{Error, Result, one_line};
use oclshim_core::cache;
use oclshim_core::format::{Entry, Facts};
use oclshim_core::jobs::count_pending;
use oclshim_core::model::hex;
use oclshim_core::os::files;
use oclshim_core::settings::Settings;
use oclshim_core::settings::remote::{Address, spell};
use oclshim_core::storage::Listed;
use oclshim_core::storage::remote::{Event, Statistics};
use serde_json::{Value, json};

use crate::arguments::Cache;
use crate::output::{self, counted, text};
use crate::{inspect, pending, remote, verdict};

pub fn perform(verb: &Cache, json: bool) -> Result<ExitCode> {
    match verb {
        Cache::Stats => output::report(&stats()?, json)?,
        Cache::List => list(json)?,
        Cache::Verify { remove } => return verify(*remove, json),
        Cache::Prune { size } => prune(size.unwrap_or(Settings::current()?.size), json)?,
        Cache::Clear => prune(0, json)?,
        Cache::Export { dir } => export(dir, json)?,
        Cache::Push { site } => return remote::push(site.as_deref(), json),
        Cache::Pull => return remote::pull(json),
        Cache::Wait { timeout } => return pending::wait(*timeout, json),
    }
    Ok(ExitCode::SUCCESS)
}

pub fn warn_if_unusable() {
    if let Err(error) = cache::check() {
        output::say(format_args!("warning: {error}"));
    }
}

pub fn stats() -> Result<Value> {
    let (settings, usage) = (Settings::current()?, cache::usage()?);
    Ok(json!({
        "mode": settings.mode.name(),
        "folder": settings.dir()?.to_string_lossy(),
        "entries": usage.entries,
        "pending_stores": count_pending()?,
        "used_bytes": usage.entry_bytes,
        "temporary_bytes": usage.other_bytes,
        "on_disk_bytes": usage.disk_bytes,
        "limit_bytes": settings.size,
        "read_only_caches": settings.path.iter().map(|dir| dir.to_string_lossy()).collect::<Vec<_>>(),
        "remote": settings.remote.as_ref().map(|address| describe_remote(&settings, address)),
    }))
}

fn describe_remote(settings: &Settings, address: &Address) -> Value {
    let statistics = Statistics::of(settings, address);
    json!({
        "address": address.shown(),
        "hits": statistics.count(Event::Hit),
        "uploads": statistics.count(Event::Upload),
        "rejected": statistics.count(Event::Rejection),
        "failures": statistics.count(Event::Failure),
        "last_failure": Some(&statistics.last_failure).filter(|message| !message.is_empty()),
    })
}

/// Each entry, most recently used first. Looking does not count as using.
/// Only what `keep` takes of each stays in memory.
fn entries<T>(keep: impl Fn(Entry) -> T) -> Result<Vec<(Listed, Result<T>)>> {
    let read = |listed: Listed| {
        let kept = cache::read(&listed.key).transpose()?.map(&keep);
        Some((listed, kept))
    };
    Ok(cache::list()?.into_iter().rev().filter_map(read).collect())
}

fn fault(listed: &Listed, error: &Error) -> Value {
    json!({ "key": hex(&listed.key), "problem": error.message })
}

fn list(json: bool) -> Result<()> {
    let entries = entries(|entry| {
        let mut value = inspect::describe_entry(&entry);
        value["signer"] = entry.signer().map(spell).into();
        (value, entry.facts)
    })?;
    let describe = |(listed, read): &(Listed, Result<(Value, Facts)>)| {
        let mut value = read.as_ref().map_or_else(|error| fault(listed, error), |(value, _)| value.clone());
        value["size_bytes"] = listed.size.into();
        value["last_used"] = listed.uses.last.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs().into();
        value["hits"] = listed.uses.hits.into();
        value
    };
    let line = |(listed, read): &(Listed, Result<(Value, Facts)>)| {
        let age = HumanDuration(listed.uses.last.elapsed().unwrap_or_default());
        let what = read.as_ref().map_or_else(Error::to_string, |(_, facts)| {
            format!("{}  {}  {}", facts.name, facts.device, text(&facts.flags))
        });
        let (key, size) = (hex(&listed.key), HumanBytes(listed.size).to_string());
        format!("{key:.12}  {size:>10}  {:>4} ago  {}\n", format!("{age:#}"), one_line(what.trim_end()))
    };
    output::report_as(&entries.iter().map(describe).collect(), json, || entries.iter().map(line).collect())
}

fn verify(remove: bool, json: bool) -> Result<ExitCode> {
    let entries = entries(drop)?;
    let faults: Vec<(&Listed, &Error)> =
        entries.iter().filter_map(|(listed, read)| Some((listed, read.as_ref().err()?))).collect();
    // An entry of a newer release is of no use to us, but it is whole.
    let damaged = faults.iter().filter(|(_, error)| error.status == OCLSHIM_ERROR_DAMAGED);
    let damaged: Vec<_> = damaged.map(|(listed, _)| listed.key).collect();
    if remove {
        cache::remove(&damaged, &*Settings::current()?)?;
    }
    let report = json!({
        "entries": entries.len(),
        "damaged": damaged.len(),
        "removed": if remove { damaged.len() } else { 0 },
        "problems": faults.iter().map(|(listed, error)| fault(listed, error)).collect::<Value>(),
    });
    output::report_as(&report, json, || {
        let lines: String =
            faults.iter().map(|(listed, error)| format!("{:.12}  {error}\n", hex(&listed.key))).collect();
        let removed = if remove && !damaged.is_empty() { " and removed" } else { "" };
        format!("{lines}{} checked, {} damaged{removed}\n", counted(entries.len(), "entry"), damaged.len())
    })?;
    Ok(verdict(damaged.is_empty()))
}

fn prune(size: u64, json: bool) -> Result<()> {
    let (removed, cache::Usage { entries, entry_bytes: used, .. }) = (cache::prune(size)?, cache::usage()?);
    output::report_as(&json!({ "removed": removed, "entries": entries, "used_bytes": used }), json, || {
        format!("{} removed, {entries} left ({})\n", counted(removed as usize, "entry"), HumanBytes(used))
    })
}

fn export(dir: &Path, json: bool) -> Result<()> {
    let left = pending::finish(None)?;
    let entries = cache::export(dir)?;
    if left > 0 {
        output::say(format_args!("warning: the copy lacks {}", counted(left, "pending store")));
    }
    if let Some(closed) = files::closed_folder_above(dir) {
        output::say(format_args!(
            "warning: other users cannot enter {}, so they cannot reach the copy there",
            closed.display()
        ));
    }
    output::report_as(&json!({ "entries": entries, "folder": dir.to_string_lossy() }), json, || {
        format!(
            "{} copied; name {} in OCLSHIM_CACHE_PATH\n",
            counted(entries as usize, "entry"),
            dir.display()
        )
    })
}
