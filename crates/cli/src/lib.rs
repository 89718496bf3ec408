//! The `oclshim` command. Each verb has a module; arguments.rs has all of the help.

mod arguments;
mod build;
mod cache;
mod depfile;
mod enable;
mod explain;
mod flags;
mod info;
mod inspect;
mod layer;
mod manual;
mod miss_causes;
mod output;
mod pack;
mod pending;
mod progress;
mod remote;
mod run;
mod warm;

use std::process::ExitCode;

use arguments::{Arguments, Cache, Verb};
use clap::Parser;
use oclshim_core::base::{Error, Result};
use oclshim_core::jobs;
use oclshim_core::os::signals;
use oclshim_core::worker::{Parent, Role};

/// The work was done, and found a fault in what it was given.
const FOUND_FAULT: u8 = 1;
/// The work could not be done. It is also clap's status for wrong arguments.
const TROUBLE: u8 = 2;

fn verdict(all_is_well: bool) -> ExitCode {
    if all_is_well { ExitCode::SUCCESS } else { FOUND_FAULT.into() }
}

pub fn main() -> ExitCode {
    let Arguments { verb, json } = Arguments::parse();
    oclshim_core::cache::keep_driver_caches_out_of_borrowed_home();
    // `run` exits as its command did, even if the command handled a signal.
    let is_run = matches!(verb, Verb::Run(_));
    let follows_uploads = is_run
        || matches!(verb, Verb::Build(_) | Verb::Warm(_) | Verb::Pack(_) | Verb::Cache(Cache::Wait { .. }));
    let (trouble, ended) = (if is_run { run::TROUBLE } else { TROUBLE }, perform(verb, json));
    if follows_uploads {
        remote::warn_of_failed_uploads();
    }
    if let Some(signal) = signals::interruption().filter(|_| !is_run) {
        signals::die_of(signal);
    }
    ended.unwrap_or_else(|error| {
        output::say(&error.message);
        trouble.into()
    })
}

fn perform(verb: Verb, json: bool) -> Result<ExitCode> {
    match verb {
        Verb::Info => info::info(json),
        Verb::Build(arguments) => build::build(&arguments, json),
        Verb::Run(arguments) => run::run(&arguments, json),
        Verb::Warm(arguments) => warm::warm(&arguments, json),
        Verb::Pack(arguments) => pack::pack(&arguments, json),
        Verb::Cache(verb) => cache::perform(&verb, json),
        Verb::Keygen { file } => remote::keygen(&file, json),
        Verb::Inspect { file, source } => inspect::inspect(&file, source, json),
        Verb::Flags { device, flags } => flags::show(&device, &flags, json),
        Verb::Explain { code } => explain::explain(&code, json),
        Verb::Completions { shell } => manual::completions(shell),
        Verb::Manpage => manual::page(),
        Verb::LayerProbe => layer::answer_probe(),
        Verb::EnableParent { executable, bundled } => enable::instruct_parent(&executable, &bundled),
        Verb::Worker { role } => serve(&role).map(|()| ExitCode::SUCCESS),
    }
}

fn serve(role: &str) -> Result<()> {
    let role = Role::ALL.into_iter().find(|known| known.name() == role);
    let role = role.ok_or_else(|| Error::argument("this verb is for oclshim's own use"))?;
    let parent = Parent::attach(role)?;
    match role {
        Role::Batch => jobs::serve_batch(parent),
        Role::Store => jobs::serve_stores(parent),
        Role::Foreground => jobs::serve_foreground(parent),
        Role::Compiler => jobs::serve_compiler(parent),
        Role::Remote => remote::serve(parent),
    }
}
