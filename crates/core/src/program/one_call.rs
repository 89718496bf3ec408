//! Source and flags in, built program out, through the context and the cache.

use std::sync::Arc;
use std::time::Duration;

use super::memo::AsAsked;
use super::{Context, Loaded, Program, Rebuild, State};
use crate::base::{Error, Result, check_limit};
use crate::cache;
use crate::cache::{KeyLocks, Moved, Obtained, Policy, Request, Wanted, report};
use crate::compile::{check_flags, is_lasting};
use crate::format::Writer;
use crate::inputs::Snapshot;
use crate::model::{Bypass, Flags, Key, Kind, Origin, Reason, Recipe, SentFlags, Source, opencv};
use crate::opencl::{Device, Target, choose_targets};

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
        if self.opencv_flags { opencv::extend_flags(flags, kind, &targets[0].identity) } else { Ok(flags) }
    }

    /// `recipe` as the library sends it: with full flags, in their canonical form, that will not crash the driver.
    fn complete(&self, recipe: &Recipe, targets: &[Target]) -> Result<Recipe> {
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
                // A library was completed when it was got.
                let complete = |part: &Arc<Recipe>| {
                    part.source().map_or(Ok(part.clone()), |_| self.complete(part, targets).map(Arc::new))
                };
                let parts = parts.iter().map(complete);
                Recipe::Link { parts: parts.collect::<Result<_>>()?, flags }
            }
        })
    }
}

/// A request that was made of a context, which may share its answer with other callers.
pub(crate) struct Call<'a> {
    context: &'a Context,
    options: &'a Options,
    pub request: Request,
    /// What the context files the answer under, if it may keep one.
    memo_key: Option<Key>,
    snapshot: Option<Snapshot>,
}

impl<'a> Call<'a> {
    pub fn new(
        context: &'a Context,
        recipe: &Recipe,
        options: &'a Options,
        moved: Option<Moved>,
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
            own_cache: context.own_cache(),
            ..Policy::default()
        };
        let request = Request::with_headers(context.compiler.clone(), targets, recipe.into(), policy, moved);
        let is_kept =
            !options.unshared && !options.bypass_cache && (options.remember || request.keyed().is_ok());
        let snapshot = is_kept.then(|| request.inputs.snapshot()).flatten();
        let memo_key = snapshot.as_ref().map(|snapshot| memo_key(&request, snapshot));
        Ok(Call { context, options, request, memo_key, snapshot })
    }

    /// The answer, if the context has it already.
    pub fn remembered(&self) -> Option<Result<Arc<Program>>> {
        let answer = self
            .context
            .memo
            .find(&self.memo_key?)
            .filter(|answer| answer.is_ok() || self.options.remember)?;
        report::report(&self.request, &Origin::Memory.into(), answer.is_ok(), Duration::ZERO);
        Some(answer)
    }

    pub fn answer(&self) -> Result<Arc<Program>> {
        static ASKED: KeyLocks = KeyLocks::new();
        let _alone = self.memo_key.map(|key| ASKED.lock(&key, self.request.deadline()));
        self.remembered().unwrap_or_else(|| self.deliver(cache::get(&self.request, Request::build)))
    }

    /// Wraps what the cache gave, and lets the context keep it if that is safe.
    pub fn deliver(&self, obtained: Result<Obtained>) -> Result<Arc<Program>> {
        let may_be_kept = match &obtained {
            Ok(obtained) if self.request.keyed().is_ok() => {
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

    fn wrap(&self, Obtained { native, outcome, entries }: Obtained) -> Result<Arc<Program>> {
        let Request { compiler, targets, recipe, inputs, .. } = &self.request;
        let load = || Loaded {
            deferred: native.is_none().then(|| (self.request.sent.clone(), entries.clone())),
            ..Loaded::from_entries(self.request.family(), &entries)
        };
        let loaded = (outcome.origin != Origin::Built).then(|| load().into());
        let state = State {
            loaded,
            outcome,
            link: recipe.source().is_none().then(|| recipe.clone()),
            ..State::built(native, recipe.flags().parsed()?.clone(), inputs.injected_flags(), targets)
        };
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
    match request.keyed() {
        Ok(settings) => fields.bytes(request.keys()[0]).bytes(settings.scope()),
        Err(bypass) => {
            fields.bytes(request.inputs.key(recipe, &targets[0].identity, None)).bytes(bypass.reason.name())
        }
    };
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
        source.is_hashed().then(|| context.memo.repeat_at_once(&AsAsked::new(source, flags, options)))?
    }

    pub fn get(
        context: &Context,
        source: &Arc<Source>,
        flags: &[u8],
        options: &Options,
    ) -> Result<Arc<Program>> {
        let asked = AsAsked::new(source, flags, options);
        if let Some(answer) = context.memo.repeat(&asked) {
            return answer;
        }
        let recipe =
            Recipe::Build { source: source.clone(), flags: SentFlags::canonical(Flags::parse(flags)?) };
        let call = Call::new(context, &recipe, options, None)?;
        let answer = call.answer();
        // A repeat is told of only in the counters.
        if let (Some(key), Some(Snapshot { watch: Some(watch), .. })) = (call.memo_key, call.snapshot)
            && !report::is_watched()
            && call.request.policy.own_cache.log.is_none()
        {
            context.memo.allow_repeats(&asked, source, &key, watch);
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
        cache::remove(&keys, own.and_then(|context| context.own_cache().dir).as_deref())
    }
}

/// Empties every context, and the cache's memory tier.
pub fn clear_memory() {
    cache::clear_memory();
    Context::all().iter().for_each(|context| context.memo.clear());
}
