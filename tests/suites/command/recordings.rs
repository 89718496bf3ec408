//! A recording is input from elsewhere: whatever it holds, `oclshim warm` writes only in the cache.

use std::fs;
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::process::Command;
use std::sync::Arc;

use oclshim_core::format::recording::{Header, Recorded};
use oclshim_core::model::{Kind, Recipe, SentFlags, Source};

fn recorded(flags: &str, working_dir: &str, header: &str) -> Recorded {
    let text = b"kernel void k(global int *o) { o[0] = 1; }".to_vec();
    Recorded {
        launches: Default::default(),
        recipe: Arc::new(Recipe::Build {
            source: Arc::new(Source::new(Kind::Text, text, b"../../victim").unwrap()),
            flags: SentFlags::verbatim(Some(flags.as_bytes())),
        }),
        working_dir: working_dir.into(),
        headers: vec![Header { paths: vec![header.into()], contents: b"overwritten".to_vec() }],
    }
}

/// Runs `oclshim warm` on each recording, beside a file that must not change. Each recording comes with a
/// text that the command must print.
fn check_contained(driver: &str, recordings: impl Fn(&str) -> Vec<(Recorded, &'static str)>) {
    let icd = format!("/etc/OpenCL/vendors/{driver}.icd");
    if !Path::new(&icd).exists() {
        assert!(
            std::env::var_os("CI").is_none_or(|ci| ci != "true"),
            "CI needs the driver {driver}, in {icd}"
        );
        // The test runner hides what `eprintln!` prints in a test that passes, but not this.
        let message = format!("skipped a recordings test on {driver}, because there is no {icd}\n");
        return io::stderr().write_all(message.as_bytes()).unwrap();
    }
    let (folder, home) = (tempfile::tempdir().unwrap(), tempfile::tempdir().unwrap());
    let at = |name: &str| folder.path().join(name);
    fs::write(at("victim"), "precious").unwrap();
    fs::create_dir(at("recording")).unwrap();
    for (recorded, expected) in recordings(at("victim").to_str().unwrap()) {
        fs::write(at("recording/a.oclrec"), recorded.encode()).unwrap();
        let ended = Command::new(env!("CARGO_BIN_EXE_oclshim"))
            .args(["warm", "recording"])
            .current_dir(&folder)
            .env_clear()
            .envs([
                ("OCL_ICD_VENDORS", &icd[..]),
                ("RUSTICL_ENABLE", "llvmpipe"),
                ("OCLSHIM_CACHE_DIR", "cache"),
            ])
            .envs([("HOME", home.path().into()), ("PATH", std::env::var_os("PATH").unwrap())])
            .output()
            .unwrap();
        let said = String::from_utf8_lossy(&ended.stderr);
        assert_eq!(fs::read_to_string(at("victim")).unwrap(), "precious", "{said}");
        assert!(said.contains(expected), "no `{expected}` in: {said}");
        let mut files: Vec<PathBuf> =
            fs::read_dir(&folder).unwrap().map(|file| file.unwrap().path()).collect();
        files.sort();
        assert_eq!(files, ["cache", "recording", "victim"].map(at));
    }
}

#[test]
fn a_header_cannot_be_put_outside_the_cache() {
    check_contained("rusticl", |victim| {
        vec![
            (recorded("", "/", "../../../victim"), "leads out of its root"),
            (recorded("", "/a/../../../..", "victim"), "leads out of its root"),
            (recorded("", "../../..", "victim"), "leads out of its root"),
            (recorded("", "/a", ".."), "leads out of its root"),
            (recorded("", "/", victim), "1 built"),
            (recorded("", victim, "v.h"), "1 cached"),
        ]
    });
}

#[test]
fn flags_cannot_make_the_compiler_write() {
    const REFUSAL: &str = "a flag may make the compiler";
    let hiding = |victim: &str| {
        [
            format!("-dependency-file {victim} -MT x"),
            format!("-D \"A=1\t-dependency-file\t{victim}\t-MT\tx\t-DB=1\""),
            format!("-I \"x\n-\"dependency-file\"\n{victim}\n-MT\nx\""),
            "-DA=\"-dependency-file\"\"-D/../../../../victim\"\"-MT\"\"-Dx\"".into(),
            format!("-W\"p,-MD,{victim}\""),
        ]
        .map(|flags| (recorded(&flags, "/", "-D/x.h"), REFUSAL))
        .into()
    };
    check_contained("pocl", hiding);
    check_contained("rusticl", hiding);
}
