//! The suites run a release build. Only a debug build has clap check how the command line is described.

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
