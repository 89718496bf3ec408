//! The process's counts of hits, misses and bypasses.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::model::{Cause, Reason};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Counter {
    MemoryHits,
    DiskHits,
    CachePathHits,
    Misses,
    Bypasses,
    Damaged,
    Refused,
    Evicted,
    RemoteHits,
    RemoteUploads,
    RemoteRejected,
    RemoteFailures,
    MicrosecondsSaved,
}

static COUNTERS: [AtomicU64; Counter::MicrosecondsSaved as usize + 1] = [const { AtomicU64::new(0) }; _];
static BYPASSES: [AtomicU64; Reason::ALL.len()] = [const { AtomicU64::new(0) }; _];
static MISSES: [AtomicU64; Cause::ALL.len()] = [const { AtomicU64::new(0) }; _];

#[inline]
pub(crate) fn add(counter: Counter, amount: u64) {
    COUNTERS[counter as usize].fetch_add(amount, Relaxed);
}

pub(crate) fn add_bypass(reason: Reason) {
    add(Counter::Bypasses, 1);
    BYPASSES[reason as usize].fetch_add(1, Relaxed);
}

pub(crate) fn add_miss(cause: Option<Cause>) {
    add(Counter::Misses, 1);
    cause.map(|cause| MISSES[cause as usize].fetch_add(1, Relaxed));
}

pub fn misses(cause: Cause) -> u64 {
    MISSES[cause as usize].load(Relaxed)
}

pub fn get(counter: Counter) -> u64 {
    COUNTERS[counter as usize].load(Relaxed)
}

pub fn bypasses(reason: Reason) -> u64 {
    BYPASSES[reason as usize].load(Relaxed)
}

pub fn reset() {
    COUNTERS.iter().chain(&BYPASSES).chain(&MISSES).for_each(|counter| counter.store(0, Relaxed));
}
