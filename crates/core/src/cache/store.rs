//! What becomes of a program that had to be built. It is settled before the build, and done after it.

use std::time::{Duration, Instant};

use cl_sys::{CL_BUILD_IN_PROGRESS, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE};

use super::memory::Memory;
use super::settings::{Mode, Settings, StoreTime};
use super::tier::{self, Tier};
use super::{Caller, Folder, Request, Wanted};
use crate::base::status::OCLSHIM_ERROR_COMPILER_CRASHED;
use crate::base::{Error, Result};
use crate::compile::Entries;
use crate::model::{Bypass, Key, Reason};
use crate::opencl::{NativeProgram, Target};
use crate::os::{FileLock, process};

/// No binary of one kernel comes near this.
const ROOM_FOR_AN_EXPORT: u64 = 64 << 20;

pub enum Store {
    /// Nothing is exported.
    Never(Option<Bypass>),
    /// The folder is not to be written, or for this reason cannot be.
    InMemory(Option<Bypass>),
    /// The locks cover the export as well as the build: PoCL 3.1 exports half a binary if
    /// another process is building it.
    Now { folder: Folder, _locks: Vec<FileLock> },
    /// A worker will build it again, and export that.
    Background(Folder),
    /// This is that worker. Nobody may wait for it, so it locks only to write; its driver's cache is its own.
    Unhurried(Folder),
}

pub fn is_left_to_a_worker(request: &Request, settings: &Settings) -> bool {
    let Request { policy, recipe, .. } = request;
    let export_compiles = request.family().export_compiles() && recipe.is_executable();
    policy.caller == Caller::Application
        && (policy.wanted != Wanted::Binaries || export_compiles)
        && !request.is_moved()
        && settings
            .store
            .map_or(policy.spares_export && export_compiles, |time| time == StoreTime::Background)
}

impl Store {
    pub fn prepare(request: &Request) -> Store {
        let settings = match request.storable() {
            Ok(settings) => settings,
            Err(bypass) => return Store::Never(Some(bypass)),
        };
        if request.family().binaries_pass_through_files() && process::file_size_limit() < ROOM_FOR_AN_EXPORT {
            let why = "the driver writes files to export, and `ulimit -f` is under 64 MiB";
            return Store::Never(Some(Bypass::new(Reason::ExportFailed, why)));
        }
        let is_left = is_left_to_a_worker(request, settings);
        let without_folder = if is_left { Store::Never } else { Store::InMemory };
        if settings.mode == Mode::Readonly {
            return without_folder(None);
        }
        let folder = settings.dir.clone().and_then(|dir| Folder::create(&dir, settings.size));
        let store = folder.and_then(|folder| Store::in_folder(request, folder, is_left));
        store.unwrap_or_else(|error| without_folder(Some(Bypass::new(Reason::UnusableDir, error))))
    }

    fn in_folder(request: &Request, folder: Folder, is_left: bool) -> Result<Store> {
        // What crashed a worker would crash the application.
        let noted =
            folder.noted_failure(&request.keys()[0]).filter(|_| request.policy.caller != Caller::Batch);
        if let Some(error) = noted.filter(|error| is_left || error.status == OCLSHIM_ERROR_COMPILER_CRASHED) {
            let why = format_args!("in the background, {error}; `oclshim cache clear` has it tried again");
            return Ok(Store::Never(Some(Bypass::new(Reason::ExportFailed, why))));
        }
        let is_stored = |key: &Key| matches!(tier::read(&folder, key), Ok(Some(_)));
        Ok(if request.policy.wanted == Wanted::Build && request.keys().iter().all(is_stored) {
            Store::Never(None)
        } else if is_left {
            Store::Background(folder)
        } else if request.policy.caller == Caller::Background {
            Store::Unhurried(folder)
        } else {
            match lock_all(&folder, request.keys(), request.deadline())? {
                Some(_locks) => Store::Now { folder, _locks },
                None => Store::Never(Some(Bypass::new(Reason::WaitExpired, ""))),
            }
        })
    }

    /// Whether this process is to put the entries in the folder itself.
    pub fn will_write(&self) -> bool {
        matches!(self, Store::Now { .. } | Store::Unhurried(_))
    }

    pub fn may_have_waited(&self) -> bool {
        matches!(self, Store::Now { .. } | Store::Never(Some(Bypass { reason: Reason::WaitExpired, .. })))
    }

    /// `built` is `None` after a failure. Gives what was exported, and why nothing was stored.
    pub fn finish(
        self,
        request: &Request,
        built: Option<&NativeProgram>,
        build_time: Duration,
    ) -> (Entries, Option<Bypass>) {
        // A driver that was given a callback may still be at it, and the application has asked not to wait.
        let is_building = |native: &NativeProgram| {
            request.targets.iter().any(|target| native.build_state(target.device) == Ok(CL_BUILD_IN_PROGRESS))
        };
        let store = match self {
            Store::Now { folder, .. } if built.is_some_and(is_building) => Store::Background(folder),
            Store::InMemory(bypass) if built.is_some_and(is_building) => Store::Never(bypass),
            store => store,
        };
        let mut entries = Entries::new();
        let failure = match (built, request.keyed()) {
            (Some(native), Ok(settings)) => {
                store.keep(request, settings, native, build_time, &mut entries).err()
            }
            _ => None,
        };
        match store {
            Store::Never(foreseen) | Store::InMemory(foreseen) => (entries, failure.or(foreseen)),
            _ => (entries, failure),
        }
    }

    fn keep(
        &self,
        request: &Request,
        settings: &Settings,
        native: &NativeProgram,
        build_time: Duration,
        entries: &mut Entries,
    ) -> Result<(), Bypass> {
        let exports = match self {
            Store::Never(_) | Store::Background(_) => false,
            Store::InMemory(_) => request.policy.keeps_in_memory && request.policy.wanted != Wanted::Build,
            Store::Now { .. } | Store::Unhurried(_) => true,
        };
        let export_failed = |error: Error| Bypass::new(Reason::ExportFailed, error);
        let store_failed = |error: Error| Bypass::new(Reason::StoreFailed, error);
        let fresh = (exports && (request.policy.is_rebuild || export_would_spoil(request, native)))
            .then(|| request.build())
            .transpose()
            .map_err(export_failed)?;
        // Also for a program that is only shared.
        if !request.inputs_are_unchanged() {
            return Err(Bypass::new(Reason::InputsChanged, ""));
        }
        if exports {
            *entries = request.export(fresh.as_ref().unwrap_or(native), build_time).map_err(export_failed)?;
            keep_in_memory(request, settings, entries);
        }
        let write =
            |folder| entries.iter().try_for_each(|entry| tier::write(folder, entry)).map_err(store_failed);
        match self {
            Store::Never(_) | Store::InMemory(_) => Ok(()),
            Store::Now { folder, .. } => write(folder),
            Store::Background(folder) => folder.enqueue(request, build_time, settings.size),
            Store::Unhurried(folder) => {
                prove(request, entries).map_err(export_failed)?;
                let locks = lock_all(folder, request.keys(), Instant::now() + Duration::from_secs(1));
                let _locks =
                    locks.map_err(store_failed)?.ok_or_else(|| Bypass::new(Reason::WaitExpired, ""))?;
                write(folder)
            }
        }
    }
}

/// It matters only where the program will be run.
fn export_would_spoil(request: &Request, native: &NativeProgram) -> bool {
    let has_variables = |target: &Target| {
        let size = native.build_info(target.device, CL_PROGRAM_BUILD_GLOBAL_VARIABLE_TOTAL_SIZE);
        size.is_ok_and(|size| size.iter().any(|byte| *byte != 0))
    };
    request.policy.caller == Caller::Application
        && request.family().export_spoils_variables()
        && request.recipe.is_executable()
        && request.targets.iter().any(has_variables)
}

/// In one order for everyone, so that two builders never wait for each other.
fn lock_all(folder: &Folder, keys: &[Key], deadline: Instant) -> Result<Option<Vec<FileLock>>> {
    let mut keys = keys.to_vec();
    keys.sort_unstable();
    keys.dedup();
    keys.iter().map(|key| folder.lock(key, deadline)).collect()
}

/// If loading them crashes, it is a worker that dies, and no application ever gets them.
fn prove(request: &Request, entries: &Entries) -> Result<()> {
    let loaded = request.load(entries)?;
    match !request.recipe.is_executable() || loaded.kernels()?.len() == entries[0].kernels().len() {
        true => Ok(()),
        false => Err(Error::unsupported("it lacks some of the kernels")),
    }
}

pub fn keep_in_memory(request: &Request, settings: &Settings, entries: &Entries) {
    for entry in entries.iter().filter(|_| request.policy.keeps_in_memory) {
        let _ = Memory { scope: settings.scope() }.put(&entry.facts.key, entry.encoded());
    }
}
