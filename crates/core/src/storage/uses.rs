//! When an entry was last used, and how often. Both are kept in its time of modification,
//! so a hit records them with one system call, and they survive a copy that keeps times.
//!
//! Time is cut into periods of four seconds. The stamp's second within its period is the count of hits,
//! and the fraction of that second says how far into the period the use was.

use std::time::{Duration, SystemTime, UNIX_EPOCH};

use crate::os::files::FileInfo;

const MOST_HITS: u32 = 3;
const PERIOD: u32 = MOST_HITS + 1;
/// A stamp's nanoseconds end in `MARK`, which tells it from an ordinary time. Windows keeps tenths of microseconds.
const MARK: u32 = 7_700;
const MARK_STEP: u32 = 10_000;
/// Long enough for a program that is used on working days to outlast a long weekend.
const CREDIT_FOR_A_HIT: Duration = Duration::from_secs(4 * 24 * 3600);
const FRESH_FOR: Duration = Duration::from_secs(60);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Uses {
    /// Of its last hit, or else of its store.
    pub last: SystemTime,
    /// It stops at three.
    pub hits: u32,
}

impl Uses {
    pub(super) fn now(hits: u32) -> Uses {
        Uses { last: SystemTime::now(), hits: hits.min(MOST_HITS) }
    }

    /// `None` if the hit would hardly change its rank, and so is not worth a write.
    pub(super) fn after_hit(self) -> Option<Uses> {
        let is_fresh = self.hits == MOST_HITS && self.last.elapsed().is_ok_and(|age| age < FRESH_FOR);
        (!is_fresh).then(|| Uses::now(self.hits + 1))
    }

    pub(super) fn of(file: &FileInfo) -> Uses {
        // Some file systems, such as Lustre, keep only whole seconds.
        let is_coarse =
            [file.modified, file.changed].iter().all(|time| since_epoch(*time).subsec_nanos() == 0);
        Uses::from_stamp(file.modified, is_coarse)
    }

    fn from_stamp(stamp: SystemTime, is_coarse: bool) -> Uses {
        let (seconds, nanos) = (since_epoch(stamp).as_secs(), since_epoch(stamp).subsec_nanos());
        if nanos % MARK_STEP != MARK && !is_coarse {
            return Uses { last: stamp, hits: 0 };
        }
        let hits = (seconds % u64::from(PERIOD)) as u32;
        let fraction = Duration::from_nanos((nanos - nanos % MARK_STEP).into());
        let ahead = Duration::from_secs((PERIOD - hits).into()) + fraction * PERIOD;
        Uses { last: (UNIX_EPOCH + Duration::from_secs(seconds)).checked_add(ahead).unwrap_or(stamp), hits }
    }

    /// It lies in the period before the use, since tools warn of a time in the future.
    pub(super) fn stamp(self) -> SystemTime {
        let (time, period) = (since_epoch(self.last), u64::from(PERIOD));
        let start = time.as_secs() - time.as_secs() % period;
        let nanos = ((time - Duration::from_secs(start)) / PERIOD).subsec_nanos();
        let seconds = start.saturating_sub(period) + u64::from(self.hits);
        UNIX_EPOCH + Duration::new(seconds, nanos - nanos % MARK_STEP + MARK)
    }

    /// Until then it ranks above an entry that is stored and never hit.
    pub(super) fn protected_until(self) -> SystemTime {
        self.last.checked_add(CREDIT_FOR_A_HIT * self.hits).unwrap_or(self.last)
    }
}

fn since_epoch(time: SystemTime) -> Duration {
    time.duration_since(UNIX_EPOCH).unwrap_or_default()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stamp_keeps_the_hits_and_the_time_even_in_whole_seconds() {
        for step in 0..4000 {
            let last =
                UNIX_EPOCH + Duration::from_secs(1_800_000_000) + Duration::from_nanos(3_141_593) * step;
            let uses = Uses { last, hits: step % PERIOD };
            assert!(uses.stamp() < last);
            let whole_seconds = UNIX_EPOCH + Duration::from_secs(since_epoch(uses.stamp()).as_secs());
            for (read, error) in [
                (Uses::from_stamp(uses.stamp(), false), Duration::from_micros(41)),
                (Uses::from_stamp(whole_seconds, true), Duration::from_secs(4)),
            ] {
                assert_eq!(read.hits, uses.hits);
                assert!(last.duration_since(read.last).is_ok_and(|lost| lost < error));
            }
        }
    }

    #[test]
    fn an_ordinary_time_is_a_use_with_no_hits() {
        let last = UNIX_EPOCH + Duration::new(1_800_000_003, 123_456_789);
        assert_eq!(Uses::from_stamp(last, false), Uses { last, hits: 0 });
    }
}
