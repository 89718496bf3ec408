//! Puts the user's file names and line numbers into a driver's build log.

use memchr::memmem;

use crate::model::Source;

/// What may stand before a location on a line of a log.
const LEAD_INS: &[&[u8]] = &[b"error: ", b"warning: ", b"note: ", b"included from ", b"<Spelling="];

/// A location is never this far into a line, and the bound keeps the search linear.
const SEARCHED: usize = 8192;

pub fn relocate(log: &[u8], source: Option<&Source>) -> Vec<u8> {
    let Some(source) = source else { return log.to_vec() };
    let mut result = Vec::with_capacity(log.len());
    for mut line in log.split_inclusive(|byte| *byte == b'\n') {
        let mut starts_line = true;
        while let Some((start, (name, number), end)) = find_location(line, starts_line, source) {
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
            let path = &line[start..at];
            if let Some(name) = embedded_header_name(path) {
                return Some((start, (name, number), end));
            }
            if is_main_file(path) {
                return Some((start, source.locate(number), end));
            }
        }
    }
    None
}

/// Drivers put the headers that they are given in memory into a folder, real or not.
fn embedded_header_name(path: &[u8]) -> Option<&[u8]> {
    const RANDOM_CHARACTERS: usize = 6;
    let in_temporary = |(before, after): (&[u8], &[u8])| {
        path.get(memmem::find(path, before)? + before.len() + RANDOM_CHARACTERS..)?.strip_prefix(after)
    };
    let in_pocl = || in_temporary((b"/tempdir_", b"/"));
    let in_amd = || in_temporary((b"/comgr-", b"/include/"));
    let (rusticl, oclgrind) = (path.strip_prefix(b"/tmp/openclon12/"), path.strip_prefix(b"/remapped/"));
    rusticl.or(oclgrind).or_else(in_pocl).or_else(in_amd)
}

fn is_main_file(path: &[u8]) -> bool {
    let name = path.rsplit(|byte| *byte == b'/').next().unwrap_or(path);
    let is_pocl = name.starts_with(b"tempfile") && name.ends_with(b".cl");
    let is_intel = !path.is_empty() && path.iter().all(u8::is_ascii_digit);
    is_pocl || is_intel || matches!(path, b"input.cl" | b"<kernel>") || name == b"CompileSource"
}
