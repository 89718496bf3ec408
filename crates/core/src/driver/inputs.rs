//! The parts of a profile that say what a build depends on. Each list is a string for [`is_listed`].
//!
//! [`is_listed`]: crate::base::is_listed

use std::ffi::OsString;
use std::path::{Path, PathBuf};

use crate::model::{Key, Recipe};
use crate::os::{environment, files};

/// The name and value of a variable, or the path and contents of a file. Only a path holds a slash.
pub type Setting = (String, Vec<u8>);

/// Gives a variable's value. Empty counts as unset.
pub type Environment<'a> = &'a dyn Fn(&str) -> Option<OsString>;

/// The variables and files that a driver reads.
#[derive(Clone, Copy)]
pub struct SettingNames {
    /// Variables that may change its code.
    pub change_code: &'static str,
    /// Variables that only choose devices, threads, logging or its own cache. They are not in the key.
    pub leave_code_alone: &'static str,
    /// Settings whose value it adds to the flags of every build.
    pub add_flags: &'static str,
    /// Settings with which it takes code from the user's files.
    pub replace_code: &'static str,
    /// What may stand before the names in the last two lists.
    pub prefixes: &'static [&'static str],
    /// It may descend from any known driver, and so read all of their variables too.
    pub include_other_drivers: bool,
    /// A variable that, unless it is 0, makes it read every variable with a name like `UseBindlessMode`.
    pub debug_keys_switch: Option<&'static str>,
    /// Files of `name = value` lines. A relative path starts from the working directory.
    pub files: &'static [&'static str],
    /// One more such file, whose path varies and so stays out of the key. It is called once the driver is loaded.
    pub other_file: fn() -> Option<Setting>,
}

/// Where a driver looks for headers, besides the working directory and the `-I` folders.
#[derive(Clone, Copy)]
pub struct HeaderSearch {
    /// Searched after every `-I` folder.
    pub system_dirs: &'static [&'static str],
    /// A clang that was given no folder for its own headers searches this one, below the working directory.
    pub builtin_dir: Option<&'static str>,
    /// Variables with lists of folders.
    pub path_variables: &'static [&'static str],
    /// It writes the source, or headers from memory, this many levels below each of these folders.
    pub source_dirs: fn(Environment) -> Vec<(PathBuf, usize)>,
    /// It includes this header unasked, and takes the project's if there is one.
    pub implicit_header: Option<&'static str>,
}

/// The files, besides its own library, that can be upgraded while its version stays the same.
#[derive(Clone, Copy)]
pub struct CompilerFiles {
    /// Those that count among the libraries that it links to, directly or not.
    pub linked: &'static str,
    /// Libraries that it loads when it first compiles.
    pub opened: &'static [&'static str],
    /// Commands that it runs, given its settings and its own library.
    pub commands: fn(&[Setting], &Path) -> Vec<PathBuf>,
}

/// The inputs of a build that a driver's own cache may overlook.
pub struct OtherInputs<'a> {
    /// A hash of the headers, if there may be any.
    pub headers: Option<Key>,
    pub settings: &'a [Setting],
}

/// Gives an option that keeps a driver's own cache from answering this step with the code of other inputs.
pub type OwnCacheOption = fn(step: &Recipe, &OtherInputs) -> Option<String>;

/// The start of such an option. It changes no code.
pub const MISSING_FOLDER_OPTION: &str = "-I/nonexistent/oclshim";

/// The `name = value` lines of a driver's file.
pub fn assignments(text: &[u8]) -> impl Iterator<Item = (&[u8], &[u8])> {
    text.split(|byte| *byte == b'\n').filter(|line| !line.trim_ascii().starts_with(b"#")).filter_map(|line| {
        let (name, value) = line.split_at(memchr::memchr(b'=', line)?);
        Some((name.trim_ascii(), value[1..].trim_ascii()))
    })
}

/// Each name and value, whether from a variable or from a line of a file.
pub fn all_assignments(settings: &[Setting]) -> impl Iterator<Item = (&[u8], &[u8])> {
    settings.iter().flat_map(|(name, value)| {
        let is_file = name.contains('/');
        assignments(if is_file { value } else { &[] })
            .chain((!is_file).then_some((name.as_bytes(), &value[..])))
    })
}

/// `None` where the driver could read nothing either.
pub fn read_settings_file(path: &Path) -> Option<Vec<u8>> {
    files::is_file(path).then(|| files::read(path, crate::base::limits::MAX_SOURCE_SIZE).ok())?
}

/// Where LLVM puts temporary files.
pub fn temporary_dir(variable: Environment) -> PathBuf {
    ["TMPDIR", "TMP", "TEMP", "TEMPDIR"].into_iter().find_map(variable).map_or("/tmp".into(), PathBuf::from)
}

/// This process's variables as they are now.
pub const CURRENT_ENVIRONMENT: Environment = &environment::drivers_variable;
