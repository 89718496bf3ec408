//! Source and flags in, built program out, through the caches.

use std::sync::Arc;
use std::time::Instant;

use super::build::or_null;
use super::shared::Shortcut;
use super::{Program, Rebuild, State, check_flags};
use crate::cache::{self, Cacheable, Job, Obtained, Plan};
use crate::constants::*;
use crate::context::{self, Context, ContextCore};
use crate::driver::Device;
use crate::error::{Error, Result};
use crate::flags::Flags;
use crate::format::entry::Key;
use crate::format::envelope::Writer;
use crate::identity::Target;
use crate::opencv;
use crate::source::{Kind, Source};

#[derive(Clone, Default, PartialEq)]
pub struct Options {
    /// Empty for all of the context's.
    pub devices: Vec<Device>,
    pub bypass_cache: bool,
    pub unshared: bool,
    pub opencv_flags: bool,
}

impl Options {
    pub fn new(bits: u64, devices: Vec<Device>) -> Result<Options> {
        let unknown =
            bits & !(OCLSHIM_PROGRAM_BYPASS_CACHE | OCLSHIM_PROGRAM_UNSHARED | OCLSHIM_PROGRAM_OPENCV_FLAGS);
        if unknown != 0 {
            return Err(Error::unsupported(format!(
                "this release does not know the option bits {unknown:#x}"
            )));
        }
        Ok(Options {
            devices,
            bypass_cache: bits & OCLSHIM_PROGRAM_BYPASS_CACHE != 0,
            unshared: bits & OCLSHIM_PROGRAM_UNSHARED != 0,
            opencv_flags: bits & OCLSHIM_PROGRAM_OPENCV_FLAGS != 0,
        })
    }

    /// The caller's flags, and those that the source and these options add.
    pub(super) fn full_flags(&self, given: Flags, kind: Kind, targets: &[Target]) -> Result<Flags> {
        let flags = kind.complete(given)?;
        if self.opencv_flags { opencv::extend_flags(flags, kind, &targets[0].identity) } else { Ok(flags) }
    }
}

/// A request that has been checked, and planned for the cache.
pub struct Order {
    pub job: Job,
    pub plan: Plan,
    pub flags: Flags,
    unshared: bool,
    /// What the context files this program under, if callers may share it.
    shared_key: Option<Key>,
}

impl Order {
    pub fn new(
        core: &Arc<ContextCore>,
        source: &Arc<Source>,
        flags: &[u8],
        options: &Options,
    ) -> Result<Order> {
        let started = Instant::now();
        let targets = context::choose(&core.targets, &options.devices)?;
        let flags = options.full_flags(Flags::parse(flags)?, source.kind(), &targets)?;
        check_flags(flags.canonical(), &targets)?;
        let sent = or_null(flags.canonical()).map(<[u8]>::to_vec);
        let job = Job {
            remember: options.unshared,
            started,
            ..Job::new(core.clone(), targets, source.clone(), sent)
        };
        let plan = if options.bypass_cache {
            Plan::bypassing(OCLSHIM_BYPASS_REQUESTED, "")
        } else {
            Plan::new(&job, &flags)
        };
        let shared_key =
            plan.0.as_ref().ok().filter(|_| !options.unshared).map(|plan| shared_key(&job, plan));
        Ok(Order { job, plan, flags, unshared: options.unshared, shared_key })
    }

    /// The program, if the context has it already.
    pub fn find_shared(&self, context: &Context) -> Option<Arc<Program>> {
        let program = context.programs.find(&self.shared_key?)?;
        self.plan.report_shared(&self.job);
        Some(program)
    }

    /// Wraps what the cache gave, and shares it if that is safe.
    pub fn deliver(&self, context: &Context, obtained: Obtained) -> Arc<Program> {
        let Job { core, targets, source, .. } = &self.job;
        let stale = obtained.provenance.bypass_reason() == OCLSHIM_BYPASS_INPUTS_CHANGED;
        let state = State {
            stored_logs: obtained
                .loaded
                .map(|entries| entries.iter().map(|entry| entry.facts.log.clone()).collect()),
            provenance: obtained.provenance,
            ..State::built(obtained.native, self.flags.clone(), targets)
        };
        let rebuild = if self.unshared {
            Rebuild::Allowed
        } else {
            Rebuild::Refused("may be shared with other callers")
        };
        let program = Program::register(core, targets.clone(), Some(source.clone()), rebuild, state);
        match self.shared_key.filter(|_| !stale) {
            Some(key) => context.programs.insert(key, program),
            None => program,
        }
    }

    pub fn fulfil(&self, context: &Context) -> Result<Arc<Program>> {
        if let Some(program) = self.find_shared(context) {
            return Ok(program);
        }
        let turn = self.plan.take_turn();
        if let Some(program) = self.find_shared(context) {
            return Ok(program);
        }
        let obtained = self
            .job
            .platform()?
            .past_the_layer(|| cache::obtain(&self.job, &self.plan, &turn, || self.job.build()))?;
        Ok(self.deliver(context, obtained))
    }
}

fn shared_key(job: &Job, plan: &Cacheable) -> Key {
    let mut fields = Writer::default();
    fields.list(&plan.keys, |out, key| _ = out.bytes(key)).bytes(plan.scope).bytes(job.source.name());
    fields.list(&job.targets, |out, target| _ = out.number(target.device.raw() as u64));
    fields.hash()
}

impl Program {
    /// The answer to this very request, if the context remembers it. It is always quick, and drops nothing.
    #[inline]
    pub fn get_again(
        context: &Context,
        source: &Source,
        flags: &[u8],
        options: &Options,
    ) -> Option<Arc<Program>> {
        if source.is_hashed() {
            context.programs.follow(&Shortcut::new(source, flags, options))
        } else {
            None
        }
    }

    pub fn get(
        context: &Context,
        source: &Arc<Source>,
        flags: &[u8],
        options: &Options,
    ) -> Result<Arc<Program>> {
        let shortcut = Shortcut::new(source, flags, options);
        if let Some(program) = context.programs.follow(&shortcut) {
            return Ok(program);
        }
        let order = Order::new(&context.core, source, flags, options)?;
        let program = order.fulfil(context)?;
        if let Some(key) = order.shared_key.filter(|_| order.plan.may_be_skipped()) {
            context.programs.add_shortcut(&shortcut, &key);
        }
        Ok(program)
    }

    /// The next request for this program loads it afresh, or with `on_disk` compiles it.
    pub fn forget(self: &Arc<Self>, on_disk: bool) -> Result<()> {
        if let Some(context) = Context::find(self.core.native.raw()) {
            context.programs.remove(|program| Arc::ptr_eq(program, self));
        }
        if on_disk { cache::forget(&self.provenance().keys) } else { Ok(()) }
    }
}
