//! Puts the user's file names and line numbers into a driver's build log.

use crate::driver::{LogFile, Profile};
use crate::model::Source;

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
