//! The canonical form of flags: examples, and properties of generated strings.

mod seeded;

use std::collections::BTreeMap;

use oclshim_core::base::status::OCLSHIM_ERROR_INVALID_FLAGS;
use oclshim_core::model::Flags;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;

fn canonical(text: &str) -> String {
    String::from_utf8(Flags::parse(text.as_bytes()).unwrap().canonical().to_vec()).unwrap()
}

#[test]
fn examples() {
    for (text, expected) in [
        (" \t\r\n", ""),
        ("-DA", "-D A=1"),
        ("-D  A\n", "-D A=1"),
        ("-DA=", "-D A="),
        ("-DF(x)=x+1 -Iinc", "-D F(x)=x+1 -I inc"),
        ("-cl-mad-enable -Ib -DB=2 -Ia -DA", "-D A=1 -D B=2 -cl-mad-enable -I b -I a"),
        ("-DB -DA=2 -U A -DA=2 -DA=1", "-D A=2 -UA -D A=2 -D A=1 -D B=1"),
        ("-cl-std=CL1.2 -cl-std=CL1.1", "-cl-std=CL1.2 -cl-std=CL1.1"),
        ("-DB  -D \"A=a  b\" -I\"my inc\"", "-D \"A=a  b\" -D B=1 -I \"my inc\""),
        ("-DZ -DY -unknown -DX -DB -DA", "-D Z=1 -D Y=1 -unknown -DX -D A=1 -D B=1"),
        // A comment reaches from one definition into the next.
        ("-DZ=/* -DY -DX -DA=*/", "-DZ=/* -DY -D X=1 -DA=*/"),
    ] {
        assert_eq!(canonical(text), expected);
    }
}

#[test]
fn what_drivers_split_differently_is_kept_whole() {
    for text in ["-DB  -DA=a\\ b", "-DB  -DA='a b' ", "-DB -DA=\"\\\"\""] {
        assert_eq!(canonical(text), text);
    }
}

#[test]
fn what_crashes_drivers_is_refused_by_name() {
    for (text, named) in [
        ("-DA -D", "`-D`"),
        ("-I \n", "`-I`"),
        ("-D -DA", "`-D`"),
        ("-I \"\"", "`-I`"),
        ("-w -DA=\"a b", "`-DA=\"a b`"),
        ("-w -DA=\0", "`-DA=\\u{0}`"),
    ] {
        let error = Flags::parse(text.as_bytes()).unwrap_err();
        assert_eq!(error.status, OCLSHIM_ERROR_INVALID_FLAGS);
        assert!(error.message.contains(named), "{error}");
    }
}

/// An option and its argument, which is empty if it takes none.
type Choice = (&'static str, String);

fn choices() -> impl Strategy<Value = Vec<Choice>> {
    let choice = prop_oneof![
        4 => "(A|B|AB)(|=|=1|=2|=a=b)|\"(A|B)=1 {1,2}\\+ 2\"".prop_map(|definition| ("-D", definition)),
        1 => "A|B|AB".prop_map(|name| ("-U", name)),
        2 => "a|b|\"c d\"".prop_map(|folder| ("-I", folder)),
        2 => select(&["-w", "-Werror", "-cl-std=CL1.1", "-cl-std=CL1.2"][..]).prop_map(|flag| (flag, String::new())),
    ];
    vec(choice, 0..8)
}

/// Choices, and one way to write them.
fn spelled() -> impl Strategy<Value = (Vec<Choice>, String)> {
    (choices(), vec(("[ \t]{0,2}", "[ \t\r\n]{1,3}"), 8)).prop_map(|(choices, gaps)| {
        let write =
            |((option, argument), (inner, outer)): (&Choice, _)| format!("{option}{inner}{argument}{outer}");
        let text = choices.iter().zip(gaps).map(write).collect();
        (choices, text)
    })
}

/// All that a compiler could tell: each macro's history, and the other options in order.
fn meaning(choices: &[Choice]) -> BTreeMap<String, Vec<String>> {
    let mut histories: BTreeMap<String, Vec<String>> = BTreeMap::new();
    for (option, argument) in choices {
        let name = argument.trim_matches('"').split('=').next().filter(|_| ["-D", "-U"].contains(option));
        let implied = if *option == "-D" && !argument.contains('=') { "=1" } else { "" };
        histories
            .entry(name.unwrap_or_default().into())
            .or_default()
            .push(format!("{option}{argument}{implied}"));
    }
    histories
}

fn write(choices: &[Choice]) -> String {
    choices.iter().map(|(option, argument)| format!("{option}{argument} ")).collect()
}

/// Strings of the pieces that matter to the parser, in any order.
fn jumble() -> impl Strategy<Value = String> {
    "(-D|-U|-I|-w|-x|-cl-std=|-cl-|[AB1=(\"'\\\\-]|/\\*| | | |\t|\n|é){0,14}"
}

proptest! {
    #![proptest_config(seeded::config(300))]

    #[test]
    fn spacing_never_matters((choices, text) in spelled()) {
        prop_assert_eq!(canonical(&text), canonical(&write(&choices)));
    }

    #[test]
    fn orders_share_a_form_exactly_when_they_mean_the_same(
        (one, other) in choices().prop_flat_map(|one| (Just(one.clone()), Just(one).prop_shuffle()))
    ) {
        prop_assert_eq!(canonical(&write(&one)) == canonical(&write(&other)), meaning(&one) == meaning(&other));
    }

    #[test]
    fn no_option_is_dropped(choices in choices(), dropped: prop::sample::Index) {
        if !choices.is_empty() {
            let mut fewer = choices.clone();
            fewer.remove(dropped.index(choices.len()));
            prop_assert_ne!(canonical(&write(&fewer)), canonical(&write(&choices)));
        }
    }

    #[test]
    fn an_unknown_option_keeps_what_follows_it(before in choices(), after in choices()) {
        let argument = write(&after[..after.len().min(1)]);
        let form = canonical(&format!("{}-unknown {}", write(&before), write(&after)));
        let kept = format!("-unknown {argument}");
        prop_assert!(form.contains(kept.trim_end()));
    }
}

proptest! {
    #![proptest_config(seeded::config(5000))]

    #[test]
    fn any_string_is_refused_or_has_a_stable_form(text in jumble()) {
        match Flags::parse(text.as_bytes()) {
            Err(error) => prop_assert_eq!(error.status, OCLSHIM_ERROR_INVALID_FLAGS),
            Ok(flags) => {
                let form = canonical(&text);
                prop_assert_eq!(&canonical(&form), &form);
                prop_assert_eq!(&canonical(str::from_utf8(flags.tidy()).unwrap()), &form);
                for quote in ['"', '\'', '\\'] {
                    prop_assert_eq!(form.matches(quote).count(), text.matches(quote).count());
                }
            }
        }
    }
}

#[test]
fn only_options_that_use_no_file_are_let_through() {
    let is_let_through =
        |text: &str| oclshim_core::inputs::search_dirs(&Flags::parse(text.as_bytes()).unwrap()).is_ok();
    for text in [
        "-legacy",
        "-igc_opts 'DisableRecompilation=1,VISAPreSchedRPThreshold=0'",
        "-qcom-accelerate-16-bit -I a/b",
        "-ze-opt-level=2 -ze-opt-large-register-file",
        "-code-object-version=4 -set-vector-registers=64",
        "-fkernel-vectorizer",
        "-create-library -enable-link-options",
        "-Wf,-Iinc,-DA=1",
        "-Wb,-amdgpu-early-inline-all",
        "-I inc -DC='\\n'",
    ] {
        assert!(is_let_through(text), "{text}");
    }
    for text in [
        "-igc_opts 'A=1, ShaderDumpEnable=1'",
        "-igc_opts=ShaderOverride=1",
        "-qcom-log=../x",
        "-save-temps",
        "-buildlog=x",
        "-Wf,-MF,x",
        "-Wf,-I,a,-include,x",
        "-Wf,@x",
        "-Wf,-Wp,-DA",
        "-Wb,-info-output-file=x",
        "-Wl,-Map=x",
        "-Wl,x.o",
        "-Wa,-al=x",
        "-DA='1 -o x'",
        "-DA=\\ -o\\ x",
    ] {
        assert!(!is_let_through(text), "{text}");
    }
}
