//! What a program was made from, for a caller that must know it long after the request.

use std::sync::Arc;

use super::Request;
use crate::inputs::Inputs;
use crate::model::{Identity, Recipe};

/// Unlike its request, it holds nothing of the driver's, and so keeps no context alive.
pub struct Provenance {
    pub recipe: Arc<Recipe>,
    pub sent: Arc<Recipe>,
    pub identity: Arc<Identity>,
    inputs: Inputs,
}

impl From<Request> for Provenance {
    fn from(request: Request) -> Provenance {
        let identity = request.targets[0].identity.clone();
        Provenance { recipe: request.recipe, sent: request.sent, identity, inputs: request.inputs }
    }
}

impl Provenance {
    /// Whether following the recipe now would give the same program.
    pub fn inputs_are_unchanged(&self) -> bool {
        self.inputs.are_unchanged(&self.recipe, &self.identity)
    }
}
