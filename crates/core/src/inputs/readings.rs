//! The ways in which drivers split a string of flags into words.

use std::collections::BTreeSet;

use crate::model::is_space;

pub type Words = Vec<Vec<u8>>;

#[derive(Clone, Copy, PartialEq)]
enum Quote {
    Plain,
    /// It joins words, and is dropped.
    Dropped,
    /// It joins words, and stays.
    Kept,
    /// It joins words, and starts and ends one, as on rusticl.
    Splits,
}

#[derive(Clone, Copy)]
struct Rules {
    double: Quote,
    single: Quote,
    /// Whether a backslash takes away this byte's meaning, and is dropped.
    escapes: fn(&u8) -> bool,
    /// Outside quotes, and inside.
    separators: [fn(&u8) -> bool; 2],
}

pub fn is_quote(byte: &u8) -> bool {
    matches!(byte, b'"' | b'\'' | b'\\')
}

/// Every combination of the rules that some driver has. Most flags have only one reading.
pub fn readings(text: &[u8]) -> BTreeSet<Words> {
    type Test = fn(&u8) -> bool;
    let (never, blank, control): (Test, Test, Test) =
        (|_| false, |byte| *byte == b' ', |byte| *byte != b' ' && is_space(byte));
    let escapes: [Test; 4] = [never, |_| true, |byte| b"\"\\".contains(byte), |byte| b"\" ".contains(byte)];
    let separators: [[Test; 2]; 3] = [[is_space, never], [blank, never], [is_space, control]];
    let quotes = [Quote::Plain, Quote::Dropped, Quote::Kept, Quote::Splits];
    let needed = |byte: u8, all: usize| if text.contains(&byte) { all } else { 1 };

    let mut all = BTreeSet::new();
    for &double in &quotes[..needed(b'"', 4)] {
        for &single in &quotes[..needed(b'\'', 3)] {
            for &escapes in &escapes[..needed(b'\\', 4)] {
                for &separators in &separators[..if text.iter().any(control) { 3 } else { 1 }] {
                    all.insert(split(text, Rules { double, single, escapes, separators }));
                }
            }
        }
    }
    all
}

fn split(text: &[u8], rules: Rules) -> Words {
    let (mut words, mut word, mut open) = (Words::new(), Vec::new(), None);
    let mut bytes = text.iter().copied().peekable();
    while let Some(byte) = bytes.next() {
        let quote = match byte {
            _ if open.is_some_and(|open| open != byte) => Quote::Plain,
            b'"' => rules.double,
            b'\'' => rules.single,
            _ => Quote::Plain,
        };
        if quote != Quote::Plain {
            open = open.xor(Some(byte));
        }
        if let Some(escaped) = bytes.next_if(|next| byte == b'\\' && (rules.escapes)(next)) {
            word.push(escaped);
        } else if quote == Quote::Splits || rules.separators[usize::from(open.is_some())](&byte) {
            words.extend((!word.is_empty()).then(|| std::mem::take(&mut word)));
        } else if quote != Quote::Dropped {
            word.push(byte);
        }
    }
    words.extend((!word.is_empty()).then_some(word));
    words
}
