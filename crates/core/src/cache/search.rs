//! Looks for a request's entries in each tier in turn.

use std::sync::Arc;
use std::time::Instant;

use super::counters::{self, Counter};
use super::memory::Memory;
use super::remote::{self, Remote};
use super::settings::{Mode, Settings};
use super::tier::{self, Tier};
use super::{Folder, Obtained, Request, Wanted, report, store};
use crate::base::status::OCLSHIM_ERROR_DAMAGED;
use crate::compile::Entries;
use crate::format::Entry;
use crate::model::{Key, Origin, Outcome};
use crate::opencl::NativeProgram;
use crate::os::process;

/// It remembers the useless entries that it has met, so that it counts and tries each only once.
/// They stay where they are until a store replaces them: removing one without its lock could
/// remove its replacement.
pub struct Search<'a> {
    request: &'a Request,
    /// By the tier's position, and the key.
    damaged: Vec<(usize, Key)>,
    refused: Vec<Entries>,
}

/// Each is opened only when the search reaches it, and is `None` if it cannot be.
fn tiers(settings: &Settings) -> impl Iterator<Item = (Origin, Option<Box<dyn Tier>>)> {
    let boxed = |folder: Folder| Box::new(folder) as Box<dyn Tier>;
    let memory = (Origin::Memory, Some(Box::new(Memory { scope: settings.scope() }) as Box<dyn Tier>));
    let own = std::iter::once_with(move || {
        let folder = settings.dir.as_ref().ok().and_then(|dir| Folder::open(dir).ok()?);
        (Origin::Disk, folder.map(|folder| boxed(folder.marking_use(settings.mode == Mode::On))))
    });
    let shipped =
        settings.path.iter().map(move |dir| (Origin::CachePath, tier::open_shipped(dir).ok().flatten()));
    let remote = std::iter::once_with(|| {
        (Origin::Remote, Remote::open().map(|remote| Box::new(remote) as Box<dyn Tier>))
    });
    [memory].into_iter().chain(own).chain(shipped).chain(remote)
}

impl<'a> Search<'a> {
    pub fn new(request: &'a Request) -> Search<'a> {
        Search { request, damaged: Vec::new(), refused: Vec::new() }
    }

    pub fn run(&mut self) -> Option<Obtained> {
        self.run_in(|_| true)
    }

    pub fn run_locally(&mut self) -> Option<Obtained> {
        self.run_in(|origin| origin != Origin::Remote)
    }

    fn run_in(&mut self, is_asked: impl Fn(Origin) -> bool) -> Option<Obtained> {
        let (request, started) = (self.request, Instant::now());
        let settings = request.storable().ok().filter(|_| request.policy.wanted != Wanted::Build)?;
        tiers(settings).enumerate().find_map(|(position, (origin, tier))| {
            let tier = tier.filter(|_| is_asked(origin))?;
            let entries: Entries =
                request.keys().iter().map(|key| self.read(&*tier, position, key)).collect::<Option<_>>()?;
            let is_too_large = |entry: &Arc<Entry>| entry.binary().len() as u64 > process::file_size_limit();
            if request.family().binaries_pass_through_files() && entries.iter().any(is_too_large) {
                return None;
            }
            let native =
                if request.policy.wanted == Wanted::Program { Some(self.load(&entries)?) } else { None };
            store::keep_in_memory(request, settings, &entries);
            if origin == Origin::Remote {
                remote::keep_hit(settings, &entries);
            }
            let outcome = Outcome { origin, bypass: None, keys: request.keys().to_vec() };
            report::report(
                request,
                &outcome,
                true,
                entries[0].facts.build_time.saturating_sub(started.elapsed()),
            );
            Some(Obtained { native, outcome, entries })
        })
    }

    fn read(&mut self, tier: &dyn Tier, position: usize, key: &Key) -> Option<Arc<Entry>> {
        let read = tier::read(tier, key);
        let is_damaged = read.as_ref().is_err_and(|error| error.status == OCLSHIM_ERROR_DAMAGED);
        if is_damaged && !self.damaged.contains(&(position, *key)) {
            counters::add(Counter::Damaged, 1);
            self.damaged.push((position, *key));
        }
        read.ok().flatten().map(Arc::new)
    }

    fn load(&mut self, entries: &Entries) -> Option<NativeProgram> {
        let is_same = |other: &Entries| other.iter().zip(entries).all(|(a, b)| a.binary() == b.binary());
        if self.refused.iter().any(is_same) {
            return None;
        }
        let native = self.request.load(entries).ok();
        if native.is_none() {
            counters::add(Counter::Refused, 1);
            self.refused.push(entries.clone());
        }
        native
    }
}
