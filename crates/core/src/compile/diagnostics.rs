//! Puts the user's file names and line numbers into a driver's build log.

use crate::driver::{LogFile, Profile};
use crate::format::Facts;
use crate::model::{Recipe, Source};
use crate::os::paths;

/// What may stand before a location on a line of a log.
const LEAD_INS: &[&[u8]] = &[b"error: ", b"warning: ", b"note: ", b"included from ", b"<Spelling="];

/// A location is never this far into a line, and the bound keeps the search linear.
const SEARCHED: usize = 8192;

pub fn relocate(log: &[u8], source: Option<&Source>, profile: &Profile) -> Vec<u8> {
    let Some(source) = source else { return log.to_vec() };
    let mut result = Vec::with_capacity(log.len());
    for mut line in log.split_inclusive(|byte| *byte == b'\n') {
        let mut starts_line = true;
        while let Some((start, (name, number), end)) = find_location(line, starts_line, source, profile) {
            result.extend([&line[..start], name, format!(":{number}").as_bytes()].concat());
            (line, starts_line) = (&line[end..], false);
        }
        result.extend(line);
    }
    result
}

/// A file's name and a line number.
type Location<'a> = (&'a [u8], u64);

/// The start and end of the first `<name that the driver made up>:<line>`, and what it stands for.
fn find_location<'a>(
    line: &'a [u8],
    starts_line: bool,
    source: &'a Source,
    profile: &Profile,
) -> Option<(usize, Location<'a>, usize)> {
    let mut start = starts_line.then_some(0);
    for (at, byte) in line.iter().enumerate().take(SEARCHED) {
        if LEAD_INS.iter().any(|lead_in| line[..at].ends_with(lead_in)) {
            start = Some(at);
        }
        if let (b':', Some(start)) = (byte, start) {
            let digits = line[at + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            let end = at + 1 + digits;
            let Ok(number) = String::from_utf8_lossy(&line[at + 1..end]).parse() else { continue };
            match (profile.log_file)(&line[start..at]) {
                Some(LogFile::Header(name)) => return Some((start, (name, number), end)),
                Some(LogFile::Source) => return Some((start, source.locate(number), end)),
                None => {}
            }
        }
    }
    None
}

/// The folders in which a build in this process finds headers: the working directory, and each `-I` folder
/// both as it is written and as an absolute path.
fn header_folders(recipe: &Recipe) -> Vec<Vec<u8>> {
    let working_dir = paths::working_dir().unwrap_or_default();
    let spellings = |dir: Vec<u8>| [paths::to_bytes(&working_dir.join(paths::from_bytes(&dir))).into(), dir];
    let named = recipe.flags().parsed().map(|flags| flags.folders()).unwrap_or_default();
    let mut all: Vec<Vec<u8>> = named.into_iter().flat_map(spellings).collect();
    all.insert(0, paths::to_bytes(&working_dir).into());
    all.iter_mut().for_each(|dir| _ = dir.pop_if(|last| paths::is_separator(last)));
    all
}

/// Each place where a log names one of `folders`, in a location or after `-I`, with the position of that folder.
fn folders_in<'a>(log: &'a [u8], folders: &'a [Vec<u8>]) -> impl Iterator<Item = (usize, usize)> {
    (0..log.len()).filter_map(move |at| {
        let follows = |lead_ins: &[&[u8]]| lead_ins.iter().any(|lead_in| log[..at].ends_with(lead_in));
        let is_option = follows(&[b"-I ", b"-I", b"-I \"", b"-I\""]);
        (is_option || at == 0 || log[at - 1] == b'\n' || follows(LEAD_INS)).then_some(())?;
        let is_named = |folder: &[u8]| match log[at..].strip_prefix(folder).filter(|_| !folder.is_empty()) {
            Some(rest) if is_option => rest.first().is_none_or(|next| b" \n\"'/".contains(next)),
            Some([next, rest @ ..]) => {
                paths::is_separator(next)
                    && rest.iter().take_while(|byte| **byte != b'\n').any(|byte| *byte == b':')
            }
            _ => false,
        };
        let matching = folders.iter().enumerate().filter(|(_, folder)| is_named(folder));
        Some((at, matching.max_by_key(|(_, folder)| folder.len())?.0))
    })
}

/// What an entry keeps for [`with_own_paths`]. The folders that the log does not name are left empty.
pub(super) fn folders_named_in(log: &[u8], recipe: &Recipe) -> Vec<Vec<u8>> {
    let all = if log.is_empty() { Vec::new() } else { header_folders(recipe) };
    let mut named = Vec::new();
    for (_, index) in folders_in(log, &all) {
        named.resize(all.len(), Vec::new());
        named[index] = all[index].clone();
    }
    named
}

/// The facts of an entry with this run's paths and flags in the log, if that makes a difference.
pub fn with_own_paths(facts: &Facts, recipe: &Recipe) -> Option<Facts> {
    let (old, flags) = (&facts.log_folders, recipe.flags().text().unwrap_or_default());
    (!facts.log.is_empty() && (!old.is_empty() || facts.flags != flags)).then_some(())?;
    let (own, mut log) = (header_folders(recipe), Vec::new());
    for line in facts.log.split_inclusive(|byte| *byte == b'\n') {
        // Some drivers repeat the flags after a colon.
        let label = line.trim_ascii_end().strip_suffix(facts.flags.trim_ascii_end());
        let mut copied = 0;
        if let Some(label) = label.filter(|label| label.ends_with(b": ")) {
            log.extend([label, flags.trim_ascii_end()].concat());
            copied = line.trim_ascii_end().len();
        }
        for (at, index) in folders_in(line, old).filter(|_| own.len() == old.len()) {
            let Some(before) = line.get(copied..at) else { continue };
            log.extend([before, &own[index]].concat());
            copied = at + old[index].len();
        }
        log.extend(&line[copied..]);
    }
    let log_folders = folders_named_in(&log, recipe);
    (log != facts.log).then(|| Facts { flags: flags.into(), log, log_folders, ..facts.clone() })
}
