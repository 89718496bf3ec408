//! Source and flags in, built program out, through the context and the cache.

use std::sync::Arc;
use std::time::Duration;

use super::memo::RawRequest;
use super::object::Rebuild;
use super::state::State;
use super::{Context, Options, Program};
use crate::base::{Error, KeyLocks, Result, check_limit};
use crate::cache::{self, Obtained, Policy, RelocatedHeaders, Request, Wanted, report};
use crate::compile::is_lasting;
use crate::format::Writer;
use crate::inputs::Snapshot;
use crate::model::{Bypass, Flags, Key, Origin, Reason, Recipe, SentFlags, Source};
use crate::opencl::choose_targets;
use crate::settings::Settings;
use crate::storage::memory;

/// A request that was made of a context, which may share its answer with other callers.
pub(crate) struct Call<'a> {
    context: &'a Context,
    options: &'a Options,
    pub request: Arc<Request>,
    /// What the context files the answer under, if it may keep one.
    memo_key: Option<Key>,
    snapshot: Option<Snapshot>,
}

impl<'a> Call<'a> {
    pub fn new(
        context: &'a Context,
        recipe: &Recipe,
        options: &'a Options,
        relocated: Option<RelocatedHeaders>,
    ) -> Result<Call<'a>> {
        let targets = choose_targets(&context.compiler.targets, &options.devices)?;
        let recipe = options.complete(recipe, &targets)?;
        let policy = Policy {
            wanted: if options.load_later && recipe.source().is_some() {
                Wanted::Binaries
            } else {
                Wanted::Program
            },
            bypass: options.bypass_cache.then(|| Bypass::new(Reason::Requested, "")),
            keeps_in_memory: options.unshared,
            context: context.settings(),
            ..Policy::default()
        };
        let request =
            Request::with_headers(context.compiler.clone(), targets, recipe.into(), policy, relocated);
        let is_kept =
            !options.unshared && !options.bypass_cache && (options.remember || !request.plan.keys.is_empty());
        let snapshot = is_kept.then(|| request.inputs.snapshot()).flatten();
        let memo_key = snapshot.as_ref().map(|snapshot| memo_key(&request, snapshot));
        Ok(Call { context, options, request: request.into(), memo_key, snapshot })
    }

    /// The answer, if the context has it already.
    pub fn remembered(&self) -> Option<Result<Arc<Program>>> {
        let answer = self
            .context
            .memo
            .find(&self.memo_key?)
            .filter(|answer| answer.is_ok() || self.options.remember)?;
        report(&self.request, &Origin::Memory.into(), answer.is_ok(), Duration::ZERO);
        Some(answer)
    }

    pub fn answer(&self) -> Result<Arc<Program>> {
        static ASKED: KeyLocks = KeyLocks::new();
        let _alone = self.memo_key.map(|key| ASKED.lock(&key, self.request.plan.turn.deadline));
        self.remembered().unwrap_or_else(|| self.deliver(cache::get(&self.request, cache::build)))
    }

    /// Wraps what the cache gave, and lets the context keep it if that is safe.
    pub fn deliver(&self, obtained: Result<Obtained>) -> Result<Arc<Program>> {
        let may_be_kept = match &obtained {
            Ok(obtained) if !self.request.plan.keys.is_empty() => {
                obtained.outcome.reason() != Some(Reason::InputsChanged)
            }
            Ok(_) => self.inputs_are_unchanged(),
            Err(error) => self.options.remember && is_lasting(error) && self.inputs_are_unchanged(),
        };
        let answer = obtained.and_then(|obtained| self.wrap(obtained));
        match self.memo_key.filter(|_| may_be_kept) {
            Some(key) => self.context.memo.insert(key, answer),
            None => answer,
        }
    }

    fn inputs_are_unchanged(&self) -> bool {
        self.snapshot.as_ref().is_some_and(|before| {
            self.request.inputs_are_unchanged()
                && self.request.inputs.snapshot().is_some_and(|now| now.guess == before.guess)
        })
    }

    fn wrap(&self, obtained: Obtained) -> Result<Arc<Program>> {
        let (Request { compiler, targets, recipe, .. }, state) =
            (&*self.request, State::obtained(&self.request, obtained)?);
        let rebuild = match self.options.unshared {
            true => Rebuild::Allowed,
            false => Rebuild::Refused("may be shared with other callers"),
        };
        Ok(Program::register(compiler, targets.clone(), recipe.source().cloned(), rebuild, state))
    }
}

fn memo_key(request: &Request, snapshot: &Snapshot) -> Key {
    let Request { recipe, targets, .. } = request;
    let mut fields = Writer::default();
    match (request.plan.keys.first(), &request.plan.bypass) {
        (Some(key), _) => fields.bytes(key).number(request.plan.settings.scope()),
        (None, why) => {
            let reason = why.as_ref().map_or("", |why| why.reason.name());
            fields.bytes(request.inputs.key(recipe, &targets[0].identity, None)).bytes(reason)
        }
    };
    // Programs that share a key may still report other flags, and other paths in their logs.
    fields.optional_bytes(recipe.flags().text());
    fields.bytes(snapshot.guess.unwrap_or_default()).bytes(recipe.first_source().name());
    fields.list(targets, |out, target| _ = out.number(target.device.raw() as u64)).hash()
}

impl Program {
    /// The answer to this very request, if the context has a program for it that depends on no
    /// file. It is always quick, and drops nothing.
    #[inline]
    pub fn get_again(
        context: &Context,
        source: &Source,
        flags: &[u8],
        options: &Options,
    ) -> Option<Arc<Program>> {
        source.is_hashed().then(|| context.memo.repeat_at_once(&RawRequest::new(source, flags, options)))?
    }

    pub fn get(
        context: &Context,
        source: &Arc<Source>,
        flags: &[u8],
        options: &Options,
    ) -> Result<Arc<Program>> {
        let asked = RawRequest::new(source, flags, options);
        if let Some(answer) = context.memo.repeat(&asked) {
            return answer;
        }
        let recipe =
            Recipe::Build { source: source.clone(), flags: SentFlags::canonical(Flags::parse(flags)?) };
        let call = Call::new(context, &recipe, options, None)?;
        let answer = call.answer();
        // A repeated request is counted, but not logged.
        if let (Some(key), Some(Snapshot { watch: Some(watch), .. })) = (call.memo_key, call.snapshot)
            && !call.request.plan.settings.is_watched()
        {
            context.memo.allow_repeats(&asked, key, watch);
        }
        answer
    }

    pub fn get_linked(context: &Context, link: &Recipe, options: &Options) -> Result<Arc<Program>> {
        check_limit("the depth of libraries within libraries", link.depth(), Recipe::MAX_DEPTH)?;
        Call::new(context, link, options, None)?.answer()
    }

    /// Its recipe, as a part of another link.
    pub fn as_library(&self) -> Result<Arc<Recipe>> {
        let refusal =
            || Error::argument("a library must come from oclshim_program_get_linked, with -create-library");
        self.state().link.clone().filter(|link| !link.is_executable()).ok_or_else(refusal)
    }

    /// The next request for this program loads it afresh, or with `everywhere` compiles it.
    pub fn forget(self: &Arc<Self>, everywhere: bool) -> Result<()> {
        let own = Context::find(self.compiler.native.raw());
        if let Some(context) = &own {
            context.memo.remove(|program| Arc::ptr_eq(program, self));
        }
        let keys = if everywhere { self.outcome().keys } else { return Ok(()) };
        for context in Context::all() {
            context.memo.remove(|program| program.outcome().keys.iter().any(|key| keys.contains(key)));
        }
        cache::remove(
            &keys,
            &*Settings::of_context(&own.map(|context| context.settings()).unwrap_or_default()).checked()?,
        )
    }
}

/// Empties every context, and the cache's memory tier.
pub fn clear_memory() {
    memory::clear();
    Context::all().iter().for_each(|context| context.memo.clear());
}
