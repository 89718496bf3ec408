//! The one table of compiler options. A driver's own are in its profile.

use crate::base::matches_pattern;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// It is in the OpenCL specification and takes no argument, so it may be moved and repeated.
    Standard,
    /// Only a link into a library takes it.
    Library,
    /// It makes the compiler read no file, other than the headers that the source names.
    Harmless,
    /// It is harmless unless its value looks like a file's name.
    HarmlessWithoutFile,
    /// It includes a file that the source does not name.
    ForcesInclude,
    /// It names a folder of headers that has its own place in the search order.
    AddsFolder,
    /// After it, any header may come from anywhere.
    MovesSearch,
    Unknown,
}

use Effect::*;

const TAKES_ARGUMENT: bool = true;

/// A `*` stands for any ending. The first match counts. An argument may be attached, or be the next word.
const OPTIONS: &[(&str, Effect, bool)] = &[
    ("-D*", Harmless, TAKES_ARGUMENT),
    ("-I*", Harmless, TAKES_ARGUMENT),
    ("-U*", Harmless, false),
    ("-cl-denorms-are-zero", Standard, false),
    ("-cl-fast-relaxed-math", Standard, false),
    ("-cl-finite-math-only", Standard, false),
    ("-cl-fp32-correctly-rounded-divide-sqrt", Standard, false),
    ("-cl-kernel-arg-info", Standard, false),
    ("-cl-mad-enable", Standard, false),
    ("-cl-no-signed-zeros", Standard, false),
    ("-cl-no-subgroup-ifp", Standard, false),
    ("-cl-opt-disable", Standard, false),
    ("-cl-single-precision-constant", Standard, false),
    ("-cl-strict-aliasing", Standard, false),
    ("-cl-uniform-work-group-size", Standard, false),
    ("-cl-unsafe-math-optimizations", Standard, false),
    ("-g", Standard, false),
    ("-w", Standard, false),
    ("-Werror", Standard, false),
    ("-create-library", Library, false),
    ("-enable-link-options", Library, false),
    ("-include*", ForcesInclude, TAKES_ARGUMENT),
    ("--include*", ForcesInclude, false),
    ("-imacros*", ForcesInclude, TAKES_ARGUMENT),
    ("--imacros*", ForcesInclude, false),
    ("-isystem*", AddsFolder, TAKES_ARGUMENT),
    ("-iquote*", AddsFolder, TAKES_ARGUMENT),
    ("-idirafter*", AddsFolder, TAKES_ARGUMENT),
    ("@*", MovesSearch, false),
    ("-working-directory*", MovesSearch, false),
    ("--sysroot*", MovesSearch, false),
    ("-isysroot*", MovesSearch, false),
    ("-iprefix*", MovesSearch, false),
    ("-ivfsoverlay*", MovesSearch, false),
    ("--config*", MovesSearch, false),
    ("-mllvm", Unknown, TAKES_ARGUMENT),
    ("-Wa,*", Unknown, false),
    ("-Wl,*", Unknown, false),
    ("-Wp,*", Unknown, false),
    ("-W*", Harmless, false),
    ("-x*", Harmless, TAKES_ARGUMENT),
    ("-cl-*", Harmless, false),
    ("-O*", Harmless, false),
    ("-g*", Harmless, false),
    ("-spir-std=*", Harmless, false),
    ("-fno-*", Harmless, false),
    ("-ffast-math*", Harmless, false),
    ("-ffp-*", Harmless, false),
    ("-funroll-*", Harmless, false),
    ("-fdenormal-fp-math*", HarmlessWithoutFile, false),
    ("-ferror-limit=*", HarmlessWithoutFile, false),
    ("-ffinite-math-only*", HarmlessWithoutFile, false),
    ("-finline*", HarmlessWithoutFile, false),
    ("-fslp-vectorize*", HarmlessWithoutFile, false),
    ("-fstrict-aliasing*", HarmlessWithoutFile, false),
    ("-funsafe-math-optimizations*", HarmlessWithoutFile, false),
    ("-fvectorize*", HarmlessWithoutFile, false),
    ("-fwrapv*", HarmlessWithoutFile, false),
    ("-pedantic*", HarmlessWithoutFile, false),
];

fn find(word: &[u8]) -> (&'static str, Effect, bool) {
    let found = OPTIONS.iter().find(|(pattern, ..)| matches_pattern(pattern.as_bytes(), word));
    found.copied().unwrap_or(("", Unknown, false))
}

pub fn effect_of(word: &[u8]) -> Effect {
    find(word).1
}

/// What follows the name of an option that takes an argument. If that is empty, the next word is the argument.
pub fn attached_argument(word: &[u8]) -> Option<&[u8]> {
    let (pattern, _, takes_argument) = find(word);
    takes_argument.then(|| &word[pattern.trim_end_matches('*').len()..])
}

pub(crate) fn is_library_option(word: &[u8]) -> bool {
    effect_of(word) == Library
}
