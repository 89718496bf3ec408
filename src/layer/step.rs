//! A build or a compile of a tracked program.

use std::ffi::CString;
use std::ptr;
use std::sync::Arc;
use std::time::Instant;

use cl_sys::*;
use oclshim_core::cache::{self, KernelCollector, Provenance, Request};
use oclshim_core::compile::export_in_application;
use oclshim_core::driver::Profile;
use oclshim_core::format::{Entry, Facts};
use oclshim_core::model::{Bypass, Reason, Recipe, SentFlags, Source, Step, Verdict};
use oclshim_core::opencl::{Device, NativeProgram, Target, devices_of};

use super::callback::{AppCallback, Held};
use super::request::{BuildArguments, compiler_of, result_of};
use super::stand_in::{Share, StandIn, replay};
use super::tracked::{self, History, LinkPart, Tracked};
use super::{api, optionally};

/// The application's call, in a form that can be made on any program.
pub struct StepCall<'a> {
    pub step: Step,
    pub arguments: BuildArguments,
    pub make: &'a dyn Fn(cl_program, BuildArguments) -> cl_int,
    pub recipe: &'a dyn Fn(Arc<Source>, SentFlags) -> Result<Recipe, Bypass>,
}

/// A call in progress, while its program's history is locked.
struct StepInProgress<'a> {
    call: &'a StepCall<'a>,
    tracked: &'a Tracked,
    history: &'a mut History,
    program: &'a NativeProgram,
    notice: AppCallback,
    /// The code for the application, once it is known.
    code: Option<cl_int>,
    /// The driver's callback, unless it is the layer that must call back.
    held: Option<Held>,
}

/// Whether the driver left the program as it was.
pub fn is_refusal(code: cl_int) -> bool {
    matches!(code, CL_INVALID_OPERATION | CL_INVALID_DEVICE | CL_INVALID_VALUE)
}

impl StepCall<'_> {
    /// Lets the cache try, has the driver do whatever is left, and calls the application back.
    pub fn run(&self, program: cl_program) -> cl_int {
        let (started, arguments) = (Instant::now(), self.arguments);
        if arguments.devices().is_none() {
            return (self.make)(program, arguments);
        }
        let Some(tracked) = tracked::program(program) else {
            // Before the call, whose callback may release the program.
            let why = optionally(|| why_untracked(program));
            let code = (self.make)(program, arguments);
            arguments.report_unserved(self.step, why, started);
            return code;
        };
        // SAFETY: a tracked program is live, and its callback is held back for as long as this is used.
        let native = unsafe { NativeProgram::borrow(api(), program) };
        let notice = AppCallback::new(&arguments, program);
        let Some(mut history) = tracked::lock(&tracked.history) else {
            return (self.make)(program, arguments);
        };
        let mut step = StepInProgress {
            call: self,
            tracked: &tracked,
            history: &mut history,
            program: &native,
            notice,
            code: None,
            held: None,
        };
        let unserved = step.take();
        let code = step.code.unwrap_or_else(|| step.ask_driver(None));
        let held = step.held;
        drop(history);
        arguments.report_unserved(self.step, unserved, started);
        held.map_or_else(|| notice.deliver(), |held| held.finish(code));
        code
    }
}

/// An untracked program with a source was created by our C API, or by another copy of the layer.
fn why_untracked(program: cl_program) -> Option<Bypass> {
    let mut size = 0;
    // SAFETY: a query of the application's handle, which the driver checks as it will for the call.
    let code = unsafe { below!(clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, ptr::null_mut(), &mut size)) };
    (code == CL_SUCCESS && size <= 1).then(|| Bypass::new(Reason::AlreadyBinary, ""))
}

impl StepInProgress<'_> {
    /// Gives the reason if the call cannot go through the cache.
    fn take(&mut self) -> Option<Bypass> {
        let with_kernels =
            tracked::stand_in_with_kernels(self.program.raw()).filter(|each| each.hidden.is_some());
        let ignores_kernels = |profile: &Profile| match self.call.step {
            Step::Compile => profile.compiles_under_live_kernels,
            _ => profile.rebuilds_under_live_kernels,
        };
        if let Some(stand_in) = with_kernels.filter(|each| !ignores_kernels(each.profile())) {
            self.ask_hidden(&stand_in);
            if self.code.is_some() {
                return None;
            }
        }
        optionally(|| self.through_cache())?.err()
    }

    /// A driver refuses to rebuild a program that has live kernels. Those belong to the hidden program, so the call
    /// is made on that one to get the driver's own error.
    fn ask_hidden(&mut self, stand_in: &StandIn) {
        let mut arguments = self.call.arguments;
        // It may lack some of the program's devices.
        let own = self.program.devices().unwrap_or_default();
        if arguments
            .devices()
            .unwrap_or_default()
            .iter()
            .all(|device| own.iter().any(|own| own.raw() == *device))
        {
            (arguments.count, arguments.devices) = (0, ptr::null());
        }
        let held = Held::replace(self.notice, &mut arguments);
        match (self.call.make)(stand_in.loaded(), arguments) {
            // The application's own call follows, and brings its own callback.
            CL_SUCCESS => held.abandon(),
            code => (self.code, self.held) = (Some(code), Some(held)),
        }
    }

    fn through_cache(&mut self) -> Option<Result<(), Bypass>> {
        let compiler = compiler_of(self.program)?;
        let arguments = self.call.arguments;
        let plan = || {
            if self.history.is_specialized {
                return Err(Bypass::new(Reason::Specialized, ""));
            }
            let source = self.tracked.source.clone()?;
            // rusticl aborts on exporting it.
            if source.bytes().is_empty() {
                return Err(Bypass::new(Reason::ExportFailed, "the source is empty"));
            }
            let recipe = (self.call.recipe)(source, SentFlags::verbatim(arguments.options()))?;
            Ok((recipe, arguments.targets(&compiler)?))
        };
        let (recipe, targets) = match plan() {
            Ok(plan) => plan,
            Err(why) => return Some(Err(why)),
        };
        let is_rebuild = self.history.is_touched || self.tracked.stand_in().is_some();
        let policy = arguments.policy(self.may_load(&recipe, targets[0].profile), is_rebuild);
        let request = Request::new(compiler, targets.clone(), recipe.into(), policy);
        let obtained = cache::get(&request, |request| {
            let code = self.ask_driver(Some(request));
            let result = result_of(request, self.program, code);
            // We hold a reference, so the program survives even if the callback releases it.
            if let (Some(held), Ok(_)) = (&mut self.held, &result) {
                held.stop_holding();
            }
            result
        });
        let provenance = Arc::new(Provenance::of(&request));
        let obtained = obtained.ok()?;
        let is_hit = obtained.outcome.verdict() == Verdict::Hit;
        let collector = KernelCollector::new(&request, &obtained.outcome, &obtained.entries);
        if is_hit {
            self.stand_in(obtained.native?, Share::all(&targets, obtained.entries, &provenance))?;
        }
        self.history.collector = collector.filter(|_| is_hit || !is_rebuild);
        if !provenance.recipe.is_executable() {
            let is_traced = is_rebuild && !is_hit;
            self.history.parts.push(LinkPart { devices: devices_of(&targets), provenance, is_traced });
        }
        Some(Ok(()))
    }

    /// Whether a loaded program would be equal to what the driver would build from this one.
    fn may_load(&self, recipe: &Recipe, profile: &Profile) -> bool {
        let is_refused = !recipe.is_executable()
            && profile.compiles_only_unshared
            && tracked::is_shared(self.program.raw());
        // Intel's runtime builds the object that it has, whatever the new flags.
        let leaves_no_trace = |earlier: Arc<StandIn>| {
            !profile.rebuilds_add_kernels
                && earlier.shares.iter().all(|share| share.is_executable() == recipe.is_executable())
        };
        !self.history.is_touched && !is_refused && self.tracked.stand_in().is_none_or(leaves_no_trace)
    }

    /// Whether this call replaces what an earlier one made for `device`.
    fn replaces(&self, device: Device, profile: &Profile) -> bool {
        let devices = self.call.arguments.devices().unwrap_or_default();
        devices.is_empty() || devices.contains(&device.raw()) || profile.has_one_build_state
    }

    fn forget_replaced_parts(&mut self) {
        let mut parts = std::mem::take(&mut self.history.parts);
        for part in &mut parts {
            part.devices.retain(|device| !self.replaces(*device, part.provenance.target.profile));
        }
        parts.retain(|part| !part.devices.is_empty());
        self.history.parts = parts;
    }

    fn stand_in(&mut self, loaded: NativeProgram, shares: Vec<Share>) -> Option<()> {
        let earlier = self.tracked.stand_in().map(|earlier| earlier.shares.clone()).unwrap_or_default();
        let kept: Vec<Share> = earlier
            .into_iter()
            .filter(|share| !self.replaces(share.target.device, share.target.profile))
            .collect();
        self.tracked.set_stand_in(Some(match kept.is_empty() {
            true => StandIn::new(self.program, Some(loaded), shares)?,
            false => StandIn::assemble(self.program, [kept, shares].concat())?,
        }));
        self.forget_replaced_parts();
        self.code = Some(CL_SUCCESS);
        Some(())
    }

    /// Makes the application's own call, with the request's flags if there is one.
    fn ask_driver(&mut self, request: Option<&Request>) -> cl_int {
        let mut lost = self.replay_spared();
        let is_kept =
            |step: &StepInProgress, share: &Share| !step.replaces(share.target.device, share.target.profile);
        let mut arguments = self.call.arguments;
        let sent =
            request.and_then(|request| request.sent.flags().text()).and_then(|text| CString::new(text).ok());
        arguments.options = sent.as_ref().map_or(arguments.options, |sent| sent.as_ptr());
        if lost.iter().any(|share| is_kept(self, share)) {
            // The new binary will be needed at once.
            (arguments.callback, arguments.user_data) = (None, ptr::null_mut());
        } else {
            self.held = Some(Held::replace(self.notice, &mut arguments));
        }
        self.history.is_touched = true;
        let code = *self.code.insert((self.call.make)(self.program.raw(), arguments));
        if !is_refusal(code) {
            lost.retain(|share| is_kept(self, share));
            self.history.collector = None;
            self.forget_replaced_parts();
            self.hand_over_library();
            self.tracked.note_flags(arguments.options(), self.call.arguments.options());
        }
        if !lost.is_empty() {
            lost.extend(self.own_shares(&lost));
            self.tracked.set_stand_in(StandIn::assemble(self.program, lost));
        }
        code
    }

    /// Ends the stand-in, and runs the steps that its hits skipped, since drivers differ in what a rebuild keeps of
    /// an earlier build. Gives the shares that cannot be replayed, because their inputs are gone.
    fn replay_spared(&mut self) -> Vec<Share> {
        let Some(stand_in) = self.tracked.stand_in().filter(|stand_in| stand_in.hidden.is_some()) else {
            return Vec::new();
        };
        let mut shares = stand_in.shares.clone();
        // The stand-in goes first, since it holds a reference to the program.
        drop(stand_in);
        self.tracked.set_stand_in(None);
        shares.retain(|share| share.spared.is_some());
        let mut lost = Vec::new();
        while let Some(spared) = shares.first().and_then(|share| share.spared.clone()) {
            let is_its =
                |share: &mut Share| share.spared.as_ref().is_some_and(|own| Arc::ptr_eq(own, &spared));
            let its: Vec<Share> = shares.extract_if(.., is_its).collect();
            let devices: Vec<Device> = its.iter().map(|share| share.target.device).collect();
            let may_replay = !self.history.is_specialized && spared.inputs_are_unchanged();
            match may_replay.then(|| replay(self.program, &devices, &spared)).flatten() {
                Some(CL_SUCCESS) => {
                    self.tracked.note_flags(spared.sent.flags().text(), spared.recipe.flags().text())
                }
                _ => lost.extend(its),
            }
        }
        lost
    }

    /// A library from the cache has no hidden program. Where it has been built since, it answers for itself.
    fn hand_over_library(&self) {
        let Some(library) = self.tracked.stand_in().filter(|each| each.hidden.is_none()) else { return };
        let mut shares = library.shares.clone();
        for share in shares.iter_mut().filter(|share| !share.is_executable()) {
            let device = share.target.device;
            share.spared.take_if(|_| self.replaces(device, library.profile()));
        }
        self.tracked.set_stand_in(StandIn::new(self.program, None, shares));
    }

    /// What the application's own program has been built for, besides the devices of `others`.
    fn own_shares(&self, others: &[Share]) -> Vec<Share> {
        let share = |target: Target| {
            let device = target.device;
            let is_built = self.program.build_state(device) == Ok(CL_BUILD_SUCCESS)
                && u64::from(self.program.binary_type(device)) == CL_PROGRAM_BINARY_TYPE_EXECUTABLE;
            if !is_built || others.iter().any(|other| other.target.device == device) {
                return None;
            }
            let flags = self.program.build_text(device, CL_PROGRAM_BUILD_OPTIONS).ok()?;
            let binaries = export_in_application(self.program, std::slice::from_ref(&target)).ok()?;
            let entry = Entry::new(Facts { flags, ..Facts::default() }, &[], &binaries[0]).into();
            Some(Share { target, entry, spared: None })
        };
        let targets = self.program.devices().and_then(|devices| Target::all(&devices));
        targets.unwrap_or_default().into_iter().filter_map(share).collect()
    }
}
