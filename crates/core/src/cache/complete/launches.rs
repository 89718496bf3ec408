//! Notices the launches that an entry has no machine code for.

use std::path::PathBuf;

use super::worker::leave_to_worker;
use crate::cache::{Request, pending};
use crate::compile::Entries;
use crate::format::Entry;
use crate::model::{Launch, Launches, Origin, add_launches};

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
        (request.plan.completes_in_background && matches!(origin, Origin::Disk | Origin::Remote))
            .then_some(())?;
        let cache = archive.cache_dir()?;
        let folders = Vec::from_iter(
            entries.iter().filter_map(|entry| Some(cache.join(archive.folder_of(entry.binary())?))),
        );
        if folders.iter().all(|folder| archive.has_no_other_launch(folder, &entries[0].facts.launches)) {
            return None;
        }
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
        leave_to_worker(request, |folder| match self {
            LaunchCheck::Incomplete(all) => {
                _ = pending::enqueue(folder, request, entries[0].facts.build_time, all.clone())
            }
            LaunchCheck::FirstUse(folders) => pending::watch(folder, request, &entries[0], folders),
        })
    }
}
