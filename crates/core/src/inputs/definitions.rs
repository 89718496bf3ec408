//! What a text's directives say: its macros, and the conditions around its lines.

use std::collections::{BTreeMap, BTreeSet};

use super::tokens::word_length;

/// The lines between one `#if`, `#elif` or `#else` and the next of its kind. Numbers are positions in a
/// text's list of branches.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Branch {
    /// The branch that it is nested in.
    pub parent: Option<usize>,
    /// The branch before an `#elif` or an `#else`.
    pub previous: Option<usize>,
    /// As an `#if` would have it. Empty if it is not known.
    pub condition: Vec<u8>,
}

/// The `#define` and `#undef` lines of one text.
#[derive(Debug, Default)]
pub struct Definitions {
    /// What follows each name in a `#define`.
    by_name: BTreeMap<Vec<u8>, BTreeSet<Vec<u8>>>,
    /// Each name that is defined or undefined, with the branch that does so.
    pub changes: Vec<(Vec<u8>, Option<usize>)>,
    pub branches: Vec<Branch>,
    /// The text's words that could be pasted into a special name.
    pub pieces: BTreeSet<Vec<u8>>,
    pub are_incomplete: bool,
}

impl Definitions {
    /// `line` starts with the name, and holds no comment.
    pub fn add(&mut self, line: &[u8], is_define: bool, branch: Option<usize>) {
        let (name, rest) = line.split_at(word_length(line));
        // A letter may be spelled `\u00e9`, and one of Unicode's spaces may stand before the name.
        self.are_incomplete |= rest.starts_with(b"\\") || (name.is_empty() && !rest.is_ascii());
        self.changes.push((name.into(), branch));
        if is_define {
            self.by_name.entry(name.into()).or_default().insert(rest.into());
        }
    }

    pub fn of(&self, name: &[u8]) -> impl Iterator<Item = &[u8]> {
        self.by_name.get(name).into_iter().flatten().map(Vec::as_slice)
    }
}
