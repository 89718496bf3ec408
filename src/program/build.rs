//! Building, compiling and linking, and the errors that they give.

use std::sync::Arc;

use cl_sys::*;

use super::{LastBuild, PROGRAMS, Program, Rebuild, State};
use crate::context::{self, ContextCore};
use crate::diagnostics;
use crate::driver::{Device, NativeProgram};
use crate::error::{Error, Result, quoted};
use crate::flags::Flags;
use crate::identity::{Target, devices_of};
use crate::source::{Kind, Source};
use crate::status::{self, *};

/// No flags are sent as NULL, for which PoCL keeps the names of kernel arguments.
pub(crate) fn or_null(flags: &[u8]) -> Option<&[u8]> {
    (!flags.is_empty()).then_some(flags)
}

/// Refuses flags that would crash the targets' driver.
pub fn check_flags(flags: &[u8], targets: &[Target]) -> Result<()> {
    let identity = &targets[0].identity;
    let Some(word) = identity.family().fatal_word(flags) else { return Ok(()) };
    let message = format!(
        "{} would take {} in the flags for a file name, and crash; write a value with spaces as -D \"NAME=a b\"",
        identity.platform,
        quoted(&word),
    );
    Err(Error::new(OCLSHIM_ERROR_INVALID_FLAGS, message))
}

/// The error for a failed build. `logs` has each target's raw log, and whether it failed there.
pub fn failure(
    verb: &str,
    code: Status,
    source: Option<&Source>,
    flags: &[u8],
    logs: &[(String, bool, Vec<u8>)],
) -> Error {
    let subject = source.map_or_else(|| "the program".into(), Source::label);
    let with_flags = if flags.is_empty() { String::new() } else { format!(" with {}", quoted(flags)) };
    let mut error = Error::driver(code, format_args!("{verb} {subject}{with_flags}"));
    let mut sections = Vec::new();
    for (heading, failed, log) in logs {
        let log = diagnostics::relocate(log, source);
        if !log.trim_ascii().is_empty() {
            let outcome = if *failed { "failed" } else { "succeeded" };
            sections.extend([format!("\n{heading} {outcome}:\n").as_bytes(), log.trim_ascii()].concat());
            error.log = log;
        }
    }
    if !sections.is_empty() {
        let name = status::meaning(code).0.to_string_lossy();
        error.message =
            format!("{verb} {subject}{with_flags} failed with {name}{}", String::from_utf8_lossy(&sections));
        if logs.len() > 1 {
            error.log = sections[1..].to_vec();
        }
    }
    error
}

impl ContextCore {
    /// Turns the driver's `code` into an error that has each device's log.
    pub(crate) fn check_build(
        &self,
        verb: &str,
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
            // A refused request leaves the log of an earlier one behind.
            let native = native.filter(|_| code != CL_INVALID_OPERATION)?;
            let index = self.targets.iter().position(|own| own.device == target.device)?;
            let failed = native.build_state(target.device) != Ok(CL_BUILD_SUCCESS);
            let log = native.build_text(target.device, CL_PROGRAM_BUILD_LOG).ok()?;
            Some((format!("device {index} ({})", target.identity.device), failed, log))
        };
        let mut error =
            failure(verb, code, source, flags, &targets.iter().filter_map(log_of).collect::<Vec<_>>());
        if code == CL_INVALID_OPERATION {
            error.message += match (verb, source.map_or(Kind::Binary, Source::kind)) {
                ("linking", _) => " Only compiled objects and libraries can be linked.",
                ("compiling", Kind::Binary) => " A binary or a linked program cannot be compiled.",
                _ => " Release the program's kernels before building it again.",
            };
        }
        Err(error)
    }

    /// Creates the driver's program and builds it.
    pub(crate) fn build_native(
        &self,
        source: &Source,
        targets: &[Target],
        flags: Option<&[u8]>,
    ) -> Result<NativeProgram> {
        let native = self.native_program(source, targets)?;
        let code = native.build(&devices_of(targets), flags)?;
        self.check_build("building", code, Some(&native), Some(source), flags.unwrap_or_default(), targets)?;
        Ok(native)
    }
}

impl Program {
    pub fn build(self: &Arc<Self>, devices: &[Device], flags: &[u8]) -> Result<()> {
        self.run("building", devices, flags, |native, devices, flags| native.build(devices, flags))
    }

    /// Each header is text, and is included by its name.
    pub fn compile(
        self: &Arc<Self>,
        devices: &[Device],
        flags: &[u8],
        headers: &[Arc<Source>],
    ) -> Result<()> {
        let mut natives = Vec::new();
        for (index, header) in headers.iter().enumerate() {
            if header.kind() != Kind::Text || header.name().is_empty() {
                return Err(Error::argument(format!("header {index} must be a text source with a name")));
            }
            natives.push((header.name(), self.core.native.program_from_text(header.bytes())?));
        }
        self.run("compiling", devices, flags, |native, devices, flags| {
            native.compile(devices, flags, &natives)
        })
    }

    fn run(
        self: &Arc<Self>,
        verb: &str,
        devices: &[Device],
        flags: &[u8],
        step: impl FnOnce(&NativeProgram, &[Device], Option<&[u8]>) -> Result<Status>,
    ) -> Result<()> {
        if let Rebuild::Refused(why) = self.rebuild {
            let message = format!(
                "the program cannot be built again, because it {why}; ask for OCLSHIM_PROGRAM_UNSHARED"
            );
            return Err(Error::new(OCLSHIM_ERROR_NOT_REBUILDABLE, message));
        }
        let targets = context::choose(&self.targets, devices)?;
        let flags =
            self.source.as_ref().map_or(Kind::Text, |source| source.kind()).complete(Flags::parse(flags)?)?;
        check_flags(flags.tidy(), &targets)?;

        let mut replaced = self.replaced.write();
        let mut state = State::clone(&self.state());
        if state.stored_logs.is_some() {
            // A binary ignores new flags and edited headers: only its source can be built again.
            let no_source =
                || Error::new(OCLSHIM_ERROR_NOT_REBUILDABLE, "the program was stored without its source");
            let source = self.source.as_deref().ok_or_else(no_source)?;
            if verb == "building" && self.is_current(source, &flags) {
                return Ok(());
            }
            replaced.push(state.native);
            state = State::unbuilt(self.core.native_program(source, &self.targets)?);
            PROGRAMS.insert(state.native.raw() as usize, self);
        }
        let family = targets[0].identity.family();
        let has_failed = |target: &Target| state.native.build_state(target.device) == Ok(CL_BUILD_ERROR);
        let is_spoiled = family.failures_are_final() && targets.iter().any(has_failed);
        // Devices that an earlier build with these flags was for stay built.
        let earlier = state.last_build().filter(|build| build.flags.canonical() == flags.canonical());
        let earlier = earlier.filter(|_| !family.builds_discard_other_devices());
        let devices =
            [devices_of(&targets), earlier.map(|build| build.devices.clone()).unwrap_or_default()].concat();

        let code = step(&state.native, &devices_of(&targets), or_null(flags.tidy()))?;
        let mut result = self.core.check_build(
            verb,
            code,
            Some(&state.native),
            self.source.as_deref(),
            flags.tidy(),
            &targets,
        );
        if let (Err(error), true) = (&mut result, is_spoiled) {
            error.message += "\nThis driver may repeat a program's first failure: create the program again.";
        }
        if code != CL_INVALID_OPERATION {
            let built = context::choose(&self.targets, &devices)?;
            state.last_build = Some(LastBuild::new(&state.native, flags, &built));
        }
        *self.state.lock() = Arc::new(state);
        result
    }

    /// Whether building again would give what this loaded program has.
    fn is_current(&self, source: &Source, flags: &Flags) -> bool {
        let self_contained = source.kind() != Kind::Text
            || crate::cache::scan::scan(source.bytes()).is_ok_and(|s| s.includes.is_empty());
        self_contained && self.flags().is_ok_and(|own| own.canonical() == flags.canonical())
    }

    pub fn link(
        core: &Arc<ContextCore>,
        devices: &[Device],
        flags: &[u8],
        inputs: &[Arc<Program>],
    ) -> Result<Arc<Program>> {
        let (targets, flags) = (context::choose(&core.targets, devices)?, Flags::parse(flags)?);
        check_flags(flags.tidy(), &targets)?;
        let mut natives = Vec::new();
        for (index, input) in inputs.iter().enumerate() {
            if input.core.native.raw() != core.native.raw() {
                return Err(Error::new(
                    CL_INVALID_CONTEXT,
                    format!("program {index} belongs to another context"),
                ));
            }
            let not_compiled =
                |_| Error::new(CL_INVALID_OPERATION, format!("program {index} has not been compiled"));
            input.built_targets().map_err(not_compiled)?;
            // rusticl and Oclgrind crash on it.
            if let Some(first) = inputs[..index].iter().position(|earlier| Arc::ptr_eq(earlier, input)) {
                return Err(Error::argument(format!("programs {first} and {index} are the same one")));
            }
            natives.push(input.state().native.clone());
        }
        let natives: Vec<&NativeProgram> = natives.iter().map(Arc::as_ref).collect();
        let (code, native) = core.native.link(&devices_of(&targets), or_null(flags.tidy()), &natives)?;
        core.check_build("linking", code, native.as_ref(), None, flags.tidy(), &targets)?;
        let native = native.ok_or_else(|| Error::driver(CL_LINK_PROGRAM_FAILURE, "linking"))?;
        let state = State::built(native, flags, &targets);
        Ok(Program::register(core, targets, None, Rebuild::Allowed, state))
    }
}
