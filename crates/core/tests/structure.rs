//! The core's folders form one order, no files import each other, only `driver` names a driver, and only `os`
//! speaks to the operating system.

use std::collections::{BTreeMap, BTreeSet};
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

type ModulePath = Vec<String>;

/// The paths in a `use` tree such as `a::{b, c::d as e}`, each with the name that it is given.
fn expand(tree: &str) -> Vec<(ModulePath, String)> {
    let Some((start, rest)) = tree.split_once('{') else {
        let (path, alias) = tree.split_once(" as ").unzip();
        let path: ModulePath = path.unwrap_or(tree).split("::").map(|part| part.trim().into()).collect();
        let path = path.strip_suffix(&["self".to_string()]).unwrap_or(&path).to_vec();
        let name = alias.map(|alias| alias.trim().into()).or(path.last().cloned()).unwrap_or_default();
        return vec![(path, name)];
    };
    let mut depth = 0;
    let branches = rest.trim_end().strip_suffix('}').unwrap().split(|c| {
        depth += i32::from(c == '{') - i32::from(c == '}');
        c == ',' && depth == 0
    });
    branches
        .filter(|branch| !branch.trim().is_empty())
        .flat_map(|branch| expand(&format!("{start}{branch}")))
        .collect()
}

struct Module {
    /// What its `use` lines name, as written.
    imports: Vec<(ModulePath, String)>,
    /// It has nothing but `mod` and `use` lines.
    only_lists: bool,
}

/// The module that defines what `path` names in the module `from`, following re-exports.
fn definer(modules: &BTreeMap<ModulePath, Module>, from: &[String], path: &[String]) -> Option<ModulePath> {
    let mut here = from.to_vec();
    for (index, name) in path.iter().enumerate() {
        let inside = [&here[..], std::slice::from_ref(name)].concat();
        let reexport =
            modules.get(&here).and_then(|module| module.imports.iter().find(|(_, alias)| alias == name));
        match (&**name, reexport) {
            ("crate", _) => here.clear(),
            ("super", _) => _ = here.pop(),
            _ if modules.contains_key(&inside) => here = inside,
            _ if index == 0 && here == from => return None,
            (_, Some((target, _))) => return definer(modules, &here, &[target, &path[index + 1..]].concat()),
            _ => break,
        }
    }
    Some(here)
}

#[test]
fn no_files_import_each_other() {
    let module = |(file, code): (PathBuf, String)| {
        let path = file.strip_prefix("src").unwrap().with_extension("");
        let names = path.iter().map(|name| name.to_str().unwrap().to_string());
        let statements = code.split(';').filter_map(|statement| {
            let (before, tree) = statement.rsplit_once("use ")?;
            (before.is_empty() || before.ends_with([' ', '\n'])).then_some(tree)
        });
        let mut imports: Vec<_> =
            statements.filter(|tree| !tree.contains(['(', '"'])).flat_map(expand).collect();
        // Paths that are spelled out where they are used.
        let words = code.split(|c: char| !c.is_alphanumeric() && !"_:".contains(c));
        let spelled = words.filter(|word| word.starts_with("super::") && !word.ends_with(':'));
        imports.extend(spelled.flat_map(expand).map(|(path, _)| (path, String::new())));
        let only_lists =
            !["fn ", "struct ", "enum ", "const ", "static "].iter().any(|item| code.contains(item));
        (names.filter(|name| name != "mod" && name != "lib").collect(), Module { imports, only_lists })
    };
    let modules: BTreeMap<ModulePath, Module> = sources("src".as_ref()).into_iter().map(module).collect();
    let imports_of = |(name, module): (&ModulePath, &Module)| {
        let paths = module.imports.iter().filter(|_| !module.only_lists);
        let others =
            paths.filter_map(|(path, _)| definer(&modules, name, path)).filter(|other| other != name);
        (name.clone(), others.collect::<BTreeSet<_>>())
    };
    let mut left: BTreeMap<_, _> = modules.iter().map(imports_of).collect();
    assert!(left.values().map(BTreeSet::len).sum::<usize>() > 400);
    // Files that import no file that is left, or that none imports, are in no circle.
    loop {
        let before = left.clone();
        let is_imported = |name| before.values().any(|imports| imports.contains(name));
        left = (before.iter())
            .filter(|(name, imports)| {
                is_imported(*name) && imports.iter().any(|other| before.contains_key(other))
            })
            .map(|(name, imports)| (name.clone(), imports.clone()))
            .collect();
        if left.len() == before.len() {
            break;
        }
    }
    assert_eq!(Vec::from_iter(left.keys().map(|name| name.join("/"))), [""; 0], "these files form circles");
}

#[test]
fn only_the_driver_folder_names_a_driver() {
    const NAMES: &[&str] = &[
        "pocl",
        "portable computing",
        "rusticl",
        "mesa_",
        "oclgrind",
        "nvidia",
        "cuda",
        "intel",
        "amd",
        "clvk",
    ];
    // OpenCV's own interface names vendors, as do the names of statuses and of extension functions. Help has examples.
    const MAY_NAME_VENDORS: &[&str] = &[
        "base/status.rs",
        "model/opencv.rs",
        "capi/constants.rs",
        "capi/enums.rs",
        "ocl/device.hpp",
        "ocl/runtime.hpp",
        "opencv/names.hpp",
        "layer/vendor.rs",
        "cli/src/arguments.rs",
    ];
    let folders = ["src", "../cli/src", "../forward/src", "../../src", "../../include/oclshim"];
    for (file, code) in folders.iter().flat_map(|folder| sources(folder.as_ref())) {
        if !file.starts_with("src/driver") && !MAY_NAME_VENDORS.iter().any(|allowed| file.ends_with(allowed))
        {
            let code = code.to_lowercase();
            NAMES.iter().for_each(|name| assert!(!code.contains(name), "{file:?} names `{name}`"));
        }
    }
}
