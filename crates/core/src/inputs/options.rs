//! What the flags tell the compiler to read.

use std::collections::BTreeSet;
use std::path::PathBuf;

use memchr::memmem;

use super::macros::Definitions;
use super::readings::{Words, is_quote, readings};
use super::scan;
use crate::base::{Result, quoted};
use crate::model::{Bypass, Flags, Reason, Role, is_space, without_quotes};
use crate::os::paths;

/// The starts of options that we do not otherwise know, but that name no file.
const HARMLESS_FLAGS: &str =
    "-D -U -I -cl- -O -W -x -spir-std= -nv- -fno- -ffast-math -ffp- -fbin- -funroll- -g";

/// The starts of options that are harmless unless they speak of files: the linker's, then AMD's,
/// Intel's, Qualcomm's, Arm's, and clang's own.
const VENDOR_FLAGS: &str = "-create-library -enable-link-options \
    -Wb, -Wh, -legacy -frontend= -m32 -m64 -mno- -mcumode -mwavefrontsize64 -mimage-support \
    -mfast-fma -msmall-global-objects -falias -fper-pointer-uav -fc99-inline -fsc- -sc-xnack-iommu -scras= \
    -scopt= -unroll- -limit-vector-registers= -limit-scalar-registers= -fuse-native -fmad-enable \
    -ffma-enable -fdisable-avx -fdiv2fmul= -kcache-disable -wgs= -code-object-version= \
    -set-vector-registers= -set-scalar-registers= -set-lds= -force-wave-size-32 -force-wgp-mode \
    -igc_opts -ze- -auto-prefetch-level= -fp32-correctly-rounded-divide-sqrt \
    -qcom- \
    -fkernel-vectorizer -fkernel-unroller -fregister-allocation= \
    -finline -fdenormal-fp-math -ffinite-math-only -funsafe-math-optimizations -fstrict-aliasing -fwrapv \
    -fvectorize -fslp-vectorize -ferror-limit= -pedantic";

/// In lower case.
const WORDS_FOR_FILES: &str = "/ \\ .. @ file dir path dump load output override inject plugin";

/// Options after which nothing says where a header comes from.
const MOVING_FLAGS: &str = "@ -working-directory --sysroot -isysroot -iprefix -ivfsoverlay --config";

const FORCING_FLAGS: &str = "-include --include -imacros --imacros";

fn starts_with_any(word: &[u8], starts: &str) -> bool {
    starts.as_bytes().split(is_space).any(|start| word.starts_with(start))
}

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
            // A backslash that does more than part a Windows path has kept the flags whole.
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
        // The spare line is for a backslash at the end to join.
        lines.extend([b"#define ", name, b" ", value, b"\n\n"].concat());
    }
    let mut definitions = scan::definitions(&lines);
    // A comment can span several definitions.
    definitions.are_incomplete |= flags.mentions("/*");
    definitions
}

/// For flags that [`check_options`] refuses: each piece of them that may name a file or a folder.
/// `None` if they may lead to others still.
pub(super) fn likely_paths(flags: &Flags) -> Option<BTreeSet<Vec<u8>>> {
    let mut found = BTreeSet::new();
    for word in front_end_readings(flags).flatten().filter(|word| !starts_with_any(word, "-D -U -I")) {
        for piece in word.split(|byte| b"=,".contains(byte)).filter(|piece| !piece.is_empty()) {
            if starts_with_any(piece, MOVING_FLAGS) {
                return None;
            }
            let attached = ["-include", "--include", "-imacros", "-isystem", "-iquote", "-idirafter", "-I"]
                .iter()
                .find_map(|option| piece.strip_prefix(option.as_bytes()));
            let path = attached.unwrap_or(piece);
            found.extend((!path.is_empty() && !path.starts_with(b"-")).then(|| path.to_vec()));
        }
    }
    Some(found)
}

pub(super) fn check_macros(flags: &Flags) -> Result<(), Bypass> {
    for word in ["__has_include", "__has_embed", "__DATE__", "__TIME__", "__TIMESTAMP__"] {
        if flags.mentions(word) {
            let reason = if word.starts_with("__has") { Reason::UncertainSource } else { Reason::TimeMacro };
            return Err(Bypass::new(reason, format!("`{word}` in the flags")));
        }
    }
    Ok(())
}

pub(super) fn check_options(flags: &Flags) -> Result<(), Bypass> {
    let sets_igc_keys = flags.mentions("igc_opts");
    for item in flags.items() {
        match &item.role {
            Role::IncludeDir(dir) => check_options_in(dir)?,
            // Without quotes it is one word to every driver, and can hide no option.
            Role::Macro(_) if !item.written.iter().any(is_quote) => {}
            Role::Standard if !item.written.iter().any(is_quote) => {}
            Role::Unknown if sets_igc_keys && speaks_of_files(&item.written) => {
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
        if starts_with_any(word, FORCING_FLAGS) {
            return Err(Bypass::new(Reason::ForcedInclude, quoted(word)));
        }
        let is_harmless = match starts_with_any(word, VENDOR_FLAGS) {
            true => !speaks_of_files(word),
            false => {
                word == b"-w"
                    || (starts_with_any(word, HARMLESS_FLAGS) && !starts_with_any(word, "-Wa, -Wl, -Wp,"))
            }
        };
        // Split at its commas, another pass-through option would look like a warning's name.
        let passes_on = is_for_front_end && word.len() == 3 && word.starts_with(b"-W") && word != b"-Wf";
        if !is_harmless || passes_on {
            return Err(Bypass::new(Reason::UnknownFlag, quoted(word)));
        }
    }
    Ok(())
}
