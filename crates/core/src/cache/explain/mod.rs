//! Says why a request missed, by comparing it with the nearest program that was built before.
//!
//! Each build is noted in the histories of its families: of the programs with the same first kernel, and of those with
//! the same file name or last kernel. A miss reads those by name, and a hit never touches them.

mod compare;
mod describe;

use std::hash::{BuildHasher, RandomState};
use std::path::Path;

use once_cell::sync::Lazy;

use self::compare::Differences;
use self::describe::{Described, families};
use super::plan::Store;
use super::{Request, Wanted, pending};
use crate::format::history::{History, PastBuild};
use crate::model::{Cause, Key, Miss};
use crate::os::{paths, process};
use crate::report::log;
use crate::settings::{Mode, Settings};
use crate::storage::Folder;

const MOST_BUILDS: usize = 32;
/// For one history, so that reading and writing it stays quick. A small cache allows less.
const MOST_BYTES: u64 = 16 << 10;
/// After this many runs in a row that changed the source, it is taken to change on every run.
const CHANGES_THAT_ARE_A_HABIT: u64 = 2;

pub struct Explained {
    pub miss: Miss,
    families: Vec<Key>,
    /// See [`PastBuild::changes`].
    changes: u64,
}

/// `met` is what the search found wrong, if anything. `None` for a request that cannot count as a miss.
pub fn explain(request: &Request, met: Option<Miss>) -> Option<Explained> {
    let plan = &request.plan;
    (plan.bypass.is_none() && plan.store != Store::InWorker).then_some(())?;
    let (own, families) =
        (plan.settings.dir().and_then(Folder::open).ok().flatten(), families(&request.recipe));
    let is_stored = |key: &Key| own.as_ref().is_some_and(|own| own.contains(key));
    let device = plan.keys.iter().position(|key| !is_stored(key)).unwrap_or(0);
    let key = plan.keys.get(device)?;
    let known = met.or_else(|| match &own {
        _ if plan.wanted == Wanted::Build => {
            Some(Miss::new(Cause::NotLoadable, "this build needs something that a binary would lose"))
        }
        Some(own) if plan.store == Store::Background && pending::is_pending(own, request) => {
            Some(Miss::new(Cause::Pending, "it is still being stored; `oclshim cache wait` finishes that"))
        }
        Some(_) if is_stored(key) && plan.task.is_none() => {
            Some(Miss::new(Cause::Pending, "it was still being stored when it was looked for"))
        }
        Some(_) if is_stored(key) => {
            Some(Miss::new(Cause::NotLoadable, "its entry lacks launches that this build must add"))
        }
        Some(own) if own.has_evicted(key) => {
            Some(Miss::new(Cause::Evicted, "it was evicted; a larger OCLSHIM_CACHE_SIZE would have kept it"))
        }
        _ => None,
    });
    let (miss, changes) =
        known.map_or_else(|| compare_with_nearest(request, device, own, &families), |miss| (miss, 0));
    Some(Explained { miss, families, changes })
}

fn compare_with_nearest(
    request: &Request,
    device: usize,
    own: Option<Folder>,
    families: &[Key],
) -> (Miss, u64) {
    let settings = &request.plan.settings;
    let shipped = settings.path.iter().filter_map(|path| Folder::open_shipped(path).ok()?);
    let (folders, described) =
        (Vec::from_iter(own.into_iter().chain(shipped)), Described::new(request, device));
    let mut histories = Vec::new();
    for folder in &folders {
        for history in families.iter().filter_map(|family| folder.history(family)) {
            histories.push((folder, described.for_history(&history, 0, 0), history));
        }
    }
    let relatives = histories.iter().flat_map(|(folder, now, history)| {
        history.builds.iter().filter_map(move |then| Some((folder, then, Differences::between(then, now)?)))
    });
    let Some((folder, then, differences)) =
        relatives.min_by_key(|(_, _, differences)| differences.distance())
    else {
        return (Miss::new(Cause::New, "the cache knows no program like it"), 0);
    };
    let changes = match differences.are_in_source() {
        false => 0,
        true if then.run == run(settings) => then.changes,
        true if folder.was_hit(&then.key) => 1,
        true => then.changes.saturating_add(1),
    };
    if changes >= CHANGES_THAT_ARE_A_HABIT {
        let message = format!(
            "its source was different in each of the last {} runs, so it never hits; look in it for a time, a path or a random name",
            changes.saturating_add(1)
        );
        return (Miss::new(Cause::ChangingSource, message), changes);
    }
    (differences.describe(), changes)
}

impl Explained {
    /// Call after the build and its store. `None` if the request has turned out to be a bypass.
    pub fn conclude(self, request: &Request, succeeded: bool, is_bypass: bool) -> Option<Miss> {
        if succeeded && !is_bypass {
            self.remember(request);
        } else if is_bypass && self.miss.cause == Cause::Unreadable {
            // A service's user often has no cache of its own either, and must still learn of this.
            log(&request.plan.settings, || self.miss.message.clone());
        }
        (!is_bypass).then_some(self.miss)
    }

    /// Nothing depends on a history, so failures are ignored.
    pub fn remember(&self, request: &Request) {
        let (settings, keys) = (&request.plan.settings, &request.plan.keys);
        let folder = settings.dir().ok().filter(|_| settings.mode == Mode::On).map(Folder::open);
        let Some(Ok(Some(folder))) = folder else { return };
        let distinct = (0..keys.len()).filter(|device| !keys[..*device].contains(&keys[*device]));
        let described = Vec::from_iter(distinct.map(|device| Described::new(request, device)));
        let add = |history: &mut History| {
            history.builds.retain(|build| !keys.contains(&build.key));
            let new = Vec::from_iter(
                described.iter().map(|one| one.for_history(history, run(settings), self.changes)),
            );
            history.builds.splice(..0, new);
            let (mut size, most) = (0, (settings.size / 64).clamp(4000, MOST_BYTES));
            let fits = |build: &&PastBuild| {
                size += build.encoded_size() as u64;
                size <= most
            };
            let count = history.builds.iter().take_while(fits).count();
            history.builds.truncate(count.clamp(1, MOST_BUILDS));
        };
        for family in &self.families {
            let _ = folder.change_history(family, settings.size, add);
        }
    }
}

/// All the processes under one `oclshim run` are one run.
fn run(settings: &Settings) -> u64 {
    static RANDOM: Lazy<RandomState> = Lazy::new(RandomState::new);
    let of_tally = |path: &Path| twox_hash::XxHash3_64::oneshot(paths::to_bytes(path));
    settings.tally_file.as_deref().map_or_else(|| RANDOM.hash_one(process::id()), of_tally)
}
