//! Puts the user's file names and line numbers into a driver's build log.

use crate::source::Source;

/// What may stand before a location on a line of a log.
const LEAD_INS: &[&[u8]] = &[b"error: ", b"warning: ", b"note: ", b"included from ", b"<Spelling="];

/// A location is never this far into a line, and the bound keeps the search linear.
const SEARCHED: usize = 8192;

pub fn relocate(log: &[u8], source: Option<&Source>) -> Vec<u8> {
    let Some(source) = source else { return log.to_vec() };
    let mut result = Vec::with_capacity(log.len());
    for mut line in log.split_inclusive(|byte| *byte == b'\n') {
        let mut starts_line = true;
        while let Some((start, number, end)) = find_location(line, starts_line) {
            let (name, number) = source.locate(number);
            result.extend([&line[..start], name, format!(":{number}").as_bytes()].concat());
            (line, starts_line) = (&line[end..], false);
        }
        result.extend(line);
    }
    result
}

/// The start, line number and end of the first `<driver's name for the source>:<line>`.
fn find_location(line: &[u8], starts_line: bool) -> Option<(usize, u64, usize)> {
    let mut start = starts_line.then_some(0);
    for (at, byte) in line.iter().enumerate().take(SEARCHED) {
        if LEAD_INS.iter().any(|lead_in| line[..at].ends_with(lead_in)) {
            start = Some(at);
        }
        if let (b':', Some(start)) = (byte, start)
            && is_main_file(&line[start..at])
        {
            let digits = line[at + 1..].iter().take_while(|byte| byte.is_ascii_digit()).count();
            let end = at + 1 + digits;
            if let Ok(number) = String::from_utf8_lossy(&line[at + 1..end]).parse() {
                return Some((start, number, end));
            }
        }
    }
    None
}

fn is_main_file(path: &[u8]) -> bool {
    let name = path.rsplit(|byte| *byte == b'/').next().unwrap_or(path);
    let is_pocl = name.starts_with(b"tempfile") && name.ends_with(b".cl");
    let is_intel = !path.is_empty() && path.iter().all(u8::is_ascii_digit);
    is_pocl || is_intel || matches!(path, b"input.cl" | b"<kernel>") || name == b"CompileSource"
}
