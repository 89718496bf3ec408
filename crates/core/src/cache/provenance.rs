//! What a program was made from, for a caller that must know it long after the request.

use std::sync::Arc;

use super::{Policy, Request, build};
use crate::compile::Compiler;
use crate::inputs::Inputs;
use crate::model::{Bypass, Reason, Recipe};
use crate::opencl::{NativeProgram, Target};

/// Unlike its request, it keeps no context alive.
pub struct Provenance {
    pub recipe: Arc<Recipe>,
    pub sent: Arc<Recipe>,
    /// The first of its devices.
    pub target: Target,
    inputs: Arc<Inputs>,
}

impl Provenance {
    pub fn of(request: &Request) -> Provenance {
        let (recipe, sent) = (request.recipe.clone(), request.sent.clone());
        Provenance { recipe, sent, target: request.targets[0].clone(), inputs: request.inputs.clone() }
    }

    /// For a program that the driver has just made from `recipe`, without the cache.
    pub(crate) fn of_step(recipe: Recipe, target: &Target) -> Provenance {
        let (inputs, recipe) = (Inputs::resolve(&recipe, target.profile).into(), Arc::new(recipe));
        Provenance { sent: recipe.clone(), recipe, target: target.clone(), inputs }
    }

    /// Whether following the recipe now would give the same program.
    pub fn inputs_are_unchanged(&self) -> bool {
        self.inputs.are_unchanged(&self.recipe)
    }

    /// A second program from the source, if that would be the same.
    pub fn build_again(&self, compiler: Arc<Compiler>, targets: Vec<Target>) -> Option<NativeProgram> {
        let policy = Policy {
            bypass: Some(Bypass::new(Reason::LostInBinary, "what the caller asks for")),
            ..Policy::default()
        };
        self.inputs_are_unchanged()
            .then(|| build(&Request::new(compiler, targets, self.recipe.clone(), policy)).ok())?
    }
}
