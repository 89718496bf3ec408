//! The manual page and the completions, made from the help.

use std::process::ExitCode;

use clap::{Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, roman};
use oclshim::error::Result;

use crate::arguments::Arguments;
use crate::output;

pub fn completions(shell: Shell) -> Result<ExitCode> {
    // The generator would offer hidden verbs too.
    let whole = Arguments::command();
    let mut shown = Command::new("oclshim")
        .version(clap::crate_version!())
        .args(whole.get_arguments())
        .subcommands(verbs(&whole).cloned());
    let mut script = Vec::new();
    clap_complete::generate(shell, &mut shown, "oclshim", &mut script);
    output::print(script).map(|()| ExitCode::SUCCESS)
}

/// One page, with a section for each verb.
pub fn page() -> Result<ExitCode> {
    let mut command = Arguments::command().disable_help_subcommand(true);
    command.build();
    let (man, mut page) = (Man::new(command.clone()), Vec::new());
    man.render_title(&mut page)
        .and_then(|()| man.render_name_section(&mut page))
        .expect("memory takes any write");
    let mut sections = Roff::new();
    describe(&mut sections, "SYNOPSIS", &command);
    page.extend(sections.to_roff().bytes());
    output::print(page).map(|()| ExitCode::SUCCESS)
}

fn describe(page: &mut Roff, heading: &str, command: &Command) {
    page.control("SH", [heading]).control("nf", []);
    for line in command.clone().term_width(78).render_help().to_string().lines() {
        page.text([roman(line)]);
    }
    page.control("fi", []);
    for verb in verbs(command) {
        describe(page, &verb.get_bin_name().unwrap_or_default().to_uppercase(), verb);
    }
}

fn verbs(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|verb| !verb.is_hide_set())
}
