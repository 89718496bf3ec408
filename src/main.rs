//! The `oclshim` command. Its verbs are in crates/cli.

oclshim_core::note_signals_before_main!();

fn main() -> std::process::ExitCode {
    oclshim_cli::main()
}
