//! Build flags and their canonical form.
//!
//! Two strings share a canonical form only if they must give the same program.
//! In any doubt, what the caller wrote is kept.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;

use super::options::{Effect, effect_of};
use crate::base::limits::MAX_FLAGS_SIZE;
use crate::base::sort::sort_by;
use crate::base::status::OCLSHIM_ERROR_INVALID_FLAGS;
use crate::base::{Error, Result, check_limit, quoted};
use crate::os::paths;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Role {
    /// `-D` or `-U` of this macro.
    Macro(Vec<u8>),
    /// `-I` with this argument, quotes and all.
    IncludeDir(Vec<u8>),
    Standard,
    /// Anything else. It may take the next item as its argument.
    Unknown,
}

/// One option, with its argument if it is known to take one.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Item {
    pub role: Role,
    /// As the caller spelled it.
    pub written: Vec<u8>,
    canonical: Vec<u8>,
    /// It is beside an unknown option, which may take it as an argument, so it must not be moved.
    pinned: bool,
}

impl Item {
    pub fn canonical(&self) -> &[u8] {
        &self.canonical
    }

    /// The value of a `-D` that takes no parameters, if every driver reads it in the same way.
    pub fn plain_value(&self) -> Option<&[u8]> {
        let Role::Macro(name) = &self.role else { return None };
        let value = self.canonical.strip_prefix(b"-D ")?.strip_prefix(&name[..])?.strip_prefix(b"=")?;
        (!self.pinned && !value.iter().any(|byte| b"\"'".contains(byte))).then_some(value)
    }
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Flags {
    // Shared, because a request's flags are cloned several times.
    canonical: Arc<[u8]>,
    tidy: Arc<[u8]>,
    items: Arc<[Item]>,
    kept_whole: bool,
}

impl Flags {
    pub fn parse(text: &[u8]) -> Result<Flags> {
        check_limit("the size of the flags", text.len(), MAX_FLAGS_SIZE)?;
        if let Some(token) =
            memchr::memchr(0, text).and_then(|_| text.split(is_space).find(|token| token.contains(&0)))
        {
            return Err(refuse(token, "holds a NUL byte"));
        }
        let tokens = tokenize(text)?;
        let items = read_items(&tokens)?;
        let kept_whole = items.iter().any(may_escape)
            || (text.contains(&b'\'') && tokens.iter().any(|t| opens_single_quote(t)));
        let (canonical, tidy) = if kept_whole {
            (text.to_vec(), text.to_vec())
        } else {
            (join(sorted(&items).iter().map(|item| &item.canonical)), tidy(&items))
        };
        // Spelling out `-D A=1` lengthens the text, and the result must parse again.
        check_limit("the size of the canonical flags", canonical.len(), MAX_FLAGS_SIZE)?;
        Ok(Flags { canonical: canonical.into(), tidy: tidy.into(), items: items.into(), kept_whole })
    }

    pub fn canonical(&self) -> &[u8] {
        &self.canonical
    }

    /// The caller's options in the caller's order, one space apart.
    pub fn tidy(&self) -> &[u8] {
        &self.tidy
    }

    pub fn items(&self) -> &[Item] {
        &self.items
    }

    /// Whether drivers split this string in different ways. It is then its own canonical form, and
    /// [`Flags::items`] is only a guess.
    pub fn kept_whole(&self) -> bool {
        self.kept_whole
    }

    /// Whether an option is, or starts with, `prefix`.
    pub fn has(&self, prefix: &str) -> bool {
        self.items.iter().any(|item| item.written.starts_with(prefix.as_bytes()))
    }

    /// Whether `word` stands anywhere in them, even within another.
    pub fn mentions(&self, word: &str) -> bool {
        let word = word.as_bytes();
        memchr::memchr_iter(word[0], &self.canonical).any(|at| self.canonical[at..].starts_with(word))
    }

    /// These flags, followed by `more`.
    pub fn and(self, more: &[u8]) -> Result<Flags> {
        if more.is_empty() {
            return Ok(self);
        }
        Flags::parse(&[self.tidy(), b" ", more].concat())
    }

    /// Whether every driver splits them into exactly [`Flags::items`], and each of those is understood.
    pub fn are_plain(&self) -> bool {
        let is_plain = |item: &Item| match &item.role {
            Role::IncludeDir(dir) => is_plain_folder(dir),
            Role::Unknown => false,
            _ => !item.written.iter().any(|byte| b"\"'".contains(byte)),
        };
        !self.kept_whole && self.items.iter().all(is_plain)
    }

    /// What stands in a key for `text`, which these flags were parsed from. Two texts get the same only if they
    /// give the same program on every driver, provided that their `-I` folders hold the same headers.
    pub fn for_key(&self, text: &[u8], folders: Folders) -> Vec<u8> {
        // Some drivers split at a tab or a newline, and some do not.
        if self.kept_whole || text.iter().any(|byte| *byte != b' ' && is_space(byte)) {
            return text.into();
        }
        let are_known = self.items.iter().all(|item| item.role != Role::Unknown);
        let is_portable = |item: &Item| match &item.role {
            Role::IncludeDir(dir) => is_plain_folder(dir),
            _ => !item.written.starts_with(b"-U") && !item.written.iter().any(|byte| b"\"'".contains(byte)),
        };
        let are_portable = are_known && self.items.iter().all(is_portable);
        let items = if are_portable { sorted(&self.items) } else { self.items.iter().collect() };
        // Each macro's last definition, the last `-cl-std`, and every other option.
        let mut last: HashMap<&[u8], &[u8]> = HashMap::new();
        let mut key = Vec::with_capacity(self.canonical.len() + 1);
        for item in items {
            let spelling = if is_portable(item) && !item.pinned { &item.canonical } else { &item.written };
            let subject = match &item.role {
                Role::Macro(name) => &name[..],
                _ if spelling.starts_with(b"-cl-std=") => b"-cl-std=",
                _ => spelling,
            };
            if are_known && last.insert(subject, spelling) == Some(spelling) {
                continue;
            }
            match (&item.role, folders) {
                (Role::IncludeDir(dir), Folders::Unused) if is_plain_folder(dir) && !item.pinned => continue,
                // Not every driver searches a folder that is in quotes, or has a space in its path.
                (Role::IncludeDir(dir), Folders::ByContents | Folders::Unused) if is_plain_folder(dir) => {
                    key.extend([b'-', b'I', 0, dir.contains(&b'"').into(), dir.contains(&b' ').into()])
                }
                _ => key.extend(spelling),
            }
            key.push(b' ');
        }
        key
    }

    /// The canonical form with another folder in each `-I` for which `replace` gives one.
    pub fn with_folders(&self, replace: impl Fn(&[u8]) -> Option<Vec<u8>>) -> Vec<u8> {
        let respell = |item: &Item| {
            let Role::IncludeDir(dir) = &item.role else { return None };
            Some([b"-I ", &replace(&without_quotes(dir))?[..]].concat())
        };
        if self.kept_whole {
            return self.canonical.to_vec();
        }
        let options =
            sorted(&self.items).into_iter().map(|item| respell(item).unwrap_or(item.canonical.clone()));
        options.collect::<Vec<_>>().join(&b' ')
    }

    /// The `-I` folders in order, without their quotes, and each only once.
    pub fn folders(&self) -> Vec<Vec<u8>> {
        let mut seen = HashSet::new();
        let folder = |item: &Item| {
            if let Role::IncludeDir(dir) = &item.role { Some(without_quotes(dir)) } else { None }
        };
        self.items.iter().filter_map(folder).filter(|dir| seen.insert(dir.clone())).collect()
    }
}

/// How `-I` folders count in a key.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Folders {
    /// Their paths may reach the code.
    ByPath,
    /// Only the headers in them count, and the key has those elsewhere.
    ByContents,
    /// The program includes nothing.
    Unused,
}

/// Whether no driver can find anything but a path in this argument of `-I`.
fn is_plain_folder(argument: &[u8]) -> bool {
    let path = argument.strip_prefix(b"\"").and_then(|rest| rest.strip_suffix(b"\"")).unwrap_or(argument);
    let has = |part: &[u8]| path.windows(part.len()).any(|window| window == part);
    // PoCL finds -cl-* options anywhere in the string.
    !path.iter().any(|byte| b"\"'".contains(byte) || (*byte != b' ' && is_space(byte)))
        && !has(b" -")
        && !has(b"-cl-")
}

pub fn is_space(byte: &u8) -> bool {
    matches!(byte, b' ' | b'\t'..=b'\r')
}

pub(crate) fn without_quotes(word: &[u8]) -> Vec<u8> {
    word.iter().copied().filter(|byte| *byte != b'"').collect()
}

fn refuse(token: &[u8], fault: &str) -> Error {
    Error::new(OCLSHIM_ERROR_INVALID_FLAGS, format!("the flag {} {fault}", quoted(token)))
}

/// Splits on white space outside double quotes.
fn tokenize(text: &[u8]) -> Result<Vec<&[u8]>> {
    // Some drivers let a backslash hide a quote and some do not: either reading may close it.
    let mut unclosed: &[u8] = b"";
    for escapes in [false, true] {
        let (mut in_quotes, mut escaped) = (false, false);
        let ends_token = |byte: &u8| {
            in_quotes ^= *byte == b'"' && !escaped;
            escaped = escapes && *byte == b'\\' && !escaped;
            is_space(byte) && !in_quotes
        };
        let tokens: Vec<&[u8]> = text.split(ends_token).filter(|t| !t.is_empty()).collect();
        match tokens.last() {
            Some(last) if in_quotes => unclosed = last,
            _ => return Ok(tokens),
        }
    }
    Err(refuse(unclosed, "has an unclosed quote"))
}

/// Whether it has a backslash that does more than separate the folders of a Windows path.
fn may_escape(item: &Item) -> bool {
    let parts_folders = matches!(item.role, Role::IncludeDir(_)) && paths::is_separator(&b'\\');
    let is_in_a_name = |byte: &u8| !is_space(byte) && !b"\"'".contains(byte);
    memchr::memchr_iter(b'\\', &item.written)
        .any(|at| !(parts_folders && item.written.get(at + 1).is_some_and(is_in_a_name)))
}

/// Whether a driver that honours single quotes would see white space inside them.
fn opens_single_quote(token: &[u8]) -> bool {
    let (mut single, mut double) = (false, false);
    for byte in token {
        match byte {
            b'"' => double = !double,
            b'\'' if !double => single = !single,
            _ if single && is_space(byte) => return true,
            _ => {}
        }
    }
    single
}

fn read_items(tokens: &[&[u8]]) -> Result<Vec<Item>> {
    let mut items: Vec<Item> = Vec::with_capacity(tokens.len());
    let mut tokens = tokens.iter();
    while let Some(&token) = tokens.next() {
        let written;
        let (role, canonical) = match token {
            [b'-', letter @ (b'D' | b'U' | b'I'), attached @ ..] => {
                let mut argument = attached;
                written = if attached.is_empty() {
                    let next = tokens.next().filter(|next| !next.starts_with(b"-"));
                    argument = next.copied().unwrap_or_default();
                    [token, b" ", argument].concat()
                } else {
                    token.to_vec()
                };
                if argument.iter().all(|byte| *byte == b'"') {
                    return Err(refuse(token, "lacks its argument"));
                }
                respell(*letter, argument).unwrap_or_else(|| (Role::Unknown, written.clone()))
            }
            _ => {
                written = token.to_vec();
                (if is_standard(token) { Role::Standard } else { Role::Unknown }, token.to_vec())
            }
        };
        let mut item = Item { role, written, canonical, pinned: false };
        item.pinned = item.role == Role::Unknown;
        if let Some(previous) = items.last_mut() {
            previous.pinned |= item.pinned;
            if previous.role == Role::Unknown {
                item.pinned = true;
                item.canonical = item.written.clone();
            }
        }
        items.push(item);
    }
    Ok(items)
}

fn is_standard(token: &[u8]) -> bool {
    let is_version = |version: &[u8]| !version.is_empty() && !version.contains(&b'"');
    token.strip_prefix(b"-cl-std=").is_some_and(is_version) || effect_of(token) == Effect::Standard
}

/// The role and the canonical spelling of `-D`, `-U` or `-I`, if its argument is understood.
fn respell(letter: u8, argument: &[u8]) -> Option<(Role, Vec<u8>)> {
    if letter == b'I' {
        let role = Role::IncludeDir(argument.to_vec());
        return (!argument.starts_with(b"-")).then(|| (role, [b"-I ", argument].concat()));
    }
    let unquoted = argument.strip_prefix(b"\"").unwrap_or(argument);
    let is_name = |byte: &&u8| byte.is_ascii_alphanumeric() || **byte == b'_';
    let (name, rest) = unquoted.split_at(unquoted.iter().take_while(is_name).count());
    let name_ends = matches!(rest, [] | [b'"'] | [b'=' | b'(', ..]);
    // PoCL finds -cl-* options even in values, and a comment can span several definitions.
    let reaches_out = rest.windows(2).any(|pair| pair == b"/*" || pair == b"*/")
        || rest.windows(4).any(|word| word == b"-cl-");
    if name.is_empty() || !name_ends || reaches_out {
        return None;
    }
    let spelling = match letter {
        // rusticl aborts on `-U A`.
        b'U' => [b"-U", argument].concat(),
        _ if argument.contains(&b'=') || argument.contains(&b'"') => [b"-D ", argument].concat(),
        _ => [b"-D ", argument, b"=1"].concat(),
    };
    Some((Role::Macro(name.to_vec()), spelling))
}

/// Within each run of movable items: macros by name, then the rest, otherwise in order.
fn sorted(items: &[Item]) -> Vec<&Item> {
    fn rank(item: &Item) -> (bool, &[u8]) {
        if let Role::Macro(name) = &item.role { (false, name) } else { (true, &[]) }
    }
    let mut order: Vec<&Item> = items.iter().collect();
    for run in order.split_mut(|item| item.pinned) {
        sort_by(run, |first, second| rank(first).cmp(&rank(second)));
    }
    order
}

fn tidy(items: &[Item]) -> Vec<u8> {
    let undefines = |item: &Item| item.written.starts_with(b"-U ");
    join(items.iter().map(|item| if undefines(item) { &item.canonical } else { &item.written }))
}

fn join<'a>(options: impl Iterator<Item = &'a Vec<u8>>) -> Vec<u8> {
    options.map(Vec::as_slice).collect::<Vec<_>>().join(&b' ')
}
