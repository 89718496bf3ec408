//! A program's binaries, for an application that asks for them.

use std::borrow::Cow;
use std::sync::Arc;

use cl_sys::CL_INVALID_PROGRAM;

use super::object::{Program, not_built};
use super::state::State;
use crate::base::{Error, Result};
use crate::cache::Provenance;
use crate::compile::{export_in_application, has_variables, put_back, ready_to_load};
use crate::model::{Kind, Origin, Reason, Recipe, SentFlags};
use crate::opencl::{Device, NativeProgram, Target, devices_of};

impl Program {
    /// Of each device that it was built for.
    pub(super) fn binaries<'a>(&self, state: &'a State) -> Result<Vec<(Target, Cow<'a, [u8]>)>> {
        if !state.entries.is_empty() && state.last_build().is_some() {
            return Ok(self
                .targets
                .iter()
                .cloned()
                .zip(state.entries.iter().map(|entry| entry.binary().into()))
                .collect());
        }
        let (built, native) = (self.built_targets()?, self.native()?);
        let is_from_binary = state.loaded.is_some()
            || self.source.as_ref().is_some_and(|source| source.kind() == Kind::Binary);
        let binaries = match is_from_binary {
            true => native.binaries(&devices_of(&built)),
            false => export_in_application(
                self.spare_copy(state, &native, &built).as_ref().unwrap_or(&native),
                &built,
            ),
        };
        // PoCL does not give back even the binary that it was given, until that is built.
        let explain = |error: Error| if error.status == CL_INVALID_PROGRAM { not_built() } else { error };
        Ok(built.into_iter().zip(binaries.map_err(explain)?.into_iter().map(Cow::Owned)).collect())
    }

    /// A second build to export, where an export would spoil the program's variables.
    fn spare_copy(&self, state: &State, native: &NativeProgram, built: &[Target]) -> Option<NativeProgram> {
        (built[0].profile.export_spoils_variables && has_variables(native, built)).then_some(())?;
        let of_native_build = || {
            let recipe = Recipe::Build {
                source: self.source.clone()?,
                flags: SentFlags::canonical(self.flags().ok()?),
            };
            Some(Arc::new(Provenance::of_step(recipe, &built[0])))
        };
        let provenance = state.last_build().map_or_else(of_native_build, |_| state.provenance.clone())?;
        provenance.build_again(self.compiler.clone(), built.into())
    }

    /// Lends the binary, since copying it would slow a warm start. Empty for a device that was left out of the
    /// build.
    pub fn with_binary(&self, device: Option<Device>, take: impl FnOnce(&[u8]) -> Result<()>) -> Result<()> {
        let device = self.device_or_first(device)?;
        let _no_build = self.replaced.write();
        let state = self.state();
        // The caller will load it, without our loader.
        for (target, entry) in
            self.targets.iter().zip(&state.entries).filter(|(target, _)| target.device == device)
        {
            put_back(target, entry.binary(), entry.facts.carried_files());
        }
        match self.binaries(&state)?.into_iter().find(|(target, _)| target.device == device) {
            Some((target, binary)) => take(&ready_to_load(&target, &binary, !state.entries.is_empty())),
            None => take(&[]),
        }
    }

    /// Whether a caller that needs a `cl_program` of its own should load this one's binary on all its devices,
    /// rather than build the source again.
    pub fn binary_can_stand_in(&self) -> Result<bool> {
        let _no_build = self.replaced.write();
        let (state, first) = (self.state(), &self.targets[0]);
        if self.source.as_ref().is_none_or(|source| source.kind() != Kind::Text) {
            return Ok(true);
        }
        let is_built_here = matches!(state.outcome.origin, Origin::Built | Origin::Caller);
        if matches!(state.outcome.reason(), Some(Reason::LostInBinary | Reason::ExportFailed))
            || (is_built_here && state.entries.is_empty() && first.profile.export_compiles)
        {
            return Ok(false);
        }
        let are_alike = self.targets.iter().all(|target| target.identity.device == first.identity.device);
        Ok(are_alike || self.binaries(&state)?.windows(2).all(|pair| pair[0].1 == pair[1].1))
    }
}
