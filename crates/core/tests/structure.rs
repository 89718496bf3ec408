//! The core's folders form one order, and only `os` speaks to the operating system.

use std::fs;
use std::path::{Path, PathBuf};

fn folders() -> Vec<String> {
    let root = fs::read_to_string("src/lib.rs").unwrap();
    root.lines().filter_map(|line| Some(line.strip_prefix("pub mod ")?.strip_suffix(';')?.into())).collect()
}

/// Each Rust file under `path`, without its comments and its tests.
fn sources(path: &Path) -> Vec<(PathBuf, String)> {
    if path.is_dir() {
        return path.read_dir().unwrap().flat_map(|file| sources(&file.unwrap().path())).collect();
    }
    let text = fs::read_to_string(path).unwrap();
    let lines = text.lines().take_while(|line| *line != "#[cfg(test)]");
    vec![(
        path.into(),
        lines.filter(|line| !line.trim_start().starts_with("//")).collect::<Vec<_>>().join("\n"),
    )]
}

#[test]
fn nothing_lies_beside_the_folders() {
    let mut found: Vec<String> =
        fs::read_dir("src").unwrap().map(|file| file.unwrap().file_name().into_string().unwrap()).collect();
    let mut expected = [folders(), vec!["lib.rs".into()]].concat();
    found.sort();
    expected.sort();
    assert_eq!(found, expected);
}

#[test]
fn each_folder_imports_only_those_above_it() {
    let (order, mut imports) = (folders(), 0);
    for (position, folder) in order.iter().enumerate() {
        for (file, code) in sources(&Path::new("src").join(folder)) {
            assert!(!code.contains("super::super::"), "{file:?} climbs out of its folder");
            for path in code.split("crate::").skip(1) {
                let name = path.split(|c: char| !c.is_alphanumeric()).next().unwrap();
                assert!(order[..=position].iter().any(|above| above == name), "{file:?} imports `{name}`");
                imports += 1;
            }
        }
    }
    assert!(imports > 100);
}

#[test]
fn only_os_speaks_to_the_system() {
    const BOUND_TO_A_SYSTEM: &[&str] =
        &["libc::", "rustix::", "libloading::", "std::os::", "cfg(unix", "target_os"];
    const SYSTEM_CALLS: &[&str] = &[
        "std::fs",
        "std::env",
        "std::process",
        "std::net",
        "tempfile::",
        "path::absolute",
        ".canonicalize()",
        ".exists()",
        ".metadata()",
        ".is_file()",
        ".is_dir()",
    ];
    let check = |folder: &Path, words: &[&str]| {
        for (file, code) in sources(folder) {
            words.iter().for_each(|word| assert!(!code.contains(word), "{file:?} has `{word}`"));
        }
    };
    for folder in folders().iter().filter(|folder| *folder != "os") {
        check(&Path::new("src").join(folder), &[BOUND_TO_A_SYSTEM, SYSTEM_CALLS].concat());
    }
    ["../cli/src", "../../src"].iter().for_each(|doors| check(doors.as_ref(), BOUND_TO_A_SYSTEM));
}
