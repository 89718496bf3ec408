//! From a recipe to a built program.

use std::sync::Arc;

use cl_sys::CL_LINK_PROGRAM_FAILURE;

use super::Compiler;
use crate::base::{Error, Result};
use crate::model::{Kind, Recipe, Source, Step};
use crate::opencl::{NativeProgram, Target, devices_of};

impl Compiler {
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
}
