//! Rules for make, Ninja and CMake.

use std::collections::BTreeSet;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use oclshim_core::base::{Error, Result};
use oclshim_core::driver::Profile;
use oclshim_core::inputs::Inputs;
use oclshim_core::model::{Bypass, Flags, Recipe, SentFlags, Source};
use oclshim_core::os::paths;

use crate::output;

/// No such file exists, so whatever depends on it is always out of date.
const UNKNOWN: &str = "oclshim-headers-unknown";

/// Every file that `source` could include, or why that cannot be known.
pub fn headers(
    source: &Arc<Source>,
    flags: &Flags,
    profile: &'static Profile,
) -> Result<Vec<PathBuf>, Bypass> {
    Inputs::resolve(
        &Recipe::Build { source: source.clone(), flags: SentFlags::canonical(flags.clone()) },
        profile,
    )
    .files()
}

/// Absolute, because build tools differ on what a relative path starts from.
pub fn dependencies(files: &[PathBuf], headers: Vec<Result<Vec<PathBuf>, Bypass>>) -> BTreeSet<PathBuf> {
    let known = files.iter().zip(headers).flat_map(|(file, headers)| {
        headers.unwrap_or_else(|why| {
            output::say(format_args!("warning: {} will be built every time, because {why}", file.display()));
            vec![UNKNOWN.into()]
        })
    });
    files.iter().cloned().chain(known).map(|file| std::path::absolute(&file).unwrap_or(file)).collect()
}

pub fn rule(targets: &[PathBuf], dependencies: &BTreeSet<PathBuf>) -> Result<Vec<u8>> {
    let targets = targets.iter().map(|path| escape(path)).collect::<Result<Vec<_>>>()?;
    let dependencies = dependencies.iter().map(|path| escape(path)).collect::<Result<Vec<_>>>()?;
    let mut rule = [&targets.join(&b' ')[..], b": ", &dependencies.join(&b" \\\n  "[..]), b"\n"].concat();
    // An empty rule for each header lets make go on after the header is deleted. These two characters would make it
    // another kind of rule.
    for dependency in dependencies.iter().filter(|path| !path.contains(&b'=') && !path.contains(&b'%')) {
        rule.extend([&dependency[..], b":\n"].concat());
    }
    Ok(rule)
}

fn escape(path: &Path) -> Result<Vec<u8>> {
    // Build tools take a drive's colon as it is, and `/` between folders on every system.
    let slashed = |byte: &u8| if paths::is_separator(byte) { b'/' } else { *byte };
    let (drive, rest) = paths::split_drive(paths::to_bytes(path));
    let mut escaped: Vec<u8> = drive.iter().map(slashed).collect();
    for byte in rest.iter().map(slashed) {
        match byte {
            b' ' | b'#' | b':' => escaped.push(b'\\'),
            b'$' => escaped.push(b'$'),
            b'\n' | b'\r' | b'\t' | b'\\' | b';' | b'|' => {
                let (path, byte) = (path.display(), byte.escape_ascii());
                return Err(Error::argument(format!(
                    "a depfile cannot name {path}, because of its `{byte}`"
                )));
            }
            _ => {}
        }
        escaped.push(byte);
    }
    Ok(escaped)
}
