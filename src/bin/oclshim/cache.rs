//! `oclshim cache`.

use std::process::ExitCode;
use std::time::UNIX_EPOCH;

use indicatif::{HumanBytes, HumanDuration};
use oclshim::cache;
use oclshim::cache::disk::{Folder, Listed};
use oclshim::cache::settings::Settings;
use oclshim::error::{Error, Result, one_line};
use oclshim::format::entry::{self, Entry, Facts};
use oclshim::status::OCLSHIM_ERROR_DAMAGED;
use serde_json::{Value, json};

use crate::arguments::Cache;
use crate::output::{self, counted, text};
use crate::{inspect, verdict};

pub fn perform(verb: &Cache, json: bool) -> Result<ExitCode> {
    match verb {
        Cache::Stats => output::report(&stats()?, json)?,
        Cache::List => list(json)?,
        Cache::Verify { remove } => return verify(*remove, json),
        Cache::Prune { size } => prune(size.unwrap_or(Settings::current()?.size), json)?,
        Cache::Clear => prune(0, json)?,
    }
    Ok(ExitCode::SUCCESS)
}

pub fn warn_if_unusable() {
    if let Err(error) = cache::check() {
        output::say(format_args!("warning: {error}"));
    }
}

pub fn stats() -> Result<Value> {
    let (settings, (entries, used)) = (Settings::current()?, cache::usage()?);
    Ok(json!({
        "mode": settings.mode.name(),
        "folder": settings.dir?.to_string_lossy(),
        "entries": entries,
        "used_bytes": used,
        "limit_bytes": settings.size,
        "read_only_caches": settings.path.iter().map(|dir| dir.to_string_lossy()).collect::<Vec<_>>(),
    }))
}

/// Each entry, most recently used first. Looking does not count as using.
/// Only what `keep` takes of each stays in memory.
fn entries<T>(keep: impl Fn(Entry) -> T) -> Result<Vec<(Listed, Result<T>)>> {
    let Some(folder) = Folder::open(&Settings::current()?.dir?)? else { return Ok(Vec::new()) };
    let read = |listed: Listed| {
        let kept = folder.read(&listed.key, false).transpose()?.map(&keep);
        Some((listed, kept))
    };
    Ok(folder.list()?.into_iter().rev().filter_map(read).collect())
}

fn fault(listed: &Listed, error: &Error) -> Value {
    json!({ "key": entry::hex(&listed.key), "problem": error.message })
}

fn list(json: bool) -> Result<()> {
    let entries = entries(|entry| (inspect::describe_entry(&entry), entry.facts))?;
    let describe = |(listed, read): &(Listed, Result<(Value, Facts)>)| {
        let mut value = read.as_ref().map_or_else(|error| fault(listed, error), |(value, _)| value.clone());
        value["size_bytes"] = listed.size.into();
        value["last_used"] = listed.last_used.duration_since(UNIX_EPOCH).unwrap_or_default().as_secs().into();
        value
    };
    let line = |(listed, read): &(Listed, Result<(Value, Facts)>)| {
        let age = HumanDuration(listed.last_used.elapsed().unwrap_or_default());
        let what = read.as_ref().map_or_else(Error::to_string, |(_, facts)| {
            format!("{}  {}  {}", facts.name, facts.device, text(&facts.flags))
        });
        let (key, size) = (entry::hex(&listed.key), HumanBytes(listed.size).to_string());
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
        cache::forget(&damaged)?;
    }
    let report = json!({
        "entries": entries.len(),
        "damaged": damaged.len(),
        "removed": if remove { damaged.len() } else { 0 },
        "problems": faults.iter().map(|(listed, error)| fault(listed, error)).collect::<Value>(),
    });
    output::report_as(&report, json, || {
        let lines: String = faults
            .iter()
            .map(|(listed, error)| format!("{:.12}  {error}\n", entry::hex(&listed.key)))
            .collect();
        let removed = if remove && !damaged.is_empty() { " and removed" } else { "" };
        format!("{lines}{} checked, {} damaged{removed}\n", counted(entries.len(), "entry"), damaged.len())
    })?;
    Ok(verdict(damaged.is_empty()))
}

fn prune(size: u64, json: bool) -> Result<()> {
    let (removed, (entries, used)) = (cache::prune(size)?, cache::usage()?);
    output::report_as(&json!({ "removed": removed, "entries": entries, "used_bytes": used }), json, || {
        format!("{} removed, {entries} left ({})\n", counted(removed as usize, "entry"), HumanBytes(used))
    })
}
