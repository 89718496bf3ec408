//! Keeps a driver's own cache from answering with the code of other inputs, which we would then store.

use memchr::memmem;

use super::Inputs;
use super::drivers::Driver;
use crate::format::Writer;
use crate::model::{Identity, Kind, Recipe, hex};

const NO_FOLDER: &str = "-I/nonexistent/oclshim";

impl Inputs {
    /// `recipe` with flags that give the same program, or `None` if its own will do.
    pub(crate) fn past_own_cache(&self, recipe: &Recipe, device: &Identity) -> Option<Recipe> {
        let with = |option: &str, step: &Recipe| {
            [option.as_bytes(), b" ", step.flags().text().unwrap_or_default()].concat()
        };
        match (Driver::of(device), recipe) {
            // Mesa's reads no header, and stands aside only for an `-I`.
            (Driver::Rusticl, _) if !self.are_self_contained() => Some(recipe.with_flags(&|step| {
                let mut words = step.flags().text().unwrap_or_default().split(|byte| *byte == b' ');
                let names_folder = step.flags().has("-I") && words.any(|word| word.starts_with(b"-I"));
                (step.source().is_some() && !names_folder).then(|| with(NO_FOLDER, step))
            })),
            // Intel's serves only builds. It reads headers only for this very word, and none of IGC's settings.
            (Driver::IntelGpu, Recipe::Build { source, .. }) if source.kind() == Kind::Text => {
                let headers =
                    self.tree.digest.filter(|_| memmem::find(source.bytes(), b"#include").is_none());
                let of_igc: Vec<_> =
                    self.settings.0.iter().filter(|(name, _)| name.contains("IGC")).collect();
                (headers.is_some() || !of_igc.is_empty()).then(|| {
                    let mut unseen = Writer::default();
                    unseen.list(&of_igc, |out, (name, value)| _ = out.bytes(name).bytes(value));
                    let option =
                        format!("{NO_FOLDER}/{}", hex(&unseen.bytes(headers.unwrap_or_default()).hash()));
                    recipe.with_flags(&|step| Some(with(&option, step)))
                })
            }
            _ => None,
        }
    }
}
