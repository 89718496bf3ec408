//! The options of a request that is made of a context.

use std::sync::Arc;

use crate::base::Result;
use crate::compile::check_flags;
use crate::model::{Flags, Kind, Recipe, SentFlags, opencv};
use crate::opencl::{Device, Target};

#[derive(Clone, Default, PartialEq)]
pub struct Options {
    /// Empty for all of the context's.
    pub devices: Vec<Device>,
    pub bypass_cache: bool,
    pub unshared: bool,
    pub opencv_flags: bool,
    /// The context also keeps a failure, and a program that the cache cannot.
    pub remember: bool,
    /// A hit is loaded only once its `cl_program` is needed.
    pub load_later: bool,
}

impl Options {
    /// The caller's flags, and those that the source and these options add.
    pub(super) fn full_flags(&self, given: Flags, kind: Kind, targets: &[Target]) -> Result<Flags> {
        let flags = kind.complete(given)?;
        if self.opencv_flags {
            opencv::extend_flags(flags, kind, opencv::vendor_macro(&targets[0].identity))
        } else {
            Ok(flags)
        }
    }

    /// `recipe` as the library sends it: with full flags, in their canonical form, that will not crash the driver.
    pub(super) fn complete(&self, recipe: &Recipe, targets: &[Target]) -> Result<Recipe> {
        let mut flags = recipe.flags().parsed()?.clone();
        if let Some(source) = recipe.source() {
            flags = self.full_flags(flags, source.kind(), targets)?;
        }
        check_flags(flags.canonical(), targets)?;
        let flags = SentFlags::canonical(flags);
        Ok(match recipe {
            Recipe::Build { source, .. } => Recipe::Build { source: source.clone(), flags },
            Recipe::Compile { source, headers, .. } => {
                Recipe::Compile { source: source.clone(), headers: headers.clone(), flags }
            }
            Recipe::Link { parts, .. } => {
                // A library's recipe was completed when the library was built.
                let complete = |part: &Arc<Recipe>| {
                    part.source().map_or(Ok(part.clone()), |_| self.complete(part, targets).map(Arc::new))
                };
                let parts = parts.iter().map(complete);
                Recipe::Link { parts: parts.collect::<Result<_>>()?, flags }
            }
        })
    }
}
