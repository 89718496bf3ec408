//! Keeps secrets out of workers' environments, which a compiler can read and hands to the programs that it
//! starts. A worker gets them in its first message instead.

use std::collections::BTreeMap;
use std::ffi::OsString;

use super::command::Role;
use crate::base::sort::inserted;
use crate::os::{CommandLine, environment, parse};
use crate::settings::remote::may_be_secret;

pub type Secrets = Vec<(OsString, OsString)>;

/// The command without the secrets that it would set or inherit, and those secrets.
pub fn withhold(command: &CommandLine) -> (CommandLine, Secrets) {
    let own =
        environment::variables_where(may_be_secret).into_iter().map(|(name, value)| (name.into(), value));
    let inherited =
        own.chain(parse::withheld_variables().iter().cloned()).map(|(name, value)| (name, Some(value)));
    let mut command = command.clone();
    let set =
        Vec::from_iter(command.variables.extract_if(.., |(name, _)| may_be_secret(name.as_encoded_bytes())));
    let all: BTreeMap<_, _> = inserted(inherited.chain(set));
    all.keys().for_each(|name| command.set(name, None));
    (command, all.into_iter().filter_map(|(name, value)| Some((name, value?))).collect())
}

/// The worker has no other thread yet.
pub fn accept(role: Role, secrets: Secrets) {
    match role {
        // The clouds' clients read the environment, and this worker runs no compiler.
        Role::Remote => secrets.iter().for_each(|(name, value)| {
            environment::set_in_worker(&name.to_string_lossy(), &value.to_string_lossy());
        }),
        _ => parse::set_withheld_variables(secrets),
    }
}
