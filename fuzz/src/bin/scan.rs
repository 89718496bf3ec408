//! The include scan. tests/include_scan.rs compares it with clang.
#![no_main]

use oclshim::cache::scan::scan;

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    // Whatever the text leaves open, these lines close it, and so the include after them counts.
    let extended = [text, b"\n\n\n/**/\n#include \"last.h\"\n"].concat();
    let (Ok(before), Ok(after)) = (scan(text), scan(&extended)) else { return };
    assert!(after.includes.last().is_some_and(|include| include.name == b"last.h"));
    assert!(before.includes.iter().all(|include| after.includes.contains(include)));
});
