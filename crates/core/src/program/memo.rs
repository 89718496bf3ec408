//! The answers that a context keeps for the next caller.

use std::sync::Arc;

use parking_lot::Mutex;
use twox_hash::XxHash3_64;

use super::{Options, Program};
use crate::base::{Lru, Result};
use crate::inputs::Watch;
use crate::model::{Key, Kind, Source};
use crate::report::counters::{self, Counter};
use crate::settings;

const MAX_ANSWERS: usize = 1024;
/// One program may be requested with many spellings of its flags.
const MAX_REPEATS: usize = 4 * MAX_ANSWERS;

type MemoAnswer = Result<Arc<Program>>;

/// A request exactly as the caller made it. That, the settings and the headers' time stamps
/// decide the answer, with no parsing and no allocation.
pub struct RawRequest<'a> {
    source: &'a Source,
    flags: &'a [u8],
    options: &'a Options,
    hash: u64,
    /// Changes with any variable or setting.
    settings_stamp: (u64, u64),
}

impl<'a> RawRequest<'a> {
    #[inline]
    pub fn new(source: &'a Source, flags: &'a [u8], options: &'a Options) -> RawRequest<'a> {
        let name = XxHash3_64::oneshot(source.name()).rotate_left(1);
        let devices =
            options.devices.iter().fold(0u64, |hash, device| hash.rotate_left(7) ^ device.raw() as u64);
        let choices = u64::from(options.opencv_flags)
            | u64::from(options.remember) << 1
            | u64::from(options.load_later) << 2;
        let hash = source.short_digest() ^ XxHash3_64::oneshot(flags) ^ name ^ devices ^ choices;
        RawRequest { source, flags, options, hash, settings_stamp: settings::stamp() }
    }
}

/// A request that can be answered again without computing its key.
struct Repeat {
    source: (Kind, Key, Vec<u8>),
    flags: Vec<u8>,
    options: Options,
    settings_stamp: (u64, u64),
    watch: Watch,
    /// The key of its answer, which may have been evicted since.
    answer: Key,
}

impl Repeat {
    #[inline]
    fn is(&self, RawRequest { source, flags, options, settings_stamp, .. }: &RawRequest) -> bool {
        self.settings_stamp == *settings_stamp
            && self.flags == *flags
            && self.options == **options
            && (self.source.0, &self.source.1, &*self.source.2)
                == (source.kind(), source.digest(), source.name())
    }
}

struct Tables {
    answers: Lru<Key, MemoAnswer>,
    repeats: Lru<u64, Arc<Repeat>>,
}

/// Programs leave the lock before they are dropped, since dropping one calls the driver.
pub struct Memo(Mutex<Tables>);

impl Memo {
    pub fn new() -> Memo {
        Memo(Tables { answers: Lru::new(MAX_ANSWERS, 0), repeats: Lru::new(MAX_REPEATS, 0) }.into())
    }

    /// The fast path of `repeat`: it gives only a built program that includes no file.
    #[inline]
    pub fn repeat_at_once(&self, asked: &RawRequest) -> Option<Arc<Program>> {
        let Tables { answers, repeats } = &mut *self.0.lock();
        let repeat = repeats.get(&asked.hash).filter(|repeat| repeat.watch.is_empty() && repeat.is(asked))?;
        let program = answers.get(&repeat.answer)?.as_ref().ok()?;
        counters::add(Counter::MemoryHits, 1);
        Some(program.clone())
    }

    pub fn repeat(&self, asked: &RawRequest) -> Option<MemoAnswer> {
        let repeat = self.0.lock().repeats.get(&asked.hash).filter(|repeat| repeat.is(asked))?.clone();
        let answer = self.find(&repeat.answer).filter(|answer| answer.is_ok() || asked.options.remember)?;
        repeat.watch.is_current().then(|| counters::add(Counter::MemoryHits, 1)).map(|()| answer)
    }

    pub fn allow_repeats(&self, asked: &RawRequest, answer: Key, watch: Watch) {
        let RawRequest { source, settings_stamp, .. } = *asked;
        let source = (source.kind(), *source.digest(), source.name().into());
        let repeat = Repeat {
            source,
            flags: asked.flags.into(),
            options: asked.options.clone(),
            settings_stamp,
            watch,
            answer,
        };
        self.0.lock().repeats.insert(asked.hash, repeat.into(), 0);
    }

    pub fn find(&self, key: &Key) -> Option<MemoAnswer> {
        self.0.lock().answers.get(key).cloned()
    }

    /// Gives the answer that is now filed under `key`: an earlier program wins.
    pub fn insert(&self, key: Key, answer: MemoAnswer) -> MemoAnswer {
        let mut tables = self.0.lock();
        let earlier = tables.answers.get(&key).filter(|earlier| earlier.is_ok()).cloned();
        let _evicted = earlier.is_none().then(|| tables.answers.insert(key, answer.clone(), 0));
        drop(tables);
        earlier.unwrap_or(answer)
    }

    pub fn remove(&self, is_unwanted: impl Fn(&Arc<Program>) -> bool) {
        let _removed = self.0.lock().answers.remove_where(|answer| answer.as_ref().is_ok_and(&is_unwanted));
    }

    pub fn clear(&self) {
        let _removed = self.0.lock().answers.remove_where(|_| true);
    }
}
