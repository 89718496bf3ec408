//! Reads the variables and files that may change a driver's code.

use std::ffi::OsString;
use std::sync::Arc;

use once_cell::sync::Lazy;
use parking_lot::Mutex;

use crate::base::is_listed;
use crate::base::sort::sort_by;
use crate::driver::{Profile, Setting, SettingNames, all_assignments, all_profiles, read_settings_file};
use crate::model::{Bypass, Reason};
use crate::os::environment;

/// No driver's setting has such a name, and a pending store must not write one down.
const SECRETS: &str =
    "*PASSW* *Passw* *SECRET* *Secret* *TOKEN* *Token* *CREDENTIAL* *Credential* *_KEY* *ApiKey*";

#[derive(Default, PartialEq)]
pub struct DriverSettings {
    /// Its variables sorted by name, then its files.
    pub values: Vec<Setting>,
    /// What they add to the flags of every build.
    pub injected_flags: Vec<u8>,
    /// Set if they have ever changed, or if they make the driver take code from other files.
    pub uncacheable_reason: Option<Bypass>,
}

/// What there was when OpenCL started, before it was known which driver would be used.
struct AtStart {
    stamp: u64,
    variables: Vec<(String, OsString)>,
    files: Vec<Setting>,
}

static AT_START: Lazy<AtStart> = Lazy::new(|| AtStart {
    stamp: environment::stamp(),
    variables: environment::variables_where(|_| true),
    files: all_profiles().flat_map(|profile| read_files(&profile.settings)).collect(),
});

/// Call as OpenCL starts, since a driver may read its variables and files only then.
pub fn remember_variables() {
    Lazy::force(&AT_START);
}

/// Empty counts as unset.
pub fn variable_at_start(name: &str) -> Option<OsString> {
    let found = AT_START.variables.iter().find(|(other, value)| other == name && !value.is_empty());
    found.map(|(_, value)| value.clone())
}

fn read_files(names: &SettingNames) -> impl Iterator<Item = Setting> {
    names.files.iter().filter_map(|path| Some((path.to_string(), read_settings_file(path.as_ref())?)))
}

/// The driver's own names, and those of the drivers that it may descend from.
fn names_of(profile: &Profile) -> impl Iterator<Item = &SettingNames> {
    let others = all_profiles().filter(|_| profile.settings.include_other_drivers);
    others.map(|other| &other.settings).chain([&profile.settings])
}

/// Such as `UseBindlessMode` or `CFEFusedEUDispatch`; not `Path`, `NEO4J` or `my_Setting`.
fn is_debug_key(name: &[u8]) -> bool {
    let [b'A'..=b'Z', rest @ ..] = name else { return false };
    rest.iter().all(u8::is_ascii_alphanumeric)
        && rest.iter().any(u8::is_ascii_lowercase)
        && !rest.iter().all(u8::is_ascii_lowercase)
}

fn leaves_code_alone(profile: &Profile, name: &[u8]) -> bool {
    names_of(profile).any(|names| is_listed(names.leave_code_alone, name))
}

fn may_change_code(profile: &Profile, name: &[u8]) -> bool {
    let reads_debug_keys =
        || profile.settings.debug_keys_switch.and_then(variable_at_start).is_some_and(|value| value != "0");
    (names_of(profile).any(|names| is_listed(names.change_code, name))
        || (is_debug_key(name) && reads_debug_keys()))
        && !leaves_code_alone(profile, name)
        && !is_listed(SECRETS, name)
}

/// Whether it chooses the driver's devices, its headers or its code.
pub(crate) fn is_variable_of_driver(profile: &Profile, name: &[u8]) -> bool {
    may_change_code(profile, name)
        || leaves_code_alone(profile, name)
        || profile.headers.path_variables.iter().any(|variable| variable.as_bytes() == name)
}

/// What another process needs to build as this one does.
pub(crate) fn variables_of_driver(profile: &Profile) -> Vec<(String, OsString)> {
    environment::variables_where(|name| is_variable_of_driver(profile, name))
}

fn keyed_variables(profile: &Profile, all: &[(String, OsString)]) -> Vec<Setting> {
    let keyed = all.iter().filter(|(name, _)| may_change_code(profile, name.as_bytes()));
    let mut keyed: Vec<Setting> =
        keyed.map(|(name, value)| (name.clone(), value.as_encoded_bytes().into())).collect();
    sort_by(&mut keyed, Ord::cmp);
    keyed
}

/// One driver's settings as they were last read.
struct LastRead {
    driver: &'static str,
    environment_stamp: u64,
    variables: Vec<Setting>,
    files: Vec<Setting>,
    settings: Arc<DriverSettings>,
}

impl DriverSettings {
    /// The variables are read again only if the environment has changed.
    pub fn of(profile: &Profile) -> Arc<DriverSettings> {
        static LAST_READ: Mutex<Vec<LastRead>> = Mutex::new(Vec::new());
        let (names, stamp) = (&profile.settings, environment::stamp());
        let other_file = (names.other_file)();
        let files: Vec<Setting> = read_files(names).chain(other_file.clone()).collect();

        let mut all = LAST_READ.lock();
        let index = all.iter().position(|last| last.driver == profile.name).unwrap_or_else(|| {
            let variables = keyed_variables(profile, &AT_START.variables);
            let own_files = AT_START.files.iter().filter(|(path, _)| names.files.contains(&&**path));
            let files: Vec<Setting> = own_files.cloned().chain(other_file).collect();
            let settings = DriverSettings::new(profile, [&variables[..], &files].concat()).into();
            all.push(LastRead {
                driver: profile.name,
                environment_stamp: AT_START.stamp,
                variables,
                files,
                settings,
            });
            all.len() - 1
        });
        let last = &mut all[index];
        if last.environment_stamp != stamp || last.files != files {
            let variables = keyed_variables(profile, &environment::variables_where(|_| true));
            if (&variables, &files) != (&last.variables, &last.files) {
                // A driver may read a setting once or at every build, so the value that counts is now unknown.
                // Changing it back does not help: PoCL 3.1 keeps the first value that it finds.
                let uncacheable_reason = Some(Bypass::new(Reason::VariablesChanged, ""));
                let now = DriverSettings::new(profile, [&variables[..], &files].concat());
                last.settings = DriverSettings { uncacheable_reason, ..now }.into();
            }
            (last.environment_stamp, last.variables, last.files) = (stamp, variables, files);
        }
        last.settings.clone()
    }

    fn new(profile: &Profile, values: Vec<Setting>) -> DriverSettings {
        let (mut injected, mut uncacheable_reason) = (Vec::new(), None);
        for (name, value) in all_assignments(&values) {
            let is_in = |list: fn(&SettingNames) -> &str| {
                names_of(profile).any(|names| {
                    let bare = names.prefixes.iter().find_map(|prefix| name.strip_prefix(prefix.as_bytes()));
                    is_listed(list(names), bare.unwrap_or(name))
                })
            };
            injected.extend(is_in(|names| names.add_flags).then_some(value));
            if is_in(|names| names.replace_code) && !matches!(value, [] | [b'0']) {
                uncacheable_reason =
                    Some(Bypass::new(Reason::UnknownFlag, format!("{} is set", name.escape_ascii())));
            }
        }
        DriverSettings { injected_flags: injected.join(&b' '), uncacheable_reason, values }
    }
}

/// What the driver's settings add to the flags of every build now.
pub fn injected_flags(profile: &Profile) -> Vec<u8> {
    DriverSettings::of(profile).injected_flags.clone()
}
