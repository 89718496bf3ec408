//! A recipe, as recordings and workers' messages have it.

use std::sync::Arc;

use super::envelope::{Reader, Writer};
use crate::base::Result;
use crate::model::{Recipe, SentFlags};

const BUILD: u64 = 0;
const COMPILE: u64 = 1;
const LINK: u64 = 2;

impl Writer {
    pub fn recipe(&mut self, recipe: &Recipe) -> &mut Self {
        match recipe {
            Recipe::Build { source, .. } => self.number(BUILD).source(source),
            Recipe::Compile { source, headers, .. } => {
                self.number(COMPILE).source(source).list(headers, |out, header| _ = out.source(header))
            }
            Recipe::Link { parts, .. } => self.number(LINK).list(parts, |out, part| _ = out.recipe(part)),
        }
        .optional_bytes(recipe.flags().text())
    }
}

impl Reader<'_> {
    pub fn recipe(&mut self) -> Result<Recipe> {
        self.recipe_within(Recipe::MAX_DEPTH)
    }

    /// A build's fields, which are all that the first recordings had.
    pub fn build_recipe(&mut self) -> Result<Recipe> {
        Ok(Recipe::Build { source: self.source()?.into(), flags: self.sent_flags()? })
    }

    fn recipe_within(&mut self, depth: usize) -> Result<Recipe> {
        match self.number()? {
            _ if depth == 0 => Err(self.damaged("its links are nested too deeply")),
            BUILD => self.build_recipe(),
            COMPILE => Ok(Recipe::Compile {
                source: self.source()?.into(),
                headers: self.list(|input| input.source().map(Arc::new))?,
                flags: self.sent_flags()?,
            }),
            LINK => match self.list(|input| input.recipe_within(depth - 1).map(Arc::new))? {
                parts if parts.is_empty() => Err(self.damaged("it links nothing")),
                parts => Ok(Recipe::Link { parts, flags: self.sent_flags()? }),
            },
            _ => Err(self.damaged("its recipe is of no known kind")),
        }
    }

    fn sent_flags(&mut self) -> Result<SentFlags> {
        Ok(SentFlags::verbatim(self.optional_bytes()?.as_deref()))
    }
}
