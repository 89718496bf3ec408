//! What the flags tell the compiler to read.

use std::collections::BTreeSet;
use std::path::PathBuf;

use memchr::memmem;

use super::definitions::Definitions;
use super::pasting::{FILE_TESTS, PATH_MACROS, TIME_MACROS, has_first_piece, is_piece};
use super::readings::{Words, is_quote, readings};
use super::scan::{self, Include, Scan};
use super::tokens::is_word;
use crate::base::{Result, is_listed, quoted};
use crate::driver::all_profiles;
use crate::model::{
    Bypass, Effect, Flags, Reason, Role, attached_argument, effect_of, is_space, without_quotes,
};
use crate::os::paths;

/// In lower case.
const WORDS_FOR_FILES: &str = "/ \\ .. @ file dir path dump load output override inject plugin";

fn speaks_of_files(word: &[u8]) -> bool {
    let word = word.to_ascii_lowercase();
    let word = word.strip_suffix(b"-register-file").unwrap_or(&word);
    WORDS_FOR_FILES.split(' ').any(|part| memmem::find(word, part.as_bytes()).is_some())
}

/// The folders that the compiler searches.
#[derive(Default)]
pub struct SearchDirs {
    /// Those that the `-I` options plainly name.
    pub plain: Vec<PathBuf>,
    /// Those that some other reading of the flags names.
    pub possible: Vec<PathBuf>,
    /// A driver may see none of the plain ones.
    pub are_disputed: bool,
    /// Every driver searches all the plain ones.
    pub are_surely_searched: bool,
    /// One is relative to the compiler's system root, which we do not know.
    pub are_unknown: bool,
}

/// Fails if the flags could make the compiler read or write any file but a header in these folders.
pub fn search_dirs(flags: &Flags) -> Result<SearchDirs, Bypass> {
    check_options(flags).and_then(|()| check_macros(flags)).map(|()| SearchDirs::of(flags))
}

impl SearchDirs {
    pub(super) fn of(flags: &Flags) -> SearchDirs {
        let mut dirs = SearchDirs { are_disputed: flags.kept_whole(), ..SearchDirs::default() };
        let is_rooted = |dir: &[u8]| dir.starts_with(b"=") || dir.starts_with(b"$");
        let mut has_one_reading = !flags.kept_whole();
        for item in flags.items() {
            // A backslash that does more than separate the folders of a Windows path has kept the flags whole.
            has_one_reading &=
                item.role != Role::Unknown && memchr::memchr2(b'"', b'\'', &item.written).is_none();
            if let Role::IncludeDir(dir) = &item.role {
                dirs.are_disputed |= dir.contains(&b'\'');
                dirs.are_unknown |= is_rooted(dir);
                // Some drivers drop the quotes and some keep them.
                let unquoted = without_quotes(dir);
                dirs.plain.push(paths::from_bytes(&unquoted).to_owned());
                dirs.plain.extend((unquoted != *dir).then(|| paths::from_bytes(dir).to_owned()));
            }
        }
        dirs.are_surely_searched = has_one_reading;
        for dir in if has_one_reading { BTreeSet::new() } else { arguments_of(b"-I", flags) } {
            dirs.are_unknown |= is_rooted(&dir);
            let dir = paths::from_bytes(&dir).to_owned();
            dirs.possible.extend((!dirs.plain.contains(&dir)).then_some(dir));
        }
        dirs
    }
}

/// Each reading, with what AMD's `-Wf,a,b` hands to the front end as words of their own.
fn front_end_readings(flags: &Flags) -> impl Iterator<Item = Words> {
    let unpack = |word: Vec<u8>| match word.strip_prefix(b"-Wf,") {
        Some(list) => list.split(|byte| *byte == b',' || is_space(byte)).map(Vec::from).collect(),
        None => vec![word],
    };
    readings(flags.tidy()).into_iter().map(move |words| words.into_iter().flat_map(unpack).collect())
}

/// What follows `option`, in any reading.
fn arguments_of(option: &[u8], flags: &Flags) -> BTreeSet<Vec<u8>> {
    let mut arguments = BTreeSet::new();
    for words in front_end_readings(flags) {
        for (index, word) in words.iter().enumerate() {
            let argument = if word == option {
                words.get(index + 1).map(|next| &next[..])
            } else {
                word.strip_prefix(option)
            };
            arguments.extend(argument.map(Vec::from));
        }
    }
    arguments
}

/// Every macro that a driver may take the flags to define.
pub(super) fn definitions(flags: &Flags) -> Definitions {
    let mut lines = Vec::new();
    for argument in arguments_of(b"-D", flags) {
        let equals = memchr::memchr(b'=', &argument);
        let (name, value) =
            equals.map_or((&argument[..], &b"1"[..]), |at| (&argument[..at], &argument[at + 1..]));
        // A backslash at the end would join the next line, so that one is empty.
        lines.extend([b"#define ", name, b" ", value, b"\n\n"].concat());
    }
    let mut definitions = scan::definitions(&lines);
    // A comment can span several definitions.
    definitions.are_incomplete |= flags.mentions("/*");
    let text = [flags.canonical(), b" ", &unquoted(flags)].concat();
    definitions
        .pieces
        .extend(text.split(|byte| !is_word(*byte)).filter(|word| is_piece(word)).map(Vec::from));
    definitions
}

/// The flags as one more text of the program. Fails if they may lead to files that they do not name.
pub(super) fn scan(flags: &Flags) -> Result<Scan, Bypass> {
    let text = unquoted(flags);
    let has_any = |words: &[&str]| words.iter().any(|word| memmem::find(&text, word.as_bytes()).is_some());
    let has_reserved_name = has_any(&["__"]);
    let uncacheable_reason = has_reserved_name.then(|| check_macros(flags).err()).flatten();
    let mut scan = Scan {
        hides_names: has_reserved_name && has_any(&FILE_TESTS),
        uses_file_macro: has_reserved_name && has_any(&PATH_MACROS),
        has_paste: text.iter().any(|byte| b"#%?".contains(byte)) && has_any(&["##", "%:", "??="]),
        has_first_piece: has_first_piece(&text),
        uncacheable_reason,
        ..Scan::default()
    };
    if let Err(why) = check_options(flags) {
        let Some(paths) = likely_paths(flags) else { return Err(why) };
        scan.includes = paths.iter().map(|path| Include::anywhere(path)).collect();
        scan.uncacheable_reason = Some(why);
    }
    Ok(scan)
}

/// Some drivers drop quotes, even inside a word.
fn unquoted(flags: &Flags) -> Vec<u8> {
    flags.canonical().iter().copied().filter(|byte| !is_quote(byte)).collect()
}

/// Whether they may put a header's path into the code: in debugging information, or in the name of a C++ type.
pub(super) fn may_show_paths(flags: &Flags) -> bool {
    flags.items().iter().any(|item| match item.role {
        Role::Macro(_) | Role::IncludeDir(_) => false,
        _ => is_listed("-g* -x* *++* *line* *debug* *prof* *verbose*", &item.written),
    })
}

/// For flags that [`check_options`] refuses: each piece of them that may name a file or a folder.
/// `None` if they may lead to others still.
fn likely_paths(flags: &Flags) -> Option<BTreeSet<Vec<u8>>> {
    let mut found = BTreeSet::new();
    for word in front_end_readings(flags).flatten().filter(|word| !is_listed("-D* -U* -I*", word)) {
        for piece in word.split(|byte| b"=,".contains(byte)).filter(|piece| !piece.is_empty()) {
            if effect_of(piece) == Effect::MovesSearch {
                return None;
            }
            let option = piece.strip_prefix(b"-").filter(|rest| rest.starts_with(b"-")).unwrap_or(piece);
            let path = attached_argument(option).unwrap_or(piece);
            found.extend((!path.is_empty() && !path.starts_with(b"-")).then(|| path.to_vec()));
        }
    }
    Some(found)
}

fn check_macros(flags: &Flags) -> Result<(), Bypass> {
    let text = unquoted(flags);
    for (reason, words) in [(Reason::UncertainSource, FILE_TESTS), (Reason::TimeMacro, TIME_MACROS)] {
        if let Some(word) = words.iter().find(|word| memmem::find(&text, word.as_bytes()).is_some()) {
            return Err(Bypass::new(reason, format!("`{word}` in the flags")));
        }
    }
    Ok(())
}

fn check_options(flags: &Flags) -> Result<(), Bypass> {
    let takes_list = |word: &[u8]| all_profiles().any(|profile| is_listed(profile.list_options, word));
    let has_list = flags.items().iter().any(|item| item.role == Role::Unknown && takes_list(&item.written));
    for item in flags.items() {
        match &item.role {
            Role::IncludeDir(dir) => check_options_in(dir)?,
            // Without quotes it is one word to every driver, and can hide no option.
            Role::Macro(_) if !item.written.iter().any(is_quote) => {}
            Role::Standard if !item.written.iter().any(is_quote) => {}
            Role::Unknown if has_list && speaks_of_files(&item.written) => {
                return Err(Bypass::new(Reason::UnknownFlag, quoted(&item.written)));
            }
            _ => check_options_in(&item.written)?,
        }
    }
    Ok(())
}

/// Fails if any reading of `text` could make the compiler use a file. Quotes hide nothing:
/// PoCL splits at a tab inside them, and rusticl at each.
fn check_options_in(text: &[u8]) -> Result<(), Bypass> {
    let kept = text.iter().copied().filter(|byte| !is_quote(byte));
    let unquoted: Vec<u8> = if text.iter().any(is_quote) { kept.collect() } else { Vec::new() };
    let words = text.split(|byte| is_space(byte) || is_quote(byte)).chain(unquoted.split(is_space));
    let is_for_front_end = [text, &unquoted].iter().any(|text| memmem::find(text, b"-Wf,").is_some());
    for word in words.flat_map(|word| word.split(|byte| is_for_front_end && *byte == b',')) {
        if !matches!(word, [b'-', b'-' | b'a'..=b'z' | b'A'..=b'Z', ..] | [b'@', _, ..]) {
            continue;
        }
        let is_harmless = match effect_of(word) {
            Effect::ForcesInclude => return Err(Bypass::new(Reason::ForcedInclude, quoted(word))),
            Effect::Standard => true,
            _ if all_profiles().any(|profile| is_listed(profile.harmless_options, word)) => {
                !speaks_of_files(word)
            }
            Effect::Harmless => true,
            Effect::Library | Effect::HarmlessWithoutFile => !speaks_of_files(word),
            Effect::AddsFolder | Effect::MovesSearch | Effect::Unknown => false,
        };
        // Split at its commas, another pass-through option would look like a warning's name.
        let passes_on = is_for_front_end && word.len() == 3 && word.starts_with(b"-W") && word != b"-Wf";
        if !is_harmless || passes_on {
            return Err(Bypass::new(Reason::UnknownFlag, quoted(word)));
        }
    }
    Ok(())
}
