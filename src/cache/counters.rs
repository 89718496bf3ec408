//! The process's counts of hits, misses and bypasses.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use super::outcome::BYPASS_REASONS;
use crate::constants::*;

static COUNTERS: [AtomicU64; OCLSHIM_COUNTER_MICROSECONDS_SAVED as usize + 1] =
    [const { AtomicU64::new(0) }; _];
static BYPASSES: [AtomicU64; BYPASS_REASONS.len()] = [const { AtomicU64::new(0) }; _];

#[inline]
pub fn add(counter: u32, amount: u64) {
    COUNTERS[counter as usize].fetch_add(amount, Relaxed);
}

pub fn add_bypass(reason: u32) {
    add(OCLSHIM_COUNTER_BYPASSES, 1);
    BYPASSES[reason as usize].fetch_add(1, Relaxed);
}

pub fn get(counter: u32) -> Option<u64> {
    Some(COUNTERS.get(counter as usize)?.load(Relaxed))
}

pub fn bypasses(reason: u32) -> Option<u64> {
    Some(BYPASSES.get(reason as usize)?.load(Relaxed))
}

pub fn reset() {
    COUNTERS.iter().chain(&BYPASSES).for_each(|counter| counter.store(0, Relaxed));
}
