//! The answers that a context keeps for the next caller.

use std::collections::BTreeMap;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use parking_lot::Mutex;
use twox_hash::XxHash3_64;

use super::{Options, Program};
use crate::base::Result;
use crate::cache::counters::Counter;
use crate::cache::{counters, settings};
use crate::inputs::Watch;
use crate::model::{Key, Source};
use crate::os::environment;

const MAX_ANSWERS: usize = 1024;
/// One program may be asked for in many spellings.
const MAX_REPEATS: usize = 4 * MAX_ANSWERS;

type Answer = Result<Arc<Program>>;

/// A request exactly as the caller made it. That, the settings and the headers' time stamps
/// decide the answer, with no parsing and no allocation.
pub struct AsAsked<'a> {
    source: &'a Source,
    flags: &'a [u8],
    options: &'a Options,
    hash: u64,
    /// Changes with any variable or setting.
    settings_stamp: (u64, u64),
}

impl<'a> AsAsked<'a> {
    #[inline]
    pub fn new(source: &'a Source, flags: &'a [u8], options: &'a Options) -> AsAsked<'a> {
        let name = XxHash3_64::oneshot(source.name()).rotate_left(1);
        let devices =
            options.devices.iter().fold(0u64, |hash, device| hash.rotate_left(7) ^ device.raw() as u64);
        let choices = u64::from(options.opencv_flags)
            | u64::from(options.remember) << 1
            | u64::from(options.load_later) << 2;
        let hash = source.short_digest() ^ XxHash3_64::oneshot(flags) ^ name ^ devices ^ choices;
        AsAsked {
            source,
            flags,
            options,
            hash,
            settings_stamp: (environment::stamp(), settings::generation()),
        }
    }
}

struct Kept {
    answer: Answer,
    /// A tick of the memo's clock, which a repeat sets more cheaply than it could reorder a list.
    last_used: AtomicU64,
}

/// A request whose repeats may be answered without being looked into.
struct Repeat {
    source: Arc<Source>,
    flags: Vec<u8>,
    options: Options,
    settings_stamp: (u64, u64),
    watch: Watch,
    kept: Arc<Kept>,
}

impl Repeat {
    #[inline]
    fn is(&self, asked: &AsAsked) -> bool {
        let (own, theirs) = (&*self.source, asked.source);
        self.settings_stamp == asked.settings_stamp
            && self.flags == asked.flags
            && self.options == *asked.options
            && (std::ptr::eq(own, theirs)
                || (own.kind(), own.digest(), own.name()) == (theirs.kind(), theirs.digest(), theirs.name()))
    }
}

#[derive(Default)]
struct Tables {
    answers: BTreeMap<Key, Arc<Kept>>,
    repeats: BTreeMap<u64, Arc<Repeat>>,
    clock: u64,
}

impl Tables {
    fn remove(&mut self, key: &Key) -> Option<Arc<Kept>> {
        let removed = self.answers.remove(key)?;
        self.repeats.retain(|_, repeat| !Arc::ptr_eq(&repeat.kept, &removed));
        Some(removed)
    }

    fn tick(&mut self) -> u64 {
        self.clock += 1;
        self.clock
    }

    #[inline]
    fn repeat(&mut self, asked: &AsAsked) -> Option<&Arc<Repeat>> {
        let now = self.tick();
        let repeat = self.repeats.get(&asked.hash).filter(|repeat| repeat.is(asked))?;
        repeat.kept.last_used.store(now, Relaxed);
        Some(repeat)
    }
}

/// Programs leave the lock before they are dropped, since dropping one calls the driver.
#[derive(Default)]
pub struct Memo(Mutex<Tables>);

impl Memo {
    /// Only a program, and only one that depends on no file.
    #[inline]
    pub fn repeat_at_once(&self, asked: &AsAsked) -> Option<Arc<Program>> {
        let mut tables = self.0.lock();
        let program =
            tables.repeat(asked).filter(|repeat| repeat.watch.is_empty())?.kept.answer.as_ref().ok()?;
        counters::add(Counter::MemoryHits, 1);
        Some(program.clone())
    }

    pub fn repeat(&self, asked: &AsAsked) -> Option<Answer> {
        let repeat = self.0.lock().repeat(asked)?.clone();
        repeat.watch.is_current().then(|| {
            counters::add(Counter::MemoryHits, 1);
            repeat.kept.answer.clone()
        })
    }

    pub fn allow_repeats(&self, asked: &AsAsked, source: &Arc<Source>, key: &Key, watch: Watch) {
        let mut tables = self.0.lock();
        let kept = tables.answers.get(key).filter(|kept| kept.answer.is_ok() || asked.options.remember);
        let Some(kept) = kept.cloned() else { return };
        if tables.repeats.len() >= MAX_REPEATS {
            tables.repeats.clear();
        }
        let (flags, options, settings_stamp) =
            (asked.flags.to_vec(), asked.options.clone(), asked.settings_stamp);
        let repeat = Repeat { source: source.clone(), flags, options, settings_stamp, watch, kept };
        tables.repeats.insert(asked.hash, repeat.into());
    }

    pub fn find(&self, key: &Key) -> Option<Answer> {
        let mut tables = self.0.lock();
        let now = tables.tick();
        let kept = tables.answers.get(key)?;
        kept.last_used.store(now, Relaxed);
        Some(kept.answer.clone())
    }

    /// Gives the answer that is now filed under `key`: an earlier program wins.
    pub fn insert(&self, key: Key, answer: Answer) -> Answer {
        let mut tables = self.0.lock();
        if tables.answers.get(&key).is_some_and(|kept| kept.answer.is_err()) {
            tables.remove(&key);
        }
        let last_used = AtomicU64::new(tables.tick());
        let new = || Arc::new(Kept { answer: answer.clone(), last_used });
        let winner = tables.answers.entry(key).or_insert_with(new).answer.clone();
        let by_use = |(_, kept): &(&Key, &Arc<Kept>)| kept.last_used.load(Relaxed);
        let oldest = (tables.answers.len() > MAX_ANSWERS).then(|| tables.answers.iter().min_by_key(by_use));
        let evicted = oldest.flatten().map(|(key, _)| *key).and_then(|key| tables.remove(&key));
        drop(tables);
        drop(evicted);
        winner
    }

    pub fn remove(&self, is_unwanted: impl Fn(&Arc<Program>) -> bool) {
        let mut tables = self.0.lock();
        let unwanted = tables.answers.iter().filter(|(_, kept)| kept.answer.as_ref().is_ok_and(&is_unwanted));
        let keys: Vec<Key> = unwanted.map(|(key, _)| *key).collect();
        let removed: Vec<_> = keys.iter().map(|key| tables.remove(key)).collect();
        drop(tables);
        drop(removed);
    }

    pub fn clear(&self) {
        let tables = std::mem::take(&mut *self.0.lock());
        drop(tables);
    }
}
