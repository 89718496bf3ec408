//! Rules for make, Ninja and CMake.

use std::collections::BTreeSet;
use std::ffi::OsStr;
use std::os::unix::ffi::OsStrExt;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use oclshim::cache::includes::{self, Tree};
use oclshim::error::{Error, Result};
use oclshim::flags::Flags;
use oclshim::identity::Identity;
use oclshim::source::{Kind, Source};

use crate::output;

/// No such file exists, so whatever depends on it is always out of date.
const UNKNOWN: &str = "oclshim-headers-unknown";

/// Absolute, because build tools differ on what a relative path starts from.
pub fn dependencies(sources: &[Arc<Source>], flags: &Flags, device: &Identity) -> BTreeSet<PathBuf> {
    let mut files = Vec::new();
    for source in sources {
        files.push(OsStr::from_bytes(source.name()).into());
        if source.kind() != Kind::Text {
            continue;
        }
        let system_dirs = device.family().system_include_dirs();
        match includes::search_dirs(flags)
            .and_then(|dirs| Tree::gather(source.bytes(), dirs.as_deref(), system_dirs))
        {
            Ok(tree) => files.extend(tree.files),
            Err(why) => {
                output::say(format_args!(
                    "warning: {} will be built every time, because {why}",
                    source.label()
                ));
                files.push(UNKNOWN.into());
            }
        }
    }
    files.into_iter().map(|file: PathBuf| std::path::absolute(&file).unwrap_or(file)).collect()
}

pub fn rule(targets: &[PathBuf], dependencies: &BTreeSet<PathBuf>) -> Result<Vec<u8>> {
    let targets = targets.iter().map(|path| escape(path)).collect::<Result<Vec<_>>>()?;
    let dependencies = dependencies.iter().map(|path| escape(path)).collect::<Result<Vec<_>>>()?;
    let mut rule = [&targets.join(&b' ')[..], b": ", &dependencies.join(&b" \\\n  "[..]), b"\n"].concat();
    // With a rule of its own, a header that is deleted does not stop make.
    for dependency in dependencies {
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
