//! `#include MACRO` against clang, on generated definitions. Whatever name clang comes to is then made
//! a file, which the scan must find, unless it gives up.

mod seeded;

use std::process::Command;
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::{env, fs};

use oclshim_core::driver::CAUTIOUS;
use oclshim_core::inputs::{Inputs, computed_names};
use oclshim_core::model::{Kind, Recipe, SentFlags, Source};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::{Config, TestCaseError, TestRunner};

/// `make stress` asks for more, in `PROPTEST_CASES`.
const QUICK_CASES: u32 = 120;

const HELPERS: &str = "#define Q(x) #x\n#define S(x) Q(x)\n#define J(x, y) x ## y\n#define CAT(x, y) J(x, y)\n\
    #define J3(x, y, z) x##y ## z\n#define ALL(...) __VA_ARGS__\n#define QV(rest...) %:rest\n#define NONE\n";

/// `x` is the parameter, where there is one.
const ATOMS: &[&str] = &[
    "A", "A", "B", "B", "AB", "x", "x", "x", "a", "h", "1", "1e", "+", "-", ".", "_v", " ", " ", "/**/",
    "NONE", "", "F", "\u{e9}", "step", ".h",
];

/// Rules that a short run seldom meets: a flag, the lines, and whether the name can be known.
const RARE_CASES: &[(&str, &str, bool)] = &[
    ("-DA=a", "#include S(A.h)", true),
    ("-DA=a", "#define W(x, y) Q(x ## y A)\n#include W(A, B)", true),
    ("-DA=a", "#define W(x) S(x ## B)\n#define AB ab\n#include W(A)", true),
    ("-DA=A+", "#include S(ALL(A))", true),
    ("-DA=a", "#define W(x, y) Q(x ## y.h)\n#include W(a, )", true),
    ("-DA='a'", "#include S(A.h)", false),
];

fn text() -> impl Strategy<Value = String> {
    select(ATOMS).prop_map(String::from).prop_recursive(3, 8, 3, |inner| {
        let call = (select(&["F", "G", "ALL", "F "][..]), inner.clone());
        let paste = (select(&["J", "CAT", "ALL"][..]), inner.clone(), inner.clone());
        prop_oneof![
            4 => (vec(inner.clone(), 2..4), select(&["", ".", "-", " "][..])).prop_map(|(parts, glue)| parts.join(glue)),
            2 => call.prop_map(|(name, argument)| format!("{name}({argument})")),
            2 => paste.prop_map(|(name, left, right)| format!("{name}({left},{right})")),
            1 => vec(inner, 3).prop_map(|parts| format!("J3({})", parts.join(", "))),
        ]
    })
}

/// A definition, and where it stands.
fn definition() -> impl Strategy<Value = (&'static str, String, u8)> {
    let body = prop_oneof![
        10 => text(),
        2 => (text(), text()).prop_map(|(a, b)| format!("{a}x ## x{b}")),
        1 => select(&["'a'", "\\u00e9", "\\\"a.h\\\""][..]).prop_map(String::from),
    ];
    (select(&["A", "B", "AB", "F(x)", "G(x)"][..]), body, 0..5u8)
}

fn directive() -> impl Strategy<Value = String> {
    let forms =
        ["S(@)", "S(@)", "S( @.h )", "Q(@)", "QV(@, A)", "ALL(<@.h>)", "ANGLED", "NONE S(@)", "NAMED"];
    let starts = ["", "A", "B.", "AB-", "F(A)", "G(h)"];
    (select(forms.to_vec()), select(starts.to_vec()), text(), 0..4).prop_map(|(form, start, text, kind)| {
        let text = start.to_owned() + &text;
        let name = form.replace('@', &text);
        let line = if kind == 0 {
            format!("#if __has_include({name})\n#include {name}\n#endif")
        } else {
            format!("#include {name}")
        };
        format!("#define ANGLED <{text}.h>\n#define NAMED S({text})\n{line}\n")
    })
}

/// The last file that main.cl asks for, whether it exists or not. `None` if the program is in error.
fn clang_includes(flags: &[String]) -> Option<String> {
    let output = Command::new("clang-15")
        .args("-cc1 -triple spir64 -Eonly -w -I . -MG -MT all -dependency-file - main.cl".split(' '))
        .args(flags)
        .output()
        .expect("clang-15 should be installed: see scripts/packages.sh");
    let rule = String::from_utf8_lossy(&output.stdout).replace("\\\n", " ").replace("\\ ", "\0");
    let last = rule.split_ascii_whitespace().nth(3)?.replace('\0', " ");
    output.status.success().then_some(last)
}

/// Gives whether the program was valid and not bypassed.
fn compare(flags: &[String], header: &str, main: &str) -> Result<bool, TestCaseError> {
    fs::write("defines", header)?;
    fs::write("main.cl", main)?;
    // A name with a slash would lead out of the project.
    let Some(name) = clang_includes(flags).filter(|name| !name.contains('/')) else { return Ok(false) };
    if fs::write(&name, "").is_err() {
        return Ok(false);
    }
    let source = Source::new(Kind::Text, main.into(), b"")?.into();
    let recipe = Recipe::Build { source, flags: SentFlags::verbatim(Some(flags.join(" ").as_bytes())) };
    let found = Inputs::resolve(&recipe, &CAUTIOUS).files();
    fs::remove_file(&name)?;
    let Ok(found) = found else { return Ok(false) };
    prop_assert!(
        found.iter().any(|file| file.as_os_str() == &*name),
        "missed `{name}` with {flags:?}:\n{main}"
    );
    Ok(true)
}

#[test]
fn every_name_that_clang_comes_to_is_found() {
    let project = tempfile::tempdir().unwrap();
    env::set_current_dir(&project).unwrap();
    let cases = if env::var_os("PROPTEST_CASES").is_some() { Config::default().cases } else { QUICK_CASES };
    let compared = AtomicU32::new(0);

    for (flag, lines, is_sure) in RARE_CASES {
        let main = format!("#include \"defines\"\n{lines}\n");
        assert_eq!(compare(&[flag.to_string()], HELPERS, &main).unwrap(), *is_sure, "{lines}");
    }

    let programs = (vec(definition(), 2..7), directive());
    let outcome = TestRunner::new(seeded::config(cases)).run(&programs, |(definitions, directive)| {
        let (mut flags, mut header, mut main) =
            (Vec::new(), HELPERS.to_owned(), "#include \"defines\"\n".to_owned());
        for (name, body, place) in &definitions {
            let line = format!("#define {name} {body}\n");
            match place {
                0 if !body.contains([' ', '/']) => flags.push(format!("-D{name}={body}")),
                1 => header += &line,
                2 => main += &format!("#if 0\n{line}#endif\n"),
                3 => main += &format!("#ifndef A\n{line}#endif\n"),
                _ => main += &line,
            }
        }
        compared.fetch_add(compare(&flags, &header, &(main + &directive))?.into(), Relaxed);
        Ok(())
    });
    outcome.unwrap_or_else(|failure| panic!("{failure}"));
    let compared = compared.into_inner();
    println!("{compared} of {cases} programs were valid and not bypassed");
    assert!(compared > cases / 3, "too little was compared to prove anything");
}

/// A driver's macro is never a file's name, but it may become part of one.
#[test]
fn no_macro_of_clangs_or_pocls_is_taken_for_an_ordinary_word() {
    let output = Command::new("clang-15")
        .args("-x cl -cl-std=CL3.0 -Xclang -finclude-default-header -dM -E /dev/null".split(' '))
        .output()
        .expect("clang-15 should be installed: see scripts/packages.sh");
    let renames = fs::read_to_string("/usr/share/pocl/include/_builtin_renames.h").unwrap_or_default();
    let lines = String::from_utf8_lossy(&output.stdout) + &*renames;
    let names: Vec<&str> = lines
        .lines()
        .filter_map(|line| line.strip_prefix("#define ")?.trim_start().split([' ', '(']).next())
        .collect();
    assert!(names.len() > 500);
    let is_ordinary = |name: &&str| {
        let text = format!("#define Q(x) #x\n#define S(x) Q(x)\n#include S({name})\n");
        computed_names(text.as_bytes()).is_some_and(|found| found.len() < 2)
    };
    assert!(is_ordinary(&"_build"));
    assert_eq!(names.into_iter().filter(is_ordinary).collect::<Vec<_>>(), [""; 0]);
}
