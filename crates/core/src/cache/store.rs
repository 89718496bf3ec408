//! Carries out the plan's store: it is prepared before the build, and finished after it.

use std::time::Duration;

use cl_sys::CL_BUILD_IN_PROGRESS;

use super::load::read_entry;
use super::plan::{Plan, Store};
use super::{Request, Wanted, foreground, pending};
use crate::base::status::{OCLSHIM_ERROR_COMPILER_CRASHED, OCLSHIM_ERROR_NEWER_FORMAT};
use crate::base::{Error, Result};
use crate::compile::{Entries, Export, has_variables};
use crate::model::{Bypass, Key, Launches, Reason, add_launches};
use crate::opencl::{NativeProgram, Target};
use crate::settings::{Mode, Settings};
use crate::storage::remote::{self, LeaseUse};
use crate::storage::{Folder, LockUse, Reach, Turn, TurnRules, Waited, memory, wait_for_turn};

pub struct PreparedStore<'a> {
    request: &'a Request,
    /// The plan's, or less if the folder does not allow that.
    store: Store,
    folder: Option<Folder>,
    /// It covers the export as well as the build: PoCL 3.1 exports half a binary if another process is building it.
    turn: Turn,
}

pub struct Built<'a> {
    pub native: &'a NativeProgram,
    pub time: Duration,
    /// Those of the entry that this build replaces.
    pub earlier_launches: Launches,
}

impl<'a> PreparedStore<'a> {
    /// Waits for this process's turn. The error is what `search` found meanwhile.
    pub fn new<T>(
        request: &'a Request,
        search: impl FnMut(Reach) -> Option<T>,
    ) -> Result<PreparedStore<'a>, T> {
        let plan = &request.plan;
        let unusable = |error| plan.store.without_folder(Some(Bypass::new(Reason::UnusableDir, error)));
        let (mut store, folder) = match plan.store.needs_folder().then(|| Folder::create(&plan.settings)) {
            None => (plan.store.clone(), None),
            Some(Ok(folder)) => {
                (reason_not_to_store(plan, &folder).map_or(plan.store.clone(), Store::Never), Some(folder))
            }
            Some(Err(error)) => (unusable(error), None),
        };
        let only_watches =
            TurnRules { lease: plan.turn.lease.min(LeaseUse::Watch), lock: LockUse::None, ..plan.turn };
        let rules = if store.needs_folder() { plan.turn } else { only_watches };
        let subject = || request.recipe.label();
        let waited = (plan.bypass.is_none())
            .then(|| wait_for_turn(&plan.settings, folder.as_ref(), &plan.keys, rules, &subject, search));
        let turn = match waited {
            Some(Ok(Waited::Found(hit))) => return Err(hit),
            Some(Ok(Waited::Turn(turn))) if !turn.has_expired || store == Store::Background => turn,
            Some(Ok(Waited::Turn(_))) => {
                store = Store::Never(Some(Bypass::new(Reason::WaitExpired, "")));
                Turn::default()
            }
            Some(Err(error)) => {
                store = unusable(error);
                Turn::default()
            }
            None => Turn::default(),
        };
        Ok(PreparedStore { request, store, folder, turn })
    }

    /// Where the store is left to a worker, the other machines would wait for two builds. So the process that
    /// has the lease lets the worker build first, and loads the result with `find`. After `None` it builds itself.
    pub fn build_for_fleet<T>(&mut self, find: impl FnOnce() -> Option<(Entries, T)>) -> Option<T> {
        let folder =
            self.folder.as_ref().filter(|_| self.store == Store::Background && self.turn.has_lease())?;
        let (request, lease) = (self.request, self.turn.take_lease());
        foreground::store_now(folder, request)?;
        let (entries, found) = request.inputs_are_unchanged().then(find)??;
        share(lease, &request.plan.settings, &entries, &|| request.recipe.label());
        Some(found)
    }

    /// `built` is `None` after a failure. Gives what was exported, and why nothing was stored.
    pub fn finish(
        mut self,
        built: Option<Built>,
        build_again: fn(&Request) -> Result<NativeProgram>,
    ) -> (Entries, Option<Bypass>) {
        let foreseen =
            if let Store::Never(why) | Store::InMemory(why) = &self.store { why.clone() } else { None };
        let Some(built) = built else { return (Entries::new(), foreseen) };
        let (request, plan) = (self.request, &self.request.plan);
        // A driver that was given a callback may still be at it, and the application has asked not to wait.
        let is_building =
            |target: &Target| built.native.build_state(target.device) == Ok(CL_BUILD_IN_PROGRESS);
        if request.targets.iter().any(is_building) {
            self.store = if self.store.needs_folder() { Store::Background } else { Store::Never(None) };
        }
        let exports = match self.store {
            Store::Never(_) | Store::Background => plan.always_exports,
            Store::InMemory(_) => {
                plan.always_exports || (plan.keeps_in_memory && plan.wanted != Wanted::Build)
            }
            Store::Now | Store::InWorker => true,
        };
        let exported = if exports { export(request, &built, build_again) } else { Ok(Entries::new()) };
        // Also for a program that is only shared.
        if !plan.keys.is_empty() && !request.inputs_are_unchanged() {
            // Most likely an unrelated file was written beside the headers. A worker can build from copies of them.
            if let Some(folder) = self.folder.as_ref().filter(|_| self.store.needs_folder())
                && self.store != Store::InWorker
                && request.inputs.resolve_the_same(request.resolved())
            {
                let _ = pending::enqueue(folder, request, built.time, Launches::new());
            }
            return (
                exported.ok().filter(|_| plan.always_exports).unwrap_or_default(),
                Some(Bypass::new(Reason::InputsChanged, "")),
            );
        }
        match exported {
            Ok(entries) => {
                let failure = self.keep(&entries, built.time).err();
                (entries, failure.or(foreseen))
            }
            Err(error) => {
                (Entries::new(), plan.bypass.clone().or(Some(Bypass::new(Reason::ExportFailed, error))))
            }
        }
    }

    fn keep(self, entries: &Entries, build_time: Duration) -> Result<(), Bypass> {
        let (request, plan) = (self.request, &self.request.plan);
        keep_in_memory(plan, entries);
        let Some(folder) = self.folder.filter(|_| self.store.needs_folder()) else { return Ok(()) };
        match self.store {
            Store::Background => return pending::enqueue(&folder, request, build_time, Launches::new()),
            Store::InWorker => {
                prove(request, entries).map_err(|error| Bypass::new(Reason::ExportFailed, error))?
            }
            _ => {}
        }
        write(&folder, &plan.settings, entries).map_err(|error| Bypass::new(Reason::StoreFailed, error))?;
        share(self.turn, &plan.settings, entries, &|| request.recipe.label());
        // A worker is ended with all that it started.
        if plan.task.is_some() {
            remote::flush(&plan.settings);
        }
        Ok(())
    }
}

/// The inner `None` is for a program that is stored already.
fn reason_not_to_store(plan: &Plan, folder: &Folder) -> Option<Option<Bypass>> {
    // What crashed a worker would crash the application. A batch's worker may try again.
    let matters =
        |error: &Error| plan.store == Store::Background || error.status == OCLSHIM_ERROR_COMPILER_CRASHED;
    if let Some(error) =
        pending::noted_failure(folder, &plan.keys[0]).filter(|error| matters(error) && plan.task.is_none())
    {
        let why = format_args!("in the background, {error}; `oclshim cache clear` has it tried again");
        return Some(Some(Bypass::new(Reason::ExportFailed, why)));
    }
    let is_stored = |key: &Key| matches!(read_entry(key, folder.get(key, false)), Ok(Some(_)));
    (plan.wanted == Wanted::Build && plan.keys.iter().all(is_stored)).then_some(None)
}

/// A program with no keys gets blank ones.
fn export(
    request: &Request,
    built: &Built,
    build_again: fn(&Request) -> Result<NativeProgram>,
) -> Result<Entries> {
    let Request { recipe, targets, plan, .. } = request;
    // A worker's program is never run, so it does not matter if the export spoils it.
    let would_spoil = || {
        plan.task.is_none()
            && request.profile().export_spoils_variables
            && recipe.is_executable()
            && has_variables(built.native, targets)
    };
    let fresh = (plan.exports_fresh_build || would_spoil()).then(|| build_again(request)).transpose()?;
    let (mut keys, mut launches) = (plan.keys.clone(), built.earlier_launches.clone());
    keys.resize(targets.len(), Key::default());
    add_launches(&mut launches, plan.task.iter().flat_map(|task| task.launches.clone()));
    let export = Export {
        recipe,
        targets,
        keys: &keys,
        build_time: built.time,
        root_in_logs: request.relocated.as_ref().and_then(|relocated| relocated.root.as_deref()),
        in_worker: plan.task.as_ref().map(|task| (&launches, task.application_cache.as_ref())),
    };
    export.entries_of(fresh.as_ref().unwrap_or(built.native))
}

/// If loading them crashes, it is a worker that dies, and no application ever gets them.
fn prove(request: &Request, entries: &Entries) -> Result<()> {
    let loaded = request.load(entries)?;
    let expected = entries[0].kernels().len();
    let count = || match request.profile().creating_kernels_compiles {
        true => loaded.kernel_names().map(|names| names.len()),
        false => loaded.kernels().map(|kernels| kernels.len()),
    };
    match expected == 0 || count()? == expected {
        true => Ok(()),
        false => Err(Error::unsupported("it lacks some of the kernels")),
    }
}

/// Leaves a later release's entry in its place.
pub fn write(folder: &Folder, settings: &Settings, entries: &Entries) -> Result<()> {
    entries.iter().map(|entry| (&entry.facts.key, entry)).try_for_each(|(key, entry)| {
        match read_entry(key, folder.get(key, false)) {
            Err(newer) if newer.status == OCLSHIM_ERROR_NEWER_FORMAT => Err(newer),
            _ => folder.put(key, entry.encoded(), settings.size),
        }
    })
}

/// Puts entries that are more complete in place of the cache's, unless those have gone or were never stored.
pub fn replace(settings: &Settings, entries: &Entries) -> Result<()> {
    let has_them = |folder: &Folder| entries.iter().all(|entry| folder.contains(&entry.facts.key));
    if settings.mode == Mode::On
        && let Some(folder) = Folder::open(settings.dir()?)?.filter(has_them)
    {
        write(&folder, settings, entries)?;
        entries
            .iter()
            .filter(|entry| entry.was_built_here())
            .for_each(|entry| remote::update(settings, entry.encoded()));
    }
    Ok(())
}

fn share(turn: Turn, settings: &Settings, entries: &Entries, subject: &dyn Fn() -> String) {
    let entries = Vec::from_iter(
        entries
            .iter()
            .filter(|entry| entry.was_built_here())
            .map(|entry| (entry.facts.key, entry.encoded().clone())),
    );
    turn.share(settings, &entries, subject);
}

pub fn keep_in_memory(plan: &Plan, entries: &Entries) {
    for entry in entries.iter().filter(|_| plan.keeps_in_memory) {
        memory::put(&plan.settings, &entry.facts.key, entry.encoded());
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::format::{Entry, Facts, Format, entry};
    use crate::settings::ContextSettings;

    // Only Rust can make that release's entry.
    #[test]
    fn a_later_releases_entry_is_neither_damage_nor_replaced() -> Result<(), Box<dyn std::error::Error>> {
        let root = tempfile::tempdir()?;
        let settings =
            Settings::of_context(&ContextSettings { dir: Some(root.path().join("cache")), listener: None });
        let (folder, key) = (Folder::create(&settings)?, [7; 32]);
        let ours = vec![Entry::new(Facts { key, ..Facts::default() }, &[], b"code").into()];
        write(&folder, &settings, &ours)?;
        let theirs = Format { version: entry::FORMAT.version + 1, ..entry::FORMAT }.writer().finish();
        folder.put(&key, &theirs, u64::MAX)?;

        for refusal in
            [read_entry(&key, folder.get(&key, false)).err(), write(&folder, &settings, &ours).err()]
        {
            assert_eq!(refusal.map(|error| error.status), Some(OCLSHIM_ERROR_NEWER_FORMAT));
        }
        assert_eq!(folder.get(&key, false)?, Some(theirs.into()));
        assert_eq!(folder.prune(0)?, 1);
        Ok(())
    }
}
