//! The order of a batch. A long build that starts last keeps everyone waiting, and a source's
//! size says little about its time, so each source is tried once before any is repeated.

use std::collections::BTreeMap;
use std::time::{Duration, Instant};

use crate::model::Source;

/// The requests for one source, which differ in their flags.
struct SameSource {
    /// Taken from the end.
    waiting: Vec<usize>,
    longest: Duration,
    /// When the first request started. It is cleared when any of them ends.
    building_since: Option<Instant>,
}

pub struct Order {
    groups: Vec<SameSource>,
    group_of: Vec<usize>,
    tried: usize,
    left: usize,
}

impl Order {
    pub fn new<'a>(sources: impl Iterator<Item = &'a Source>) -> Order {
        let mut largest_first: BTreeMap<_, Vec<usize>> = BTreeMap::new();
        let mut left = 0;
        for source in sources {
            largest_first.entry((usize::MAX - source.bytes().len(), source.digest())).or_default().push(left);
            left += 1;
        }
        let (mut groups, mut group_of) = (Vec::new(), vec![0; left]);
        for mut waiting in largest_first.into_values() {
            waiting.iter().for_each(|request| group_of[*request] = groups.len());
            waiting.reverse();
            groups.push(SameSource { waiting, longest: Duration::ZERO, building_since: None });
        }
        Order { groups, group_of, tried: 0, left }
    }

    pub fn is_empty(&self) -> bool {
        self.left == 0
    }

    /// A request for a source not yet tried, or else for the one that has proved slowest.
    pub fn start(&mut self, now: Instant) -> Option<usize> {
        self.left = self.left.checked_sub(1)?;
        if let Some(untried) = self.groups.get_mut(self.tried) {
            self.tried += 1;
            untried.building_since = Some(now);
            return untried.waiting.pop();
        }
        let time = |same: &&mut SameSource| same.building_since.map_or(same.longest, |started| now - started);
        self.groups.iter_mut().filter(|same| !same.waiting.is_empty()).max_by_key(time)?.waiting.pop()
    }

    pub fn finish(&mut self, request: usize, time: Duration) {
        let same = &mut self.groups[self.group_of[request]];
        (same.longest, same.building_since) = (same.longest.max(time), None);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::model::Kind;

    #[test]
    fn a_small_source_that_proves_slow_goes_before_large_ones() {
        let [large, small] =
            ["large text", "small"].map(|text| Source::new(Kind::Text, text.into(), b"").unwrap());
        let mut queue = Order::new([&small, &large, &large, &large, &small].into_iter());
        let (start, second) = (Instant::now(), Duration::from_secs(1));
        assert_eq!([queue.start(start), queue.start(start)], [Some(1), Some(0)]);
        queue.finish(1, second);
        let rest = [(); 4].map(|()| queue.start(start + 2 * second));
        assert_eq!(rest, [Some(4), Some(2), Some(3), None]);
        assert!(queue.is_empty());
    }
}
