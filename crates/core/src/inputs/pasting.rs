//! Finds the special names that `##` could make, such as `__TIME__` from `__TI` and `ME__`.
//!
//! It expands nothing. A name can be made only if the program has words that add up to it.

use memchr::{memchr_iter, memmem};

use super::tokens::is_word;

/// The names through which code can depend on the time, on other files, or on a header's path.
pub const TIME_MACROS: [&str; 3] = ["__DATE__", "__TIME__", "__TIMESTAMP__"];
pub const FILE_TESTS: [&str; 3] = ["__has_include", "__has_include_next", "__has_embed"];
/// The last spells out types, and a type with no name is spelled with the path of its declaration.
pub const PATH_MACROS: [&str; 3] = ["__FILE__", "__builtin_FILE", "__PRETTY_FUNCTION__"];

fn special_names() -> impl Iterator<Item = &'static str> {
    TIME_MACROS.into_iter().chain(FILE_TESTS).chain(PATH_MACROS)
}

pub fn has_paste(text: &[u8]) -> bool {
    memmem::find(text, b"##").is_some() || memmem::find(text, b"%:%:").is_some()
}

/// Whether it has a word that a special name starts with. This quick test spares most programs the rest.
pub fn has_first_piece(text: &[u8]) -> bool {
    let is_word_at = |at: usize| text.get(at).is_some_and(|byte| is_word(*byte));
    let starts_name = |at: usize| {
        let rest = &text[at..];
        let word = &rest[..rest.iter().take_while(|byte| is_word(**byte)).count()];
        special_names().any(|name| name.len() > word.len() && name.as_bytes().starts_with(word))
    };
    // `__global` and `__kernel` are ruled out by their third letter.
    let may_start = |at: &usize| {
        !is_word_at(at.wrapping_sub(1))
            && !matches!(text.get(at + 2), Some(b'g' | b'k') if is_word_at(at + 1))
    };
    memchr_iter(b'_', text).filter(may_start).any(starts_name)
}

pub fn is_piece(word: &[u8]) -> bool {
    let holds_it =
        |name: &[u8]| (0..name.len()).any(|at| name[at] == word[0] && name[at..].starts_with(word));
    !word.is_empty() && special_names().any(|name| name.len() > word.len() && holds_it(name.as_bytes()))
}

/// The first of `names` that can be put together from pieces.
pub fn first_pasted(names: &[&'static str], has_piece: &dyn Fn(&[u8]) -> bool) -> Option<&'static str> {
    names.iter().copied().find(|name| {
        let mut ends = vec![0];
        for end in 1..=name.len() {
            ends.extend(ends.iter().any(|start| has_piece(&name.as_bytes()[*start..end])).then_some(end));
        }
        ends.last() == Some(&name.len())
    })
}
