//! Rules for make, Ninja and CMake.

use std::collections::BTreeSet;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};

use oclshim::cache::Bypass;
use oclshim::cache::includes::{self, Tree};
use oclshim::error::{Error, Result};
use oclshim::flags::Flags;
use oclshim::identity::Identity;
use oclshim::source::{Kind, Source};

use crate::output;

/// No such file exists, so whatever depends on it is always out of date.
const UNKNOWN: &str = "oclshim-headers-unknown";

/// Every file that `source` could include, or why that cannot be known.
pub fn headers(source: &Source, flags: &Flags, device: &Identity) -> Result<Vec<PathBuf>, Bypass> {
    if source.kind() != Kind::Text {
        return Ok(Vec::new());
    }
    let dirs = includes::search_dirs(flags)?;
    Ok(Tree::gather(source.bytes(), dirs.as_deref(), device.family().system_include_dirs())?.files)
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
    // With a rule of its own, a header that is deleted does not stop make. These two would change that rule's kind.
    for dependency in dependencies.iter().filter(|path| !path.contains(&b'=') && !path.contains(&b'%')) {
        rule.extend([&dependency[..], b":\n"].concat());
    }
    Ok(rule)
}

fn escape(path: &Path) -> Result<Vec<u8>> {
    let mut escaped = Vec::new();
    for &byte in path.as_os_str().as_bytes() {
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
