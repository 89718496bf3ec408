//! Clap checks the description of the command line only in a debug build, which `cargo test` makes.
//! The manual page and the completions make it check every verb.

use std::process::Command;

#[test]
fn it_writes_what_an_install_asks_of_it() {
    for (arguments, expected) in
        [(&["manpage"][..], "OCLSHIM INSPECT"), (&["completions", "fish"], "inspect")]
    {
        let ended = Command::new(env!("CARGO_BIN_EXE_oclshim")).args(arguments).output().unwrap();
        let said = String::from_utf8_lossy(&ended.stderr);
        assert!(String::from_utf8_lossy(&ended.stdout).contains(expected), "{said}");
    }
}
