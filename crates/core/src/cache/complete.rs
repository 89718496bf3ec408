//! Adds to an entry what the driver compiles only after the build: for a launch, or for a kernel that is created.

use std::ops::Deref;
use std::path::PathBuf;
use std::sync::Arc;

use super::plan::Store;
use super::{Request, pending, store};
use crate::base::Result;
use crate::compile::{Entries, describe_kernel, export_in_application};
use crate::format::Entry;
use crate::model::{Launch, Launches, Origin, Outcome, add_launches};
use crate::opencl::{NativeKernel, NativeProgram, Target};
use crate::settings::{Mode, Settings};
use crate::storage::{Folder, Turn, memory};

/// The entry's launches and those of `seen`, unless it has them all or has no room for more.
pub fn missing_launches(entry: &Entry, seen: impl Iterator<Item = Launch>) -> Option<Launches> {
    let mut new = seen.filter(|launch| !entry.facts.launches.contains(launch)).peekable();
    new.peek()?;
    let (kernels, mut all) = (entry.kernels(), entry.facts.launches.clone());
    let is_of_a_kernel =
        |launch: &Launch| kernels.iter().any(|kernel| kernel.name == launch.kernel.as_bytes());
    add_launches(&mut all, new.filter(is_of_a_kernel)).then_some(all)
}

/// What the driver's cache shows of earlier runs with an entry. Only the names of folders are read.
pub enum LaunchCheck {
    /// They had to compile some launches. These are all that the entry should have.
    Incomplete(Launches),
    /// There was none on this machine. This run's launches will show in these folders.
    FirstUse(Vec<PathBuf>),
}

impl LaunchCheck {
    /// `None` if there is nothing to do. Entries that were shipped are used as they are.
    pub fn before_load(request: &Request, origin: Origin, entries: &Entries) -> Option<LaunchCheck> {
        let archive = request.profile().archive?;
        (request.plan.store == Store::Background && matches!(origin, Origin::Disk | Origin::Remote))
            .then_some(())?;
        let cache = archive.cache_dir()?;
        let folders = Vec::from_iter(
            entries.iter().filter_map(|entry| Some(cache.join(archive.folder_of(entry.binary())?))),
        );
        match folders.iter().map(|folder| archive.launches_in_folder(folder)).collect::<Option<Vec<_>>>() {
            Some(seen) => {
                missing_launches(&entries[0], seen.into_iter().flatten()).map(LaunchCheck::Incomplete)
            }
            // A container's driver cache never sees a later run. `oclshim run` looks at it after this one.
            None => request.plan.settings.tally_file.is_some().then_some(LaunchCheck::FirstUse(folders)),
        }
    }

    /// Leaves the work to a worker. The hit stands, whatever becomes of that.
    pub fn after_hit(&self, request: &Request, entries: &Entries) {
        let Ok(folder) = Folder::create(&request.plan.settings) else { return };
        if pending::noted_failure(&folder, &request.plan.keys[0]).is_some() {
            return;
        }
        match self {
            LaunchCheck::Incomplete(all) => {
                _ = pending::enqueue(&folder, request, entries[0].facts.build_time, all.clone())
            }
            LaunchCheck::FirstUse(folders) => pending::watch(&folder, request, &entries[0], folders),
        }
    }
}

/// Where creating a kernel may compile it, an entry is stored with no kernel created. This adds those that the
/// application creates.
pub struct KernelCollector {
    settings: Arc<Settings>,
    targets: Vec<Target>,
    entries: Entries,
}

impl KernelCollector {
    /// `None` if there is nothing to add, or no entry to add it to.
    pub fn new(request: &Request, outcome: &Outcome, entries: &Entries) -> Option<KernelCollector> {
        let profile = request.profile();
        let gains = profile.binaries_gain_kernels
            || profile.binaries_lose_attributes
            || profile.binaries_lose_argument_info;
        let is_ours = outcome.bypass.is_none() && outcome.origin != Origin::CachePath && !entries.is_empty();
        (profile.creating_kernels_compiles && gains && is_ours && request.recipe.is_executable()).then(|| {
            KernelCollector {
                settings: request.plan.settings.clone(),
                targets: request.targets.clone(),
                entries: entries.clone(),
            }
        })
    }

    /// These were just created from `program`, which was built from the entries' source.
    pub fn add(
        &mut self,
        program: &NativeProgram,
        created: &[impl Deref<Target = NativeKernel>],
    ) -> Result<()> {
        let (mut kernels, mut has_grown) = (self.entries[0].kernels(), false);
        for kernel in created {
            let name = kernel.name()?;
            match kernels.iter_mut().find(|known| known.name == name) {
                Some(known) if known.details.is_some() => continue,
                Some(known) => *known = describe_kernel(kernel, &self.targets[0])?,
                None => kernels.push(describe_kernel(kernel, &self.targets[0])?),
            }
            has_grown = true;
        }
        if !has_grown {
            return Ok(());
        }
        let exported = export_in_application(program, &self.targets)?;
        for (entry, binary) in self.entries.iter_mut().zip(&exported) {
            // An earlier run may have created more kernels than this program has.
            let binary = if binary.len() > entry.binary().len() { binary } else { entry.binary() };
            *entry = entry.with_more(&kernels, binary)?.into();
            memory::put(&self.settings, &entry.facts.key, entry.encoded());
        }
        if self.settings.mode == Mode::On {
            store::write(&Folder::create(&self.settings)?, &self.settings, &self.entries)?;
            store::share(Turn::default(), &self.settings, &self.entries, &|| {
                self.entries[0].facts.name.clone()
            });
        }
        Ok(())
    }
}
