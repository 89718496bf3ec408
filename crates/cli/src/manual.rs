//! The manual page and the completions, made from the help.

use std::io;
use std::process::ExitCode;

use clap::{Arg, Command, CommandFactory};
use clap_complete::Shell;
use clap_mangen::Man;
use clap_mangen::roff::{Roff, bold, roman};
use oclshim_core::base::Result;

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
    let mut write = || {
        man.render_title(&mut page)?;
        man.render_name_section(&mut page)?;
        man.render_synopsis_section(&mut page)?;
        man.render_options_section(&mut page)?;
        verbs(&command).try_for_each(|verb| describe(verb, &mut page))?;
        after_help(&command, "SH").to_writer(&mut page)
    };
    write().expect("memory takes any write");
    output::print(page).map(|()| ExitCode::SUCCESS)
}

fn describe(verb: &Command, page: &mut Vec<u8>) -> io::Result<()> {
    let mut opening = Roff::new();
    opening.control("SH", [&*verb.get_bin_name().unwrap_or_default().to_uppercase()]);
    opening.text([roman(verb.get_about().unwrap_or_default().to_string())]).control("PP", []);
    opening.text([bold(verb.clone().render_usage().to_string())]).to_writer(page)?;
    // Leaves out the global options and the OPTIONS heading.
    let is_common = |argument: &Arg| ["help", "json"].contains(&argument.get_id().as_str());
    let own = verb
        .get_arguments()
        .map(|argument| argument.clone().hide(argument.is_hide_set() || is_common(argument)));
    let mut options = Vec::new();
    Man::new(Command::new("").disable_help_flag(true).args(own)).render_options_section(&mut options)?;
    page.extend(
        options.split_inclusive(|byte| *byte == b'\n').filter(|line| !line.starts_with(b".SH")).flatten(),
    );
    after_help(verb, "SS").to_writer(page)?;
    verbs(verb).try_for_each(|inner| describe(inner, page))
}

/// Each paragraph of the text after the help is a heading followed by preformatted lines.
fn after_help(command: &Command, level: &str) -> Roff {
    let (mut roff, text) = (Roff::new(), command.get_after_help().unwrap_or_default().to_string());
    for (heading, lines) in text.split("\n\n").filter_map(|paragraph| paragraph.split_once(":\n")) {
        roff.control(level, [&*if level == "SH" { heading.to_uppercase() } else { heading.into() }])
            .control("nf", []);
        lines.lines().for_each(|line| _ = roff.text([roman(line.strip_prefix("  ").unwrap_or(line))]));
        roff.control("fi", []);
    }
    roff
}

fn verbs(command: &Command) -> impl Iterator<Item = &Command> {
    command.get_subcommands().filter(|verb| !verb.is_hide_set())
}
