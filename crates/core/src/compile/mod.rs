//! The driver's part: recipe to program, binary to program, and program to binary. It knows no cache.

mod caching_quirks;
mod create;
mod diagnostics;
mod export;
mod failure;
mod pocl_binary;

use std::sync::Arc;

pub(crate) use caching_quirks::DRIVER_CACHE_VARIABLES;
use cl_sys::{CL_INVALID_CONTEXT, CL_LINK_PROGRAM_FAILURE};
pub(crate) use diagnostics::relocate;
pub use export::Entries;
pub(crate) use export::Export;
pub(crate) use failure::is_lasting;
pub use failure::{check_flags, missing_header};
pub use pocl_binary::mended;

use crate::base::{Error, Result};
use crate::model::{Kind, Recipe, Source, Step};
use crate::opencl::{NativeContext, NativeProgram, Platform, Target, devices_of};

/// A `cl_context` and its devices: all that a build needs. It holds no program.
pub struct Compiler {
    pub native: NativeContext,
    /// Never empty.
    pub targets: Vec<Target>,
    pub platform: Platform,
}

impl Compiler {
    pub fn new(native: NativeContext) -> Result<Arc<Compiler>> {
        let targets = Target::all(&native.devices()?)?;
        let first =
            targets.first().ok_or_else(|| Error::new(CL_INVALID_CONTEXT, "the context has no device"))?;
        Ok(Arc::new(Compiler { platform: first.device.platform()?, native, targets }))
    }

    /// Builds, compiles or links. `parts` are the programs of a link's parts.
    pub(crate) fn make(
        &self,
        recipe: &Recipe,
        parts: &[&NativeProgram],
        targets: &[Target],
    ) -> Result<NativeProgram> {
        let (devices, flags) = (devices_of(targets), recipe.flags().text());
        self.platform.past_the_layer(|| {
            let Some(source) = recipe.source() else { return self.link(parts, flags, targets) };
            let native = self.native_program(source, targets)?;
            let (step, code) = match recipe {
                Recipe::Compile { headers, .. } => {
                    (Step::Compile, native.compile(&devices, flags, &self.native_headers(headers)?)?)
                }
                _ => (Step::Build, native.build(&devices, flags)?),
            };
            self.check_build(step, code, Some(&native), Some(source), flags.unwrap_or_default(), targets)?;
            Ok(native)
        })
    }

    pub(crate) fn native_headers<'a>(
        &self,
        headers: &'a [Arc<Source>],
    ) -> Result<Vec<(&'a [u8], NativeProgram)>> {
        let native = |(index, header): (usize, &'a Arc<Source>)| {
            if header.kind() != Kind::Text || header.name().is_empty() {
                return Err(Error::argument(format!("header {index} must be a text source with a name")));
            }
            Ok((header.name(), self.native.program_from_text(header.bytes())?))
        };
        headers.iter().enumerate().map(native).collect()
    }

    pub(crate) fn link(
        &self,
        parts: &[&NativeProgram],
        flags: Option<&[u8]>,
        targets: &[Target],
    ) -> Result<NativeProgram> {
        let (code, native) = self.native.link(&devices_of(targets), flags, parts)?;
        self.check_build(Step::Link, code, native.as_ref(), None, flags.unwrap_or_default(), targets)?;
        native.ok_or_else(|| Error::driver(CL_LINK_PROGRAM_FAILURE, Step::Link))
    }

    /// Loads stored binaries, one for each target, that were all built with the same flags.
    pub(crate) fn load(&self, stored: &Stored, targets: &[Target]) -> Result<NativeProgram> {
        self.platform.past_the_layer(|| {
            let binaries: Vec<_> = targets.iter().zip(stored.binaries.iter().copied()).collect();
            let native = self.native_from_binaries(&binaries, &mut vec![0; binaries.len()])?;
            // Objects and libraries are ready to link as they are.
            if stored.is_executable {
                let code = native.build(&devices_of(targets), stored.flags.as_deref())?;
                self.check_build(
                    Step::Load,
                    code,
                    Some(&native),
                    stored.source,
                    stored.flags.as_deref().unwrap_or_default(),
                    targets,
                )?;
            }
            Ok(native)
        })
    }

    /// Loads what was exported from a program of this recipe.
    pub(crate) fn load_entries(
        &self,
        recipe: &Recipe,
        entries: &Entries,
        targets: &[Target],
    ) -> Result<NativeProgram> {
        let stored = Stored {
            binaries: entries.iter().map(|entry| entry.binary()).collect(),
            flags: recipe.flags_for_binary(),
            is_executable: recipe.is_executable(),
            source: recipe.source().map(Arc::as_ref),
        };
        self.load(&stored, targets)
    }
}

/// Binaries that have been verified, and what it takes to load them.
pub(crate) struct Stored<'a> {
    pub binaries: Vec<&'a [u8]>,
    pub flags: Option<Vec<u8>>,
    pub is_executable: bool,
    /// For messages.
    pub source: Option<&'a Source>,
}
