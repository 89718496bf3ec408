//! The misses of `oclshim run`, grouped by their causes.

use oclshim_core::report::TalliedMiss;
use serde_json::{Value, json};

use crate::output::counted;

/// For one cause. The JSON has everything.
const MOST_LINES: usize = 4;
const MOST_PROGRAMS: usize = 3;

/// The misses that have one explanation.
struct Group<'a> {
    cause: &'a str,
    message: &'a str,
    count: usize,
    programs: Vec<&'a str>,
}

/// Those of one cause are together, the largest first.
pub struct MissCauses<'a>(Vec<Group<'a>>);

impl<'a> MissCauses<'a> {
    pub fn in_tally(tally: &'a str) -> MissCauses<'a> {
        let mut misses = Vec::from_iter(TalliedMiss::all_in(tally));
        misses.sort();
        let group = |same: &[TalliedMiss<'a>]| {
            let mut programs = Vec::from_iter(same.iter().map(|miss| miss.program));
            programs.dedup();
            Group { cause: same[0].cause, message: same[0].message, count: same.len(), programs }
        };
        let mut groups =
            Vec::from_iter(misses.chunk_by(|a, b| (a.cause, a.message) == (b.cause, b.message)).map(group));
        groups.sort_by_key(|group| (group.cause, std::cmp::Reverse(group.count)));
        MissCauses(groups)
    }

    pub fn to_json(&self) -> Value {
        let describe = |Group { cause, message, count, programs }: &Group| json!({ "cause": cause, "message": message, "misses": count, "programs": programs });
        self.0.iter().map(describe).collect()
    }

    pub fn lines(&self) -> Vec<String> {
        let line = |Group { cause, message, count, programs }: &Group| {
            let (named, rest) = programs.split_at(programs.len().min(MOST_PROGRAMS));
            let more = if rest.is_empty() { String::new() } else { format!(" and {} more", rest.len()) };
            format!("  {} ({cause}: {message}): {}{more}", counted(*count, "miss"), named.join(", "))
        };
        let mut lines = Vec::new();
        for groups in self.0.chunk_by(|a, b| a.cause == b.cause) {
            let (shown, rest) = groups.split_at(groups.len().min(MOST_LINES));
            lines.extend(shown.iter().map(line));
            let count = rest.iter().map(|group| group.count).sum();
            lines.extend(
                rest.first()
                    .map(|group| format!("  {} ({}: see --json)", counted(count, "more miss"), group.cause)),
            );
        }
        lines
    }
}
