//! A recipe with its devices, its inputs and its keys.

use std::path::PathBuf;
use std::sync::Arc;
use std::time::{Duration, Instant};

use super::Moved;
use super::report::Listener;
use super::settings::{Mode, Settings};
use crate::base::Result;
use crate::compile::{Compiler, Entries, Export};
use crate::inputs::Inputs;
use crate::model::{Bypass, Family, Key, Kind, Reason, Recipe};
use crate::opencl::{NativeProgram, Target};

/// Any longer wait is as good as for ever, and might overflow the clock.
pub(super) const LONGEST_WAIT: Duration = Duration::from_secs(365 * 24 * 3600);

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Wanted {
    #[default]
    Program,
    /// A hit is verified, and not loaded.
    Binaries,
    /// The caller cannot use a loaded program, but the next one may.
    Build,
}

#[derive(Clone, Copy, Default, PartialEq, Eq)]
pub enum Caller {
    #[default]
    Application,
    /// A worker whose parent waits for the entries.
    Batch,
    /// A worker that nobody waits for.
    Background,
}

/// What a context has in place of the process's folder, and besides its log.
#[derive(Clone, Default)]
pub struct OwnCache {
    pub dir: Option<PathBuf>,
    pub log: Option<Listener>,
}

/// What a caller can use, and what it must be spared.
#[derive(Clone, Default)]
pub struct Policy {
    pub wanted: Wanted,
    pub caller: Caller,
    pub own_cache: OwnCache,
    /// The caller's own reason to leave the cache alone.
    pub bypass: Option<Bypass>,
    /// The program will not be shared, so its entries stay in memory for the next caller.
    pub keeps_in_memory: bool,
    /// The caller answers kernel queries from the entry, so a binary may lose what it likes.
    pub answers_kernel_queries: bool,
    /// The caller's program has been through a build or a compile, whose traces must not be stored.
    pub is_rebuild: bool,
    /// The caller asked to be called back, so it must not be kept waiting for another builder.
    pub never_waits: bool,
    /// Unless the user says otherwise, an export that compiles is left to a worker.
    pub spares_export: bool,
    /// What the application's build took. A worker's own says more about its idle priority than about the program.
    pub build_time: Option<Duration>,
}

pub struct Request {
    pub compiler: Arc<Compiler>,
    /// Never empty.
    pub targets: Vec<Target>,
    /// What was asked for, which the keys and the log name.
    pub recipe: Arc<Recipe>,
    /// What the driver gets. It may differ in its flags, and gives the same code.
    pub sent: Arc<Recipe>,
    pub policy: Policy,
    pub(crate) inputs: Inputs,
    /// An error unless the program has keys.
    settings: Result<Settings, Bypass>,
    keys: Vec<Key>,
    moved: Option<Moved>,
    pub(super) started: Instant,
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
        moved: Option<Moved>,
    ) -> Request {
        let (started, device) = (Instant::now(), &targets[0].identity);
        let resolved = moved.as_ref().map_or(&recipe, |moved| &moved.recipe);
        let inputs = Inputs::resolve(resolved, device);
        let plan = || {
            policy.bypass.clone().map_or(Ok(()), Err)?;
            let settings = Settings::with_dir(policy.own_cache.dir.as_deref())
                .map_err(|error| Bypass::new(Reason::InvalidSetting, error))?;
            if settings.mode == Mode::Off {
                return Err(Bypass::new(Reason::Disabled, ""));
            }
            inputs.doubt().cloned().map_or(Ok(settings), Err)
        };
        let settings = plan();
        let is_off = settings.as_ref().is_err_and(|bypass| bypass.reason == Reason::Disabled);
        let past_drivers_cache = |recipe: &Arc<Recipe>| {
            inputs.past_own_cache(recipe, device).filter(|_| !is_off).map_or_else(|| recipe.clone(), Arc::new)
        };
        // With the added flag, since what was stored without it may be the old code.
        let (keyed, sent) = (past_drivers_cache(&recipe), past_drivers_cache(resolved));
        let working_dir = moved.as_ref().map(|moved| &*moved.working_dir);
        let key = |target: &Target| inputs.key(&keyed, &target.identity, working_dir);
        let keys = targets.iter().filter(|_| settings.is_ok()).map(key).collect();
        Request { compiler, targets, recipe, sent, policy, inputs, settings, keys, moved, started }
    }

    /// The recipe that the inputs were resolved from.
    fn resolved(&self) -> &Recipe {
        self.moved.as_ref().map_or(&self.recipe, |moved| &moved.recipe)
    }

    /// Whether its headers are copies, which last no longer than the request.
    pub(super) fn is_moved(&self) -> bool {
        self.moved.is_some()
    }

    pub fn family(&self) -> Family {
        self.targets[0].identity.family()
    }

    /// One for each target, or none if the cache is bypassed before it has any.
    pub fn keys(&self) -> &[Key] {
        &self.keys
    }

    /// The settings, if the program has keys. It may then be shared, though perhaps not stored.
    pub(crate) fn keyed(&self) -> Result<&Settings, Bypass> {
        self.settings.as_ref().map_err(Bypass::clone)
    }

    /// The settings, if binaries may be stored and loaded.
    pub(crate) fn storable(&self) -> Result<&Settings, Bypass> {
        match (self.keyed(), self.lost_in_binary()) {
            // One who wants a binary must learn that none will do, whatever else is wrong.
            (Err(_), Some(lost)) if self.policy.wanted == Wanted::Binaries => Err(lost),
            (Ok(_), Some(lost)) => Err(lost),
            (settings, _) => settings,
        }
    }

    /// Why no binary can stand for this program, if none can.
    pub(crate) fn lost_in_binary(&self) -> Option<Bypass> {
        let has_flag = |flag: &str| self.recipe.steps().iter().any(|step| step.flags().has(flag));
        let loses_argument_info =
            !self.targets[0].identity.binaries_keep_argument_info() && !self.policy.answers_kernel_queries;
        let lost = if self.recipe.first_source().kind() == Kind::Binary {
            return Some(Bypass::new(Reason::AlreadyBinary, ""));
        } else if self.family().reports_need_source() {
            "the source, which this debugger's reports quote"
        } else if has_flag("-g") {
            "`-g`: a debugger needs the driver's copy of the source"
        } else if loses_argument_info && has_flag("-cl-kernel-arg-info") {
            "`-cl-kernel-arg-info`"
        } else {
            return None;
        };
        Some(Bypass::new(Reason::LostInBinary, lost))
    }

    pub fn inputs_are_unchanged(&self) -> bool {
        self.inputs.are_unchanged(self.resolved(), &self.targets[0].identity)
    }

    /// When to stop waiting for other builders, threads and processes together.
    pub(crate) fn deadline(&self) -> Instant {
        let settings = self.settings.as_ref().ok().filter(|_| !self.policy.never_waits);
        self.started + settings.map_or(Duration::ZERO, |settings| settings.wait.min(LONGEST_WAIT))
    }

    /// Has the driver make a new program. A link's parts come through the cache, where they lose nothing by it.
    pub fn build(&self) -> Result<NativeProgram> {
        let wanted = if self.targets[0].identity.objects_lose_argument_info() {
            Wanted::Build
        } else {
            Wanted::Program
        };
        let policy = Policy { wanted, is_rebuild: false, build_time: None, ..self.policy.clone() };
        let get_part = |(part, resolved): (&Arc<Recipe>, &Arc<Recipe>)| {
            let moved = self.moved.clone().map(|moved| Moved { recipe: resolved.clone(), ..moved });
            let request = Request::with_headers(
                self.compiler.clone(),
                self.targets.clone(),
                part.clone(),
                policy.clone(),
                moved,
            );
            super::get(&request, Request::build).map(|obtained| obtained.native)
        };
        let parts = self
            .recipe
            .parts()
            .iter()
            .zip(self.resolved().parts())
            .map(get_part)
            .collect::<Result<Vec<_>>>()?;
        self.compiler.make(&self.sent, &parts.iter().flatten().collect::<Vec<_>>(), &self.targets)
    }

    pub(crate) fn load(&self, entries: &Entries) -> Result<NativeProgram> {
        self.compiler.load_entries(&self.recipe, entries, &self.targets)
    }

    /// A program with no keys gets blank ones.
    pub(crate) fn export(&self, native: &NativeProgram, build_time: Duration) -> Result<Entries> {
        let mut keys = self.keys.clone();
        keys.resize(self.targets.len(), Key::default());
        let root_in_logs = self.moved.as_ref().and_then(|moved| moved.root.as_deref());
        Export { recipe: &self.recipe, targets: &self.targets, keys: &keys, build_time, root_in_logs }
            .entries_of(native)
    }
}
