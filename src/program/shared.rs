//! The built programs that a context keeps for the next caller.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use twox_hash::XxHash3_64;

use super::{Options, Program};
use crate::cache::{counters, settings};
use crate::constants::OCLSHIM_COUNTER_MEMORY_HITS;
use crate::driver::process;
use crate::format::entry::Key;
use crate::source::Source;

const MAX_PROGRAMS: usize = 1024;
/// One program may be asked for in many spellings.
const MAX_SHORTCUTS: usize = 4 * MAX_PROGRAMS;

/// A request exactly as the caller made it. For a source that includes nothing,
/// that and the settings decide the program, with no parsing, allocation or system call.
pub struct Shortcut<'a> {
    source: &'a Source,
    flags: &'a [u8],
    options: &'a Options,
    hash: u64,
    circumstances: (u64, u64),
}

impl<'a> Shortcut<'a> {
    #[inline]
    pub fn new(source: &'a Source, flags: &'a [u8], options: &'a Options) -> Shortcut<'a> {
        let name = XxHash3_64::oneshot(source.name()).rotate_left(1);
        let devices =
            options.devices.iter().fold(0u64, |hash, device| hash.rotate_left(7) ^ device.raw() as u64);
        let hash = source.short_digest()
            ^ XxHash3_64::oneshot(flags)
            ^ name
            ^ devices
            ^ u64::from(options.opencv_flags);
        Shortcut {
            source,
            flags,
            options,
            hash,
            circumstances: (process::environment_stamp(), settings::generation()),
        }
    }
}

struct Kept {
    program: Arc<Program>,
    last_used: AtomicU64,
}

struct Known {
    flags: Vec<u8>,
    options: Options,
    circumstances: (u64, u64),
    kept: Arc<Kept>,
}

impl Known {
    fn answers(&self, request: &Shortcut) -> bool {
        let same_source = |own: &Arc<Source>| {
            let theirs = request.source;
            std::ptr::eq(&**own, theirs)
                || (own.kind(), own.digest(), own.name()) == (theirs.kind(), theirs.digest(), theirs.name())
        };
        self.circumstances == request.circumstances
            && self.flags == request.flags
            && self.options == *request.options
            && self.kept.program.source.as_ref().is_some_and(same_source)
    }
}

#[derive(Default)]
struct Shelf {
    programs: BTreeMap<Key, Arc<Kept>>,
    shortcuts: BTreeMap<u64, Known>,
    clock: u64,
}

impl Shelf {
    fn remove(&mut self, key: &Key) -> Option<Arc<Kept>> {
        let removed = self.programs.remove(key)?;
        self.shortcuts.retain(|_, known| !Arc::ptr_eq(&known.kept, &removed));
        Some(removed)
    }

    fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }
}

impl Kept {
    fn lend(&self, now: u64) -> Arc<Program> {
        self.last_used.store(now, Relaxed);
        self.program.clone()
    }
}

/// Programs leave the lock before they are dropped, since dropping one calls the driver.
#[derive(Default)]
pub struct SharedPrograms(Mutex<Shelf>);

impl SharedPrograms {
    #[inline]
    pub fn follow(&self, request: &Shortcut) -> Option<Arc<Program>> {
        let mut shelf = self.0.lock();
        let now = shelf.tick();
        let known = shelf.shortcuts.get(&request.hash).filter(|known| known.answers(request))?;
        counters::add(OCLSHIM_COUNTER_MEMORY_HITS, 1);
        Some(known.kept.lend(now))
    }

    pub fn add_shortcut(&self, request: &Shortcut, key: &Key) {
        let mut shelf = self.0.lock();
        let Some(kept) = shelf.programs.get(key).cloned() else { return };
        if shelf.shortcuts.len() >= MAX_SHORTCUTS {
            shelf.shortcuts.clear();
        }
        let (flags, options, circumstances) =
            (request.flags.to_vec(), request.options.clone(), request.circumstances);
        shelf.shortcuts.insert(request.hash, Known { flags, options, circumstances, kept });
    }

    pub fn find(&self, key: &Key) -> Option<Arc<Program>> {
        let mut shelf = self.0.lock();
        let now = shelf.tick();
        shelf.programs.get(key).map(|kept| kept.lend(now))
    }

    /// Gives the program that is now filed under `key`: an earlier one wins.
    pub fn insert(&self, key: Key, program: Arc<Program>) -> Arc<Program> {
        let mut shelf = self.0.lock();
        let now = shelf.tick();
        let new = || Arc::new(Kept { program: program.clone(), last_used: AtomicU64::new(now) });
        let winner = shelf.programs.entry(key).or_insert_with(new).lend(now);
        let over = shelf.programs.len() > MAX_PROGRAMS;
        let oldest =
            shelf.programs.iter().filter(|_| over).min_by_key(|(_, kept)| kept.last_used.load(Relaxed));
        let evicted = oldest.map(|(key, _)| *key).and_then(|key| shelf.remove(&key));
        drop(shelf);
        drop(evicted);
        winner
    }

    pub fn remove(&self, is_unwanted: impl Fn(&Arc<Program>) -> bool) {
        let mut shelf = self.0.lock();
        let unwanted = shelf.programs.iter().filter(|(_, kept)| is_unwanted(&kept.program));
        let keys: Vec<Key> = unwanted.map(|(key, _)| *key).collect();
        let removed: Vec<_> = keys.iter().map(|key| shelf.remove(key)).collect();
        drop(shelf);
        drop(removed);
    }

    pub fn clear(&self) {
        let shelf = std::mem::take(&mut *self.0.lock());
        drop(shelf);
    }
}
