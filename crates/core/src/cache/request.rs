//! A recipe with its devices, its inputs and its plan.

use std::sync::Arc;
use std::time::Instant;

use super::plan::Plan;
use super::policy::{Policy, Wanted};
use super::relocated::RelocatedHeaders;
use crate::base::{Error, Result};
use crate::compile::Compiler;
use crate::driver::Profile;
use crate::inputs::Inputs;
use crate::model::Recipe;
use crate::opencl::Target;
use crate::os::files::TemporaryDir;
use crate::settings::{Mode, Settings};

pub struct Request {
    pub compiler: Arc<Compiler>,
    /// Never empty.
    pub targets: Vec<Target>,
    /// What was asked for, which the keys and the log name.
    pub recipe: Arc<Recipe>,
    /// What the driver gets. It may differ in its flags, and gives the same code.
    pub sent: Arc<Recipe>,
    pub(crate) inputs: Arc<Inputs>,
    pub(crate) plan: Plan,
    pub(super) relocated: Option<RelocatedHeaders>,
    pub(super) started: Instant,
    /// Kept only to plan the requests that follow from this one.
    policy: Policy,
}

impl Request {
    pub fn new(
        compiler: Arc<Compiler>,
        targets: Vec<Target>,
        recipe: Arc<Recipe>,
        policy: Policy,
    ) -> Request {
        Request::with_headers(compiler, targets, recipe, policy, None)
    }

    pub(crate) fn with_headers(
        compiler: Arc<Compiler>,
        targets: Vec<Target>,
        recipe: Arc<Recipe>,
        policy: Policy,
        relocated: Option<RelocatedHeaders>,
    ) -> Request {
        let (started, settings) = (Instant::now(), Settings::of_context(&policy.context));
        let resolved = relocated.as_ref().map_or(&recipe, |relocated| &relocated.recipe);
        let inputs = Inputs::resolve(resolved, targets[0].profile);
        let is_off = settings.mode == Mode::Off;
        let keys = || {
            inputs.uncacheable_reason().cloned().map_or(Ok(()), Err)?;
            let working_dir = relocated.as_ref().map(|relocated| &*relocated.original.working_dir);
            Ok(targets.iter().map(|target| inputs.key(&recipe, &target.identity, working_dir)).collect())
        };
        let plan = Plan::new(settings, &policy, &recipe, targets[0].profile, started, keys);
        let sent =
            inputs.past_own_cache(resolved).filter(|_| !is_off).map_or_else(|| resolved.clone(), Arc::new);
        Request { compiler, targets, recipe, sent, inputs: inputs.into(), plan, relocated, started, policy }
    }

    pub fn profile(&self) -> &'static Profile {
        self.targets[0].profile
    }

    /// The recipe that the inputs were resolved from.
    pub(super) fn resolved(&self) -> &Recipe {
        self.relocated.as_ref().map_or(&self.recipe, |relocated| &relocated.recipe)
    }

    pub fn inputs_are_unchanged(&self) -> bool {
        self.inputs.are_unchanged(self.resolved())
    }

    /// A request for each part of a link. A part is loaded only where the link loses nothing by that.
    pub(super) fn parts(&self) -> impl Iterator<Item = Request> {
        let wanted = if self.profile().objects_lose_argument_info { Wanted::Build } else { Wanted::Program };
        self.recipe.parts().iter().zip(self.resolved().parts()).map(move |(part, resolved)| {
            let policy = Policy { wanted, is_rebuild: false, ..self.policy.clone() };
            let relocated =
                self.relocated.clone().map(|all| RelocatedHeaders { recipe: resolved.clone(), ..all });
            Request::with_headers(
                self.compiler.clone(),
                self.targets.clone(),
                part.clone(),
                policy,
                relocated,
            )
        })
    }

    pub(crate) fn check_no_header_is_hidden(&self) -> Result<()> {
        self.relocated.as_ref().map_or(Ok(()), |relocated| relocated.check_none_is_hidden(&self.inputs))
    }

    /// The same request again, by a caller that now needs the program itself. If a header has changed
    /// meanwhile, it uses copies of those that were read, and also gives their folder.
    pub(crate) fn with_the_same_headers(&self) -> Result<(Request, Option<TemporaryDir>)> {
        let policy = Policy { wanted: Wanted::Program, ..self.policy.clone() };
        let (compiler, targets) = (self.compiler.clone(), self.targets.clone());
        if self.inputs_are_unchanged() {
            return Ok((Request::new(compiler, targets, self.recipe.clone(), policy), None));
        }
        let recorded = self.inputs.record(&self.recipe).map_err(Error::unsupported)?;
        let (recipe, relocated, copies) = RelocatedHeaders::in_temporary_dir(recorded.into())?;
        let request = Request::with_headers(compiler, targets, recipe.into(), policy, Some(relocated));
        request
            .check_no_header_is_hidden()
            .map_err(|error| error.about("the driver refused the program's binary"))?;
        Ok((request, Some(copies)))
    }
}
