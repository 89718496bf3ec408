//! Looks for a request's entries in each tier in turn.

use std::fmt::Display;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::complete::{LaunchCheck, ask_for_driver_files, lack_driver_files, missing_launches};
use super::load::read_entry;
use super::plan::Store;
use super::report::report;
use super::{Request, Wanted, pending, store};
use crate::base::status::OCLSHIM_ERROR_DAMAGED;
use crate::compile::{Entries, with_own_paths};
use crate::format::{Entry, Facts};
use crate::inputs::version_1_keys;
use crate::model::{Cause, Key, Launches, Miss, Origin, Outcome, hex};
use crate::opencl::{NativeProgram, Target};
use crate::report::counters::{self, Counter};
use crate::storage::{self, Folder, Reach, Tier, remote};

pub struct Obtained {
    /// `None` only after a hit for [`Wanted::Binaries`].
    pub native: Option<NativeProgram>,
    pub outcome: Outcome,
    /// What a hit found, or what was exported after a build. Empty if nothing was.
    pub entries: Entries,
}

/// It remembers the useless entries that it has met, so that it counts and tries each only once.
/// They stay where they are until a store replaces them: removing one could remove its replacement.
pub struct Search<'a> {
    request: &'a Request,
    /// By the tier's position, and the key.
    damaged: Vec<(usize, Key)>,
    refused: Vec<Entries>,
    /// The first cache or entry that it could not use.
    pub problem: Option<Miss>,
    untrusted: Vec<Key>,
    /// A worker has just built the entries for this request, so finding them is still this miss.
    pub follows_build: Option<Miss>,
    /// The launches of entries that lack some of those that a worker needs. Their replacement must keep them.
    pub earlier_launches: Launches,
}

/// Only the search, for a batch, which has workers build the misses.
pub fn find(request: &Request) -> Option<Obtained> {
    Search::new(request).run(Reach::Everywhere)
}

impl<'a> Search<'a> {
    pub fn new(request: &'a Request) -> Search<'a> {
        Search {
            request,
            damaged: Vec::new(),
            refused: Vec::new(),
            problem: None,
            untrusted: Vec::new(),
            follows_build: None,
            earlier_launches: Launches::new(),
        }
    }

    pub fn run(&mut self, reach: Reach) -> Option<Obtained> {
        let plan = &self.request.plan;
        (plan.bypass.is_none() && plan.wanted != Wanted::Build).then_some(())?;
        let is_reached = |tier: &Tier| reach == Reach::Everywhere || tier.origin() != Origin::Remote;
        let started = Instant::now();
        let mut tiers = storage::tiers(&plan.settings).enumerate();
        tiers.find_map(|(position, tier)| {
            let tier = tier.map_err(|error| self.note(Cause::Unreadable, error)).ok()?;
            self.try_tier(&tier.filter(is_reached)?, position, started)
        })
    }

    fn try_tier(&mut self, tier: &Tier, position: usize, started: Instant) -> Option<Obtained> {
        let (request, plan, origin) = (self.request, &self.request.plan, tier.origin());
        let read = |(key, target)| {
            self.read(tier, position, key).or_else(|| self.read_version_1(tier, position, key, target))
        };
        let entries: Entries = plan.keys.iter().zip(&request.targets).map(read).collect::<Option<_>>()?;
        if let Some(task) = &plan.task
            && entries.iter().any(|entry| missing_launches(entry, task.launches.iter().cloned()).is_some())
            && request.profile().archive.is_some()
        {
            self.earlier_launches.extend(entries.iter().flat_map(|entry| entry.facts.launches.clone()));
            return None;
        }
        // Only what was built here may be shared, and the shared cache must get the complete entry.
        if plan.store == Store::InWorker
            && !entries[0].was_built_here()
            && lack_driver_files(request.profile(), &entries)
        {
            return None;
        }
        let launch_check = LaunchCheck::before_load(request, origin, &entries);
        let native = if plan.wanted == Wanted::Program { Some(self.load(&entries)?) } else { None };
        store::keep_in_memory(plan, &entries);
        if origin == Origin::Remote {
            // Without a local copy, the next run asks the remote again.
            let _ = Folder::create(&plan.settings)
                .and_then(|folder| store::write(&folder, &plan.settings, &entries));
            remote::note_hit(
                &plan.settings,
                entries.first().map_or(Duration::ZERO, |entry| entry.facts.build_time),
            );
        }
        let outcome =
            Outcome { origin, bypass: None, miss: self.follows_build.clone(), keys: plan.keys.clone() };
        match self.follows_build.is_some() {
            true => {
                report(request, &Outcome { origin: Origin::Built, ..outcome.clone() }, true, Duration::ZERO)
            }
            false => {
                report(request, &outcome, true, entries[0].facts.build_time.saturating_sub(started.elapsed()))
            }
        }
        pending::resume_once(request);
        launch_check.inspect(|check| check.after_hit(request, &entries));
        if matches!(origin, Origin::Disk | Origin::Remote) {
            ask_for_driver_files(request, &entries);
        }
        let as_if_built_here = |entry: Arc<Entry>| {
            with_own_paths(&entry.facts, &request.recipe)
                .map_or(entry.clone(), |facts| entry.with_facts(facts).into())
        };
        Some(Obtained { native, outcome, entries: entries.into_iter().map(as_if_built_here).collect() })
    }

    fn read(&mut self, tier: &Tier, position: usize, key: &Key) -> Option<Arc<Entry>> {
        let plan = &self.request.plan;
        let read = read_entry(key, tier.get(&plan.settings, key, plan.store != Store::InWorker));
        let is_damaged = read.as_ref().is_err_and(|error| error.status == OCLSHIM_ERROR_DAMAGED);
        if is_damaged && !self.damaged.contains(&(position, *key)) {
            counters::add(Counter::Damaged, 1);
            self.damaged.push((position, *key));
        }
        if let Err(error) = &read {
            self.note(if is_damaged { Cause::Damaged } else { Cause::Unreadable }, error);
        }
        let (entry, settings) = (read.ok()??, &plan.settings);
        let Err(error) = settings.check_signer(&entry) else { return Some(entry.into()) };
        if !self.untrusted.contains(key) {
            remote::note(
                settings,
                remote::Event::Rejection,
                format_args!("{:.12}, a local copy: {error}", hex(key)),
            );
            self.untrusted.push(*key);
            self.note(Cause::Unreadable, format_args!("its entry is a copy from a shared cache: {error}"));
        }
        None
    }

    /// What was shipped before release 1.2 has other keys, even after it is merged into a newer bundle.
    fn read_version_1(
        &mut self,
        tier: &Tier,
        position: usize,
        key: &Key,
        target: &Target,
    ) -> Option<Arc<Entry>> {
        (tier.origin() == Origin::CachePath && self.request.relocated.is_none()).then_some(())?;
        let old_keys = version_1_keys(&self.request.recipe, &target.identity, target.profile)?;
        let entry = old_keys.iter().find_map(|old_key| self.read(tier, position, old_key))?;
        Some(entry.with_facts(Facts { key: *key, ..entry.facts.clone() }).into())
    }

    fn load(&mut self, entries: &Entries) -> Option<NativeProgram> {
        let is_same = |other: &Entries| other.iter().zip(entries).all(|(a, b)| a.binary() == b.binary());
        if self.refused.iter().any(is_same) {
            return None;
        }
        let loaded = self.request.load(entries);
        let refused = |error| {
            self.refused.push(entries.clone());
            self.note(Cause::Refused, format_args!("the driver refused its entry: {error}"));
        };
        loaded.map_err(refused).ok()
    }

    fn note(&mut self, cause: Cause, message: impl Display) {
        self.problem
            .get_or_insert_with(|| Miss::new(cause, message.to_string().lines().next().unwrap_or_default()));
    }
}
