//! Pieces that several drivers' files use to read flags and logs.

use memchr::memmem;

use crate::model::attached_argument;

pub fn split_at_white_space(flags: &[u8]) -> impl Iterator<Item = &[u8]> {
    flags.split(u8::is_ascii_whitespace).filter(|word| !word.is_empty())
}

/// The first word that clang would take for a second input file.
pub fn stray_word(words: Vec<Vec<u8>>, also_takes_argument: &[&[u8]]) -> Option<Vec<u8>> {
    let mut words = words.into_iter().filter(|word| !word.is_empty());
    while let Some(word) = words.next() {
        if attached_argument(&word).is_some_and(<[u8]>::is_empty) || also_takes_argument.contains(&&word[..])
        {
            words.next();
        } else if !word.starts_with(b"-") || word == b"-" {
            return Some(word);
        }
    }
    None
}

pub fn file_name(path: &[u8]) -> &[u8] {
    path.rsplit(|byte| *byte == b'/').next().unwrap_or(path)
}

/// What follows `<start><six random characters><end>` in a path.
pub fn below_temporary_folder<'a>(path: &'a [u8], start: &[u8], end: &[u8]) -> Option<&'a [u8]> {
    path.get(memmem::find(path, start)? + start.len() + 6..)?.strip_prefix(end)
}

/// Intel's compilers call the source by a number.
pub fn is_number(path: &[u8]) -> bool {
    !path.is_empty() && path.iter().all(u8::is_ascii_digit)
}
