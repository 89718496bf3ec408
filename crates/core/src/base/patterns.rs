//! Lists of names, written as one string with spaces between them.

/// Whether `name` is in `list`. An entry may also be `start*` or `*part*`.
pub fn is_listed(list: &str, name: &[u8]) -> bool {
    list.as_bytes().split(|byte| *byte == b' ').any(|pattern| matches_pattern(pattern, name))
}

pub fn matches_pattern(pattern: &[u8], name: &[u8]) -> bool {
    match pattern {
        [] => false,
        [b'*', middle @ .., b'*'] => name.windows(middle.len()).any(|window| window == middle),
        [start @ .., b'*'] => name.starts_with(start),
        _ => name == pattern,
    }
}
