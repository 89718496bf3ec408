//! All that is decided about a request. It is decided here, once, and only read afterwards.

use std::sync::Arc;
use std::time::{Duration, Instant};

use super::policy::{Caller, Policy, Wanted, WorkerTask};
use crate::base::limits::LONGEST_WAIT;
use crate::driver::Profile;
use crate::model::{Bypass, Key, Kind, Reason, Recipe};
use crate::os::process;
use crate::settings::{Mode, Settings, StoreTime};
use crate::storage::remote::{LONGEST_LEASE, LeaseUse};
use crate::storage::{LockUse, TurnRules};

/// No binary of one kernel comes near this.
const ROOM_FOR_AN_EXPORT: u64 = 64 << 20;

/// What becomes of a program that has to be built.
#[derive(Clone, PartialEq)]
pub enum Store {
    /// Nothing is exported. There is no reason if the cache is read-only, or has the program already.
    Never(Option<Bypass>),
    /// The same, but the entries are kept in memory.
    InMemory(Option<Bypass>),
    /// This process exports it, and writes the entries.
    Now,
    /// A worker will build it again, and export that.
    Background,
    /// This is that worker. It loads the entries as a proof, and takes no lock that an application might wait for.
    InWorker,
}

pub struct Plan {
    pub settings: Arc<Settings>,
    /// One for each target, or none if the inputs or the settings allow none. With keys, a program may be shared.
    pub keys: Vec<Key>,
    /// Why nothing is loaded or stored, if that is so.
    pub bypass: Option<Bypass>,
    pub wanted: Wanted,
    pub store: Store,
    /// An entry that lacks machine code may be left to a worker to complete.
    pub completes_in_background: bool,
    pub turn: TurnRules,
    pub keeps_in_memory: bool,
    /// The caller gets entries even if they are not stored.
    pub always_exports: bool,
    /// What is exported must come from a second, fresh build.
    pub exports_fresh_build: bool,
    /// Layers above ours have had their say in the recipe, and must not have it again in a worker.
    pub is_for_layer: bool,
    /// Set in a worker.
    pub task: Option<WorkerTask>,
}

impl Plan {
    /// `keys` fails if the inputs cannot be known.
    pub fn new(
        settings: Arc<Settings>,
        policy: &Policy,
        recipe: &Recipe,
        profile: &Profile,
        started: Instant,
        keys: impl FnOnce() -> Result<Vec<Key>, Bypass>,
    ) -> Plan {
        let keys = reason_to_skip_cache(&settings, policy).map_or_else(keys, Err);
        let task = match &policy.caller {
            Caller::BatchWorker(task) | Caller::StoreWorker(task) => Some(task.clone()),
            Caller::Library | Caller::Layer => None,
        };
        let is_for_layer = matches!(policy.caller, Caller::Layer);
        let may_lose_kernel_info =
            is_for_layer || task.as_ref().is_some_and(|task| task.may_lose_kernel_info);
        let lost = lost_in_binary(recipe, profile, may_lose_kernel_info);
        let always_exports = matches!(policy.caller, Caller::BatchWorker(_)) && lost.is_none();
        let bypass = match policy.wanted {
            // One who wants a binary must learn that none will do, whatever else is wrong.
            Wanted::Binaries => lost.or(keys.as_ref().err().cloned()),
            _ => keys.as_ref().err().cloned().or(lost),
        };
        let store = match &bypass {
            Some(_) => Store::Never(bypass.clone()),
            None => choose_store(&settings, policy, recipe, profile),
        };
        let wait = match policy.caller {
            // It keeps half its time for a build of its own.
            Caller::StoreWorker(_) => (settings.store_timeout / 2).min(LONGEST_LEASE),
            _ if keys.is_err() || (policy.has_callback && profile.may_return_early) => Duration::ZERO,
            _ => settings.wait.min(LONGEST_WAIT),
        };
        // A user who has asked for stores in the background wants no application to wait for a worker.
        let may_build_for_fleet = settings.store.is_none()
            && policy.wanted == Wanted::Program
            && !policy.is_rebuild
            && !wait.is_zero();
        let (lease, lock) = match store {
            Store::Never(_) | Store::InMemory(_) => (LeaseUse::Watch, LockUse::None),
            Store::Now => (LeaseUse::Claim, LockUse::EachInTurn),
            Store::Background if may_build_for_fleet => (LeaseUse::Claim, LockUse::FirstOnly),
            Store::Background => (LeaseUse::Watch, LockUse::FirstOnly),
            Store::InWorker => (LeaseUse::ClaimAmongWorkers, LockUse::None),
        };
        let lease = if policy.wanted == Wanted::Build { LeaseUse::None } else { lease };
        let may_start_worker =
            store.needs_folder() && task.is_none() && settings.store != Some(StoreTime::Now);
        let has_driver_files =
            || recipe.is_executable() && profile.own_cache.is_some_and(|cache| (cache.dir)().is_some());
        Plan {
            completes_in_background: store == Store::Background || (may_start_worker && has_driver_files()),
            settings,
            keys: keys.unwrap_or_default(),
            bypass,
            wanted: policy.wanted,
            store,
            turn: TurnRules { lease, lock, deadline: started + wait },
            keeps_in_memory: policy.keeps_in_memory,
            always_exports,
            exports_fresh_build: policy.is_rebuild,
            is_for_layer,
            task,
        }
    }
}

fn reason_to_skip_cache(settings: &Settings, policy: &Policy) -> Option<Bypass> {
    let malformed = || settings.malformed.as_ref().map(|error| Bypass::new(Reason::InvalidSetting, error));
    let is_off = || (settings.mode == Mode::Off).then(|| Bypass::new(Reason::Disabled, ""));
    policy.bypass.clone().or_else(malformed).or_else(is_off)
}

/// Why no binary can stand for this program, if none can.
fn lost_in_binary(recipe: &Recipe, profile: &Profile, may_lose_kernel_info: bool) -> Option<Bypass> {
    let has_flag = |flag: &str| recipe.steps().iter().any(|step| step.flags().has(flag));
    let lost = if recipe.first_source().kind() == Kind::Binary {
        return Some(Bypass::new(Reason::AlreadyBinary, ""));
    } else if profile.reports_need_source {
        "the source, which this debugger's reports quote"
    } else if has_flag("-g") {
        "`-g`: a debugger needs the driver's copy of the source"
    } else if profile.binaries_lose_argument_info && !may_lose_kernel_info && has_flag("-cl-kernel-arg-info")
    {
        "`-cl-kernel-arg-info`"
    } else {
        return None;
    };
    Some(Bypass::new(Reason::LostInBinary, lost))
}

/// The application's process asks the driver for nothing that could compile, unless the user says so.
fn choose_store(settings: &Settings, policy: &Policy, recipe: &Recipe, profile: &Profile) -> Store {
    let would_compile = policy.is_rebuild || (profile.export_compiles && recipe.is_executable());
    let store = match (&policy.caller, settings.store) {
        (Caller::StoreWorker(_), _) => Store::InWorker,
        (Caller::BatchWorker(_), _) | (_, Some(StoreTime::Now)) => Store::Now,
        _ if would_compile => Store::Background,
        // One who wants the binary has it exported anyway.
        (_, Some(StoreTime::Background)) if policy.wanted != Wanted::Binaries => Store::Background,
        _ => Store::Now,
    };
    if profile.archive.is_some() && process::file_size_limit() < ROOM_FOR_AN_EXPORT {
        let why = "the driver writes files to export, and `ulimit -f` is under 64 MiB";
        return Store::Never(Some(Bypass::new(Reason::ExportFailed, why)));
    }
    if settings.mode == Mode::Readonly { store.without_folder(None) } else { store }
}

impl Store {
    /// What is left of it where the folder cannot be written.
    pub fn without_folder(&self, why: Option<Bypass>) -> Store {
        if *self == Store::Background { Store::Never(why) } else { Store::InMemory(why) }
    }

    pub fn needs_folder(&self) -> bool {
        matches!(self, Store::Now | Store::Background | Store::InWorker)
    }
}
