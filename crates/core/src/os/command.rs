//! A process to start.

use std::ffi::OsString;
use std::path::PathBuf;

/// It inherits the working directory, and the variables that are not named here.
#[derive(Clone)]
pub struct CommandLine {
    pub program: PathBuf,
    pub arguments: Vec<OsString>,
    /// `None` unsets one. Of two with one name, the later counts.
    pub variables: Vec<(OsString, Option<OsString>)>,
}

impl CommandLine {
    pub fn set(&mut self, name: impl Into<OsString>, value: Option<OsString>) {
        self.variables.push((name.into(), value));
    }

    /// Its output and errors go nowhere.
    #[cfg(unix)]
    pub(super) fn to_std(&self) -> std::process::Command {
        use std::process::Stdio;
        let mut command = std::process::Command::new(&self.program);
        command.args(&self.arguments).stdout(Stdio::null()).stderr(Stdio::null());
        for (name, value) in &self.variables {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
        command
    }
}
