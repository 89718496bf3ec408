//! The include scan. crates/core/tests/include_scan.rs and macro_includes.rs compare it with clang.
#![no_main]

use oclshim_core::inputs::{computed_names, scan};

libfuzzer_sys::fuzz_target!(|text: &[u8]| {
    // Whatever the text leaves open, these lines close it, and so the include after them counts.
    let extended = [text, b"\n\n\n/**/\n#include \"last.h\"\n"].concat();
    let (before, after) = (scan(text), scan(&extended));
    if before.uncacheable_reason.is_some() || after.uncacheable_reason.is_some() {
        return;
    }
    assert!(after.includes.last().is_some_and(|include| include.name == b"last.h"));
    assert!(
        before.includes.iter().all(|include| after.includes.iter().any(|same| same.name == include.name))
    );

    // A further definition may add a name, and takes none away.
    let once = [text, b"\n\n\n/**/\n#include LAST\n#define LAST \"last.h\"\n"].concat();
    let twice = [&once[..], b"#define LAST <other.h>\n"].concat();
    if let (Some(fewer), Some(more)) = (computed_names(&once), computed_names(&twice)) {
        assert!(fewer.contains(&b"last.h"[..]) && more.contains(&b"other.h"[..]));
        assert!(fewer.is_subset(&more));
    }
});
