//! Building, compiling and linking, step by step.

use std::sync::Arc;

use cl_sys::*;

use super::object::{PROGRAMS, Program, Rebuild};
use super::state::{LastBuild, State};
use crate::base::status::OCLSHIM_ERROR_NOT_REBUILDABLE;
use crate::base::{Error, Result, Status};
use crate::cache::Provenance;
use crate::compile::{Compiler, check_flags};
use crate::inputs;
use crate::inputs::Inputs;
use crate::model::{Flags, Kind, Recipe, SentFlags, Source, Step, or_null};
use crate::opencl::{Device, NativeProgram, Target, choose_targets, devices_of};

impl Program {
    pub fn build(self: &Arc<Self>, devices: &[Device], flags: &[u8]) -> Result<()> {
        self.run(Step::Build, devices, flags, &[], |native, devices, flags| native.build(devices, flags))
    }

    /// Each header is text, and is included by its name.
    pub fn compile(
        self: &Arc<Self>,
        devices: &[Device],
        flags: &[u8],
        headers: &[Arc<Source>],
    ) -> Result<()> {
        let natives = self.compiler.native_headers(headers)?;
        self.run(Step::Compile, devices, flags, headers, |native, devices, flags| {
            native.compile(devices, flags, &natives)
        })
    }

    fn run(
        self: &Arc<Self>,
        step: Step,
        devices: &[Device],
        flags: &[u8],
        headers: &[Arc<Source>],
        call: impl FnOnce(&NativeProgram, &[Device], Option<&[u8]>) -> Result<Status>,
    ) -> Result<()> {
        if let Rebuild::Refused(why) = self.rebuild {
            let message = format!(
                "the program cannot be built again, because it {why}; ask for OCLSHIM_PROGRAM_UNSHARED"
            );
            return Err(Error::new(OCLSHIM_ERROR_NOT_REBUILDABLE, message));
        }
        let targets = choose_targets(&self.targets, devices)?;
        let flags =
            self.source.as_ref().map_or(Kind::Text, |source| source.kind()).complete(Flags::parse(flags)?)?;
        check_flags(flags.tidy(), &targets)?;

        let mut replaced = self.replaced.write();
        let mut state = State::clone(&self.state());
        if state.loaded.is_some() {
            // A binary ignores new flags and edited headers: only its source can be built again.
            let no_source =
                || Error::new(OCLSHIM_ERROR_NOT_REBUILDABLE, "the program was stored without its source");
            let source = self.source.as_ref().ok_or_else(no_source)?;
            if step == Step::Build && self.is_current(source, &flags) {
                return Ok(());
            }
            let fresh = self.compiler.native_program(source, &self.targets)?;
            PROGRAMS.insert(fresh.raw() as usize, self);
            replaced.extend(state.native.take());
            state = State::unbuilt(fresh);
            // At once, so that whatever fails next, dropping the program forgets both addresses.
            *self.state.lock() = Arc::new(state.clone());
        }
        let native = self.native()?;
        let profile = targets[0].profile;
        let has_failed = |target: &Target| native.build_state(target.device) == Ok(CL_BUILD_ERROR);
        let is_spoiled = profile.failures_are_final && targets.iter().any(has_failed);
        // Devices that an earlier build with these flags was for stay built.
        let earlier = state.last_build().filter(|build| build.flags.canonical() == flags.canonical());
        let earlier = earlier.filter(|_| !profile.has_one_build_state);
        let devices =
            [devices_of(&targets), earlier.map(|build| build.devices.clone()).unwrap_or_default()].concat();

        let code = call(&native, &devices_of(&targets), or_null(flags.tidy()))?;
        let mut result = self.compiler.check_build(
            step,
            code,
            Some(&native),
            self.source.as_deref(),
            flags.tidy(),
            &targets,
        );
        if let (Err(error), true) = (&mut result, is_spoiled) {
            error.message += "\nThis driver may repeat a program's first failure: create the program again.";
        }
        if code != CL_INVALID_OPERATION {
            let built = choose_targets(&self.targets, &devices)?;
            let injected = inputs::injected_flags(built[0].profile);
            let (source, sent) = (
                self.source.clone().filter(|_| profile.export_spoils_variables),
                SentFlags::verbatim(or_null(flags.tidy())),
            );
            let recipe = source.map(|source| match step {
                Step::Compile => Recipe::Compile { source, flags: sent, headers: headers.into() },
                _ => Recipe::Build { source, flags: sent },
            });
            (state.entries, state.provenance) =
                (Vec::new(), recipe.map(|recipe| Provenance::of_step(recipe, &built[0]).into()));
            state.last_build = Some(LastBuild::new(Some(&native), flags, injected, &built));
        }
        *self.state.lock() = Arc::new(state);
        result
    }

    /// Whether building again would give what this loaded program has.
    fn is_current(&self, source: &Arc<Source>, flags: &Flags) -> bool {
        let (state, profile) = (self.state(), self.targets[0].profile);
        let recipe = Recipe::Build { source: source.clone(), flags: SentFlags::canonical(flags.clone()) };
        let is_same = |last: &LastBuild| {
            last.flags.canonical() == flags.canonical()
                && last.injected_flags == inputs::injected_flags(profile)
        };
        state.last_build().is_some_and(is_same) && Inputs::resolve(&recipe, profile).are_self_contained()
    }

    pub fn link(
        compiler: &Arc<Compiler>,
        devices: &[Device],
        flags: &[u8],
        inputs: &[Arc<Program>],
    ) -> Result<Arc<Program>> {
        let (targets, flags) = (choose_targets(&compiler.targets, devices)?, Flags::parse(flags)?);
        check_flags(flags.tidy(), &targets)?;
        let mut natives = Vec::new();
        for (index, input) in inputs.iter().enumerate() {
            if input.compiler.native.raw() != compiler.native.raw() {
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
            natives.push(input.native()?);
        }
        let natives: Vec<&NativeProgram> = natives.iter().map(Arc::as_ref).collect();
        let native = compiler.link(&natives, or_null(flags.tidy()), &targets)?;
        let recipe_of = |input: &Arc<Program>| {
            Some(input.state().provenance.clone().filter(|it| it.inputs_are_unchanged())?.recipe.clone())
        };
        let parts = inputs.iter().map(recipe_of).collect::<Option<Vec<_>>>();
        let recipe =
            parts.map(|parts| Recipe::Link { parts, flags: SentFlags::verbatim(or_null(flags.tidy())) });
        let state = State {
            provenance: recipe.map(|recipe| Provenance::of_step(recipe, &targets[0]).into()),
            ..State::built(Some(native), flags, inputs::injected_flags(targets[0].profile), &targets)
        };
        Ok(Program::register(compiler, targets, None, Rebuild::Allowed, state))
    }
}
