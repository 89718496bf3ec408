//! The errors that builds give.

use std::path::Path;

use cl_sys::*;

use super::{Compiler, diagnostics};
use crate::base::status::OCLSHIM_ERROR_INVALID_FLAGS;
use crate::base::{Error, Result, Status, quoted, status};
use crate::model::{Flags, Kind, Role, Source, Step, without_quotes};
use crate::opencl::{NativeProgram, Target};
use crate::os::{files, paths};

/// Refuses flags that would crash the targets' driver.
pub fn check_flags(flags: &[u8], targets: &[Target]) -> Result<()> {
    let identity = &targets[0].identity;
    let Some(word) = (targets[0].profile.fatal_word)(flags) else { return Ok(()) };
    let message = format!(
        "{} would crash on {} in the flags; if it is part of a value with spaces, write -D \"NAME=a b\"",
        identity.platform,
        quoted(&word),
    );
    Err(Error::new(OCLSHIM_ERROR_INVALID_FLAGS, message))
}

/// The error for a failed build. `logs` has each target's heading and log, and whether it failed there.
fn failure(
    step: Step,
    code: Status,
    source: Option<&Source>,
    flags: &[u8],
    logs: &[(String, bool, Vec<u8>)],
) -> Error {
    let subject = source.map_or_else(|| "the program".into(), Source::label);
    let with_flags = if flags.is_empty() { String::new() } else { format!(" with {}", quoted(flags)) };
    let mut error = Error::driver(code, format_args!("{step} {subject}{with_flags}"));
    let mut sections = Vec::new();
    for (heading, failed, log) in logs {
        if !log.trim_ascii().is_empty() {
            let outcome = if *failed { "failed" } else { "succeeded" };
            sections.extend([format!("\n{heading} {outcome}:\n").as_bytes(), log.trim_ascii()].concat());
            error.log = log.clone();
        }
    }
    if !sections.is_empty() {
        let name = status::meaning(code).0.to_string_lossy();
        error.message =
            format!("{step} {subject}{with_flags} failed with {name}{}", String::from_utf8_lossy(&sections));
        if logs.len() > 1 {
            error.log = sections[1..].to_vec();
        }
    }
    error
}

impl Compiler {
    /// Turns the driver's `code` into an error that has each device's log.
    pub(crate) fn check_build(
        &self,
        step: Step,
        code: Status,
        native: Option<&NativeProgram>,
        source: Option<&Source>,
        flags: &[u8],
        targets: &[Target],
    ) -> Result<()> {
        if code == CL_SUCCESS {
            return Ok(());
        }
        let log_of = |target: &Target| {
            // If the driver refused the call, the log is still that of an earlier build.
            let native = native.filter(|_| code != CL_INVALID_OPERATION)?;
            let index = self.targets.iter().position(|own| own.device == target.device)?;
            let failed = native.build_state(target.device) != Ok(CL_BUILD_SUCCESS);
            let log = native.build_text(target.device, CL_PROGRAM_BUILD_LOG).ok()?;
            Some((
                format!("device {index} ({})", target.identity.device),
                failed,
                diagnostics::relocate(&log, source, target.profile),
            ))
        };
        let mut error =
            failure(step, code, source, flags, &targets.iter().filter_map(log_of).collect::<Vec<_>>());
        if code == CL_INVALID_OPERATION {
            error.message += match (step, source.map_or(Kind::Binary, Source::kind)) {
                (Step::Link, _) => " Only compiled objects and libraries can be linked.",
                (Step::Compile, Kind::Binary) => " A binary or a linked program cannot be compiled.",
                _ => " Release the program's kernels before building it again.",
            };
        }
        if targets[0].profile.ignores_folders_with_spaces {
            let hint = hint_at_space(&error.log, flags);
            error.message.extend(hint);
        }
        Err(error)
    }
}

/// The header that a compiler's log says it did not find.
pub fn missing_header(log: &[u8]) -> Option<&Path> {
    let before = &log[..memchr::memmem::find(log, b"' file not found")?];
    before.rsplit(|byte| *byte == b'\'').next().map(paths::from_bytes)
}

fn hint_at_space(log: &[u8], flags: &[u8]) -> Option<String> {
    let header = missing_header(log)?;
    Flags::parse(flags).ok()?.items().iter().find_map(|item| {
        let Role::IncludeDir(written) = &item.role else { return None };
        let dir = without_quotes(written);
        (dir.contains(&b' ') && files::is_file(&paths::from_bytes(&dir).join(header))).then(|| {
            format!(
                "\nnote: {} is in {}, but this driver cannot search a folder with a space in its path; give -I a relative path or a symbolic link that has none",
                header.display(),
                quoted(&dir)
            )
        })
    })
}

/// Whether the same build would surely fail again. A compiler that runs out of memory or disk may give the same
/// status as for an error in the source, so the log must show such an error.
pub fn is_lasting(error: &Error) -> bool {
    // Some logs report a missing function, or an unknown option, without the word "error".
    const FAULTS: &[&str] = &["error", "unresolved", "couldn't create clang invocation"];
    let log = String::from_utf8_lossy(&error.log).to_lowercase();
    match error.status {
        CL_INVALID_BUILD_OPTIONS | CL_INVALID_COMPILER_OPTIONS | CL_INVALID_LINKER_OPTIONS => true,
        CL_BUILD_PROGRAM_FAILURE | CL_COMPILE_PROGRAM_FAILURE | CL_LINK_PROGRAM_FAILURE => {
            FAULTS.iter().any(|sign| log.contains(sign)) && !shows_shortage(&log)
        }
        _ => false,
    }
}

/// Whether a log or a message says that the machine ran out of a resource, such as memory or disk.
pub fn shows_shortage(text: &str) -> bool {
    const SHORTAGES: &[&str] = &[
        "out of memory",
        "cannot allocate",
        "bad_alloc",
        "no space left",
        "too many open",
        "quota exceeded",
        "temporarily unavailable",
        "input/output error",
    ];
    let text = text.to_lowercase();
    SHORTAGES.iter().any(|sign| text.contains(sign))
}
