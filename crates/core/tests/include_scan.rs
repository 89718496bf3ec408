//! The include scan against clang's own list of dependencies, on generated projects.
//! It may give up, or find too much; it may never miss a file.

mod seeded;

use std::collections::BTreeSet;
use std::path::PathBuf;
use std::process::Command;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, fs};

use oclshim_core::driver::CAUTIOUS;
use oclshim_core::inputs::Inputs;
use oclshim_core::model::{Kind, Recipe, SentFlags, Source};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::{Config, TestRunner};

/// `make stress` asks for more, in `PROPTEST_CASES`.
const QUICK_CASES: u32 = 150;

/// These get generated text. Each folder also has the empty headers `a.h` to `h.h`.
const NESTING: &[&str] = &["top.h", "one/n.h", "two/n.h", "one/sub/deep.h"];
const FOLDERS: &[&str] = &[".", "one", "two", "one/sub"];

const NAMES: &[&str] = &[
    "a.h",
    "b.h",
    "c.h",
    "d.h",
    "e.h",
    "f.h",
    "g.h",
    "h.h",
    "top.h",
    "n.h",
    "sub/deep.h",
    "link.h",
    "../a.h",
    "./sub/../b.h",
    "sub/c.h",
    "missing.h",
    "o'dd.h",
    "o dd.h",
    "o~dd.h",
    "o??-dd.h",
];
const HASHES: &[&str] = &["#", "#", "#", "%:", "??="];
const KEYWORDS: &[&str] = &["include", "include", "include", "include_next", "import"];
const BLANKS: &[&str] =
    &["", "", " ", " ", "\t", "\x0c", "\x0b", "/**/", "/* \n */", "\0", "\u{a0}", "\u{2003}"];
const LINE_ENDS: &[&str] = &["\n", "\n", "\n", "\r\n", "\r", "\n\r"];
const SPLICES: &[&str] = &["\\\n", "\\\r\n", "\\\r", "\\ \t\n", "??/\n", "\\\n\r"];

/// What could make a lexer lose its place.
const NOISE: &[&str] = &[
    "/*", "/*", "*/", "*/", "//", "/", "*", "\"", "\"", "'", "'", "\\", "\\\\", "\\\"", "??/", "??'", "?",
    "<", ">", "#", "##", "%:", " ", "x", "1", "1.", "1e+", "0x1p-", "L", "u8", "$", "\u{e9}", "\\u00e9",
    "\x1a", "(", ")", "/*/", "\"/*\"", "'\"'", "<a/*b>", "\\u0022", "`", "@",
];
const DIRECTIVES: &[&str] = &[
    "",
    "",
    "",
    "#if 0 ",
    "#if 1 ",
    "#else ",
    "#endif ",
    "#endif ",
    "#define X ",
    "#define F(x) #x ",
    "#warning ",
    "#error ",
    "#pragma ",
    "#pragma mark ",
    "#pragma once ",
    "#line 5 ",
    "# 7 ",
    "#ifdef X ",
    "#undef X ",
    "#ident ",
    "#unknown ",
    "# ",
];

/// Ways of compiling that change how text is split into tokens.
const DIALECTS: &[&[&str]] = &[
    &["-cl-std=CL1.2"],
    &["-cl-std=CL3.0", "-ftrigraphs"],
    &["-cl-std=CL2.0", "-fno-trigraphs"],
    &["-cl-std=CLC++"],
];

/// What a short run would seldom put together.
const RARE_TEXTS: &[&str] =
    &["\"/*\"\n#include \"b.h\"\n", "#define M <c.h>\n#include M\n", "#include <next.h>\n"];

fn line() -> impl Strategy<Value = String> {
    let blank = || select(BLANKS);
    let name = || {
        (select(NAMES), any::<bool>())
            .prop_map(|(name, angled)| if angled { format!("<{name}>") } else { format!("\"{name}\"") })
    };
    let noise = |most: usize| vec(select(NOISE), 0..=most).prop_map(|parts| parts.concat());
    let include = (blank(), select(HASHES), blank(), select(KEYWORDS), blank(), name(), noise(1))
        .prop_map(|(a, hash, b, keyword, c, name, tail)| [a, hash, b, keyword, c, &name, &tail].concat());
    let conditions = ["", "", "defined(X) || ", "!defined __has_include || ", "'\"' && ", "1'0 && ", "'a'+"];
    let probe = (select(conditions.to_vec()), select(&["", "_next"][..]), blank(), blank(), name()).prop_map(
        |(before, next, a, b, name)| format!("#if {before}__has_include{next}{a}({b}{name})\n#endif"),
    );
    let computed = (select(HASHES), blank(), select(&["M", "N"][..]), blank(), name(), 0..3).prop_map(
        |(hash, a, word, b, name, form)| match form {
            0 => format!("{hash}{a}include {b}{word}"),
            _ => format!("{hash}{a}define {word} {b}{name}"),
        },
    );
    let other = (select(DIRECTIVES), noise(4)).prop_map(|(start, tail)| format!("{start}{tail}"));
    (prop_oneof![4 => include, 1 => probe, 1 => computed, 4 => other], select(LINE_ENDS))
        .prop_map(|(text, end)| text + end)
}

fn text(most_lines: usize) -> impl Strategy<Value = String> {
    let splices = vec((any::<Index>(), select(SPLICES)), 0..3);
    (any::<bool>(), vec(line(), 0..=most_lines), splices).prop_map(|(marked, lines, splices)| {
        let mut characters: Vec<String> = lines.concat().chars().map(String::from).collect();
        for (at, splice) in splices {
            characters.insert(at.index(characters.len() + 1), splice.into());
        }
        String::from(if marked { "\u{feff}" } else { "" }) + &characters.concat()
    })
}

fn real_paths(paths: impl Iterator<Item = PathBuf>) -> BTreeSet<PathBuf> {
    paths.filter_map(|path| path.canonicalize().ok()).collect()
}

/// The files that clang reads or finds for `main.cl`, which stands in the working directory.
fn clang_dependencies(dialect: &[&str]) -> BTreeSet<PathBuf> {
    let output = Command::new("clang-15")
        .args("-cc1 -triple spir64 -Eonly -w -I one -I two -sys-header-deps -MG -MT all".split(' '))
        .args(["-nostdsysteminc", "-nobuiltininc"])
        .args(dialect)
        .args(["-dependency-file", "-", "main.cl"])
        .output()
        .expect("clang-15 should be installed: see scripts/packages.sh");
    let rule = String::from_utf8_lossy(&output.stdout).replace("\\\n", " ").replace("\\ ", "\0");
    let listed = rule.strip_prefix("all: main.cl");
    let listed = listed.unwrap_or_else(|| panic!("clang said: {}", String::from_utf8_lossy(&output.stderr)));
    real_paths(listed.split_ascii_whitespace().map(|path| path.replace('\0', " ").into()))
}

fn lay_out_project() -> std::io::Result<tempfile::TempDir> {
    let project = tempfile::tempdir()?;
    env::set_current_dir(&project)?;
    for (index, folder) in FOLDERS.iter().enumerate() {
        fs::create_dir_all(folder)?;
        // Each folder lacks other names, so that the search goes on to the next.
        let plain = NAMES.iter().filter(|name| name.len() == 3 || name.starts_with('o'));
        for (_, name) in plain.enumerate().filter(|(position, _)| (position + index) % 3 != 0) {
            fs::write(format!("{folder}/{name}"), "")?;
        }
    }
    fs::write("one/next.h", "#include_next <next.h>\n")?;
    fs::write("two/next.h", "")?;
    std::os::unix::fs::symlink("../one/sub/deep.h", "two/link.h")?;
    Ok(project)
}

/// Headers include each other, and clang stops only at a depth of 200.
fn guarded(index: usize, text: &str) -> String {
    format!("#ifndef GUARD{index}\n#define GUARD{index}\n{}\n#endif\n", text.trim_start_matches('\u{feff}'))
}

#[test]
fn the_scan_misses_no_file_that_clang_reads() {
    let _project = lay_out_project().unwrap();
    let cases = if env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { QUICK_CASES };
    let mut runner = TestRunner::new(seeded::config(cases));
    let (compared, files) = (AtomicU32::new(0), AtomicU32::new(0));

    let main = prop_oneof![10 => text(10), 1 => select(RARE_TEXTS).prop_map(String::from)];
    let projects = (main, vec(text(4), NESTING.len()), select(DIALECTS));
    let outcome = runner.run(&projects, |(main, headers, dialect)| {
        fs::write("main.cl", &main)?;
        for (index, (path, text)) in NESTING.iter().zip(&headers).enumerate() {
            fs::write(path, guarded(index, text))?;
        }
        // A source with a NUL is refused, so the text is reached as a header.
        let source = Source::new(Kind::Text, b"#include \"main.cl\"".into(), b"")?.into();
        let recipe = Recipe::Build { source, flags: SentFlags::verbatim(Some(b"-I one -I two")) };
        let Ok(found) = Inputs::resolve(&recipe, &CAUTIOUS).files() else { return Ok(()) };
        let found = real_paths(found.into_iter());
        let read = clang_dependencies(dialect);
        compared.fetch_add(1, Relaxed);
        files.fetch_add(read.len() as u32, Relaxed);
        prop_assert!(read.is_subset(&found), "missed {:?}", read.difference(&found));
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));

    let (compared, files) = (compared.into_inner(), files.into_inner());
    println!("{compared} of {cases} projects were not bypassed, and clang read {files} headers for them");
    assert!(compared > cases / 2 && files > compared / 2, "too little was compared to prove anything");
}
