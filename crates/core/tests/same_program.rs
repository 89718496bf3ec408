//! The key against clang's preprocessor: builds that share a key must give the compiler the same text.

mod seeded;

use std::collections::HashMap;
use std::path::Path;
use std::process::Command;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, fs};

use oclshim_core::driver::{CAUTIOUS, Profile};
use oclshim_core::inputs::{Inputs, PartKind};
use oclshim_core::model::{Identity, Key, Kind, Recipe, SentFlags, Source};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, TestRunner};

/// `make stress` asks for more, in `PROPTEST_CASES`.
const QUICK_CASES: u32 = 25;

/// A driver whose macros are known, as clang's are.
static CLANG: Profile = Profile { may_predefine_any_macro: false, ..CAUTIOUS };

const CONDITIONS: &[&str] = &[
    "if 0",
    "if 1",
    "ifdef A",
    "ifndef A",
    "ifdef B",
    "ifndef B",
    "ifdef A || 1",
    "if A",
    "if !B",
    "if A == 2",
    "if A >= 1 && B < 2",
    "if defined(A) && !defined B",
    "if 0 && B",
    "if (A != 1) || defined(B)",
    "if A - 1",
    "if 010 == 8",
    "ifndef __OPENCL_VERSION__",
    "ifdef __cplusplus",
    "if __OPENCL_C_VERSION__ >= 120",
    "if __has_include(\"c.h\")",
    "if CAT(__has_, include)(\"c.h\")",
];
const LINES: &[&str] = &[
    "#include \"a.h\"",
    "#include \"a.h\"",
    "#include <b.h>",
    "#include <b.h>",
    "#include \"c.h\"",
    "#define A 2",
    "#define B 1 || 1",
    "#undef A",
    "#undef B",
    "A B",
];
const RARE_LINES: &[&str] = &[
    "#include_next <b.h>",
    "__FILE__",
    "CAT(__FI, LE__)",
    "x #endif",
    "/**/ #else",
    "#elifdef A",
    "#elif B",
    "/*\n#endif\n*/",
];
const FLAGS: &[&str] =
    &["-DA", "-DA=2", "-DB=0", "-UA", "-cl-fast-relaxed-math", "-cl-std=CL1.1", "-cl-std=CL1.2"];
const HEADERS: [&str; 4] = ["one/a.h", "two/a.h", "one/b.h", "two/b.h"];

fn text() -> impl Strategy<Value = String> {
    let line =
        || prop_oneof![8 => select(LINES), 1 => select(RARE_LINES)].prop_map(|line| format!("{line}\n"));
    let block = line().prop_recursive(2, 6, 2, move |inner| {
        (select(CONDITIONS), inner.clone(), proptest::option::of(inner)).prop_map(
            |(condition, then, other)| {
                format!(
                    "#{condition}\n{then}{}#endif\n",
                    other.map_or(String::new(), |lines| format!("#else\n{lines}"))
                )
            },
        )
    });
    vec(block, 1..4).prop_map(|blocks| blocks.concat())
}

fn recipe(main: &str, flags: Option<&str>) -> Recipe {
    let source = Source::new(Kind::Text, main.into(), b"").unwrap().into();
    Recipe::Build { source, flags: SentFlags::verbatim(flags.map(str::as_bytes)) }
}

fn key(main: &str, flags: Option<&str>) -> Option<Key> {
    let recipe = recipe(main, flags);
    let inputs = Inputs::resolve(&recipe, &CLANG);
    inputs.uncacheable_reason().is_none().then(|| inputs.key(&recipe, &Identity::default(), None))
}

/// The tokens that clang gets from `main.cl`, which lies in the working directory as a driver's source seems to.
fn preprocess(main: &str, flags: &str) -> (bool, Vec<u8>) {
    fs::write("main.cl", main).unwrap();
    let output = Command::new("clang-15")
        .args(
            "-cc1 -triple spir64 -E -P -w -nostdsysteminc -nobuiltininc -D__OPENCL_VERSION__=300 main.cl"
                .split(' '),
        )
        .args(flags.split_whitespace())
        .output()
        .expect("clang-15 should be installed: see scripts/packages.sh");
    (output.status.success(), if output.status.success() { output.stdout } else { Vec::new() })
}

/// Each header includes its text only once, and then names itself and its edition.
fn write_project(root: &Path, texts: &[String], edited: Option<usize>) {
    for (index, (name, text)) in HEADERS.iter().zip(texts).enumerate() {
        let file = root.join(name);
        fs::create_dir_all(file.parent().unwrap()).unwrap();
        let edition = u8::from(edited == Some(index));
        fs::write(
            file,
            format!("#ifndef G{index}\n#define G{index}\n{text}#endif\nheader{index} {edition}\n"),
        )
        .unwrap();
    }
}

#[test]
fn builds_that_share_a_key_give_clang_the_same_text() {
    let project = tempfile::tempdir().unwrap();
    let root = project.path();
    let cases = if env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { QUICK_CASES };
    let shared = [const { AtomicU32::new(0) }; 8];

    let programs = (text(), vec(text(), HEADERS.len()), vec(select(FLAGS), 0..3), 0..HEADERS.len());
    let outcome = TestRunner::new(seeded::config(cases)).run(&programs, |(main, headers, flags, edited)| {
        let (main, flags) = (format!("#define CAT(a, b) a##b\n{main}"), flags.join(" "));
        for (place, edited) in
            [("first", None), ("moved/far", None), ("edited", Some(edited)), ("with_c", None)]
        {
            write_project(&root.join(place), &headers, edited);
        }
        fs::write(root.join("with_c/two/c.h"), "c\n")?;
        let builds = [
            (".", format!("{flags} -I first/one -I first/two")),
            (".", format!("{flags} -I{0}/moved/far/one -I{0}/moved/far/two", root.display())),
            (".", format!("{flags} -I first/one -I first/two {flags} -I first/one")),
            (".", format!("{flags} -I edited/one -I edited/two")),
            (".", format!("{flags} -I with_c/one -I with_c/two")),
            (".", format!("{flags} -I first/two -I first/one")),
            ("first/one", format!("{flags} -I . -I ../two")),
            (".", flags.clone()),
        ];
        let text_of = |index: usize| {
            env::set_current_dir(root.join(builds[index].0)).unwrap();
            preprocess(&main, &builds[index].1)
        };
        let (mut first_with, mut texts) = (HashMap::new(), HashMap::new());
        for (index, (dir, flags)) in builds.iter().enumerate() {
            env::set_current_dir(root.join(dir))?;
            let Some(key) = key(&main, Some(flags)) else { continue };
            let first = *first_with.entry(key).or_insert(index);
            if first != index {
                let expected = texts.entry(first).or_insert_with(|| text_of(first));
                prop_assert_eq!(&text_of(index), &*expected, "{:?} and {:?}", &builds[first], &builds[index]);
                shared[index].fetch_add(expected.0.into(), Relaxed);
            }
        }
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    let shared = shared.map(AtomicU32::into_inner);
    println!("of {cases} programs, so many built and shared a key in each variation: {shared:?}");
    assert!(shared[1..].iter().all(|count| *count > cases / 15), "too little was compared to prove anything");
}

#[test]
fn no_flags_and_empty_flags_share_a_key() {
    assert!([Some(""), Some("  "), Some("-I unused")].iter().all(|flags| key("", *flags) == key("", None)));
    assert_ne!(key("", Some("-w")), key("", None));
}

#[test]
fn a_changed_input_changes_only_its_own_part() {
    let dir = tempfile::tempdir().unwrap();
    let recipe = recipe("#include <a.h>\n#include <b.h>\n", Some(&format!("-I {}", dir.path().display())));
    fs::write(dir.path().join("a.h"), "").unwrap();
    let [before, after] = ["1", "2"].map(|contents| {
        fs::write(dir.path().join("b.h"), contents).unwrap();
        Inputs::resolve(&recipe, &CLANG)
    });
    let [before, after] =
        [&before, &after].map(|inputs| inputs.key_parts(&recipe, &Identity::default(), None));
    let changed = after.iter().filter(|part| !before.contains(part)).map(|part| (part.kind, part.name));
    assert_eq!(Vec::from_iter(changed), [(PartKind::Header, &b"b.h"[..])]);
}
