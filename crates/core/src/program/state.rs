//! What a program is at one time. A build replaces it whole.

use std::sync::Arc;

use cl_sys::CL_PROGRAM_BUILD_OPTIONS;
use once_cell::sync::OnceCell;
use parking_lot::Mutex;

use crate::base::Result;
use crate::cache::{KernelCollector, Obtained, Provenance, Request};
use crate::compile::Entries;
use crate::driver::Profile;
use crate::model::{Flags, Origin, Outcome, Recipe};
use crate::opencl::{Device, NativeProgram, Target, devices_of};

#[derive(Clone, Default)]
pub struct State {
    /// Empty until it is needed, for a program that is loaded later.
    pub native: OnceCell<Arc<NativeProgram>>,
    pub last_build: Option<LastBuild>,
    pub loaded: Option<Arc<OriginalBuild>>,
    pub outcome: Outcome,
    /// For a program that was linked in one call.
    pub link: Option<Arc<Recipe>>,
    /// The request, if the load of its entries is left until later.
    pub deferred: Option<Arc<Request>>,
    /// Kept if they are yet to be loaded, or if asking the driver for its binary would compile. Otherwise empty.
    pub entries: Entries,
    /// Kept where an export may need a second build.
    pub provenance: Option<Arc<Provenance>>,
    /// Set where the entries may gain the kernels that are created.
    pub collector: Option<Arc<Mutex<KernelCollector>>>,
}

/// For a program from stored binaries: what the build that made them would have answered.
#[derive(Default)]
pub struct OriginalBuild {
    /// By target.
    pub logs: Vec<Vec<u8>>,
    /// The kernels' names in their order, where a binary loses that.
    pub kernel_order: Option<Vec<Vec<u8>>>,
}

impl OriginalBuild {
    pub fn from_entries(profile: &Profile, entries: &Entries) -> OriginalBuild {
        let names = || entries[0].kernels().into_iter().map(|kernel| kernel.name).collect();
        OriginalBuild {
            logs: entries.iter().map(|entry| entry.facts.log.clone()).collect(),
            kernel_order: profile
                .binaries_reorder_kernels
                .then(names)
                .filter(|names: &Vec<_>| !names.is_empty()),
        }
    }
}

/// What drivers misreport about a build: rusticl forgets a binary's flags, PoCL
/// adds its own, and PoCL claims success for devices that were left out.
#[derive(Clone)]
pub struct LastBuild {
    pub flags: Flags,
    /// What the driver's variables added to them.
    pub injected_flags: Vec<u8>,
    pub devices: Vec<Device>,
    /// The flags as the driver reports them. If they change, someone built through the native handle.
    reported_flags: Option<Vec<u8>>,
}

fn reported_flags(native: &NativeProgram, device: Device) -> Vec<u8> {
    native.build_text(device, CL_PROGRAM_BUILD_OPTIONS).unwrap_or_default()
}

impl LastBuild {
    pub fn new(
        native: Option<&NativeProgram>,
        flags: Flags,
        injected_flags: Vec<u8>,
        targets: &[Target],
    ) -> LastBuild {
        LastBuild {
            flags,
            injected_flags,
            devices: devices_of(targets),
            reported_flags: native.map(|native| reported_flags(native, targets[0].device)),
        }
    }
}

impl State {
    pub fn unbuilt(native: NativeProgram) -> State {
        State { native: Arc::new(native).into(), ..State::default() }
    }

    pub fn built(
        native: Option<NativeProgram>,
        flags: Flags,
        injected_flags: Vec<u8>,
        targets: &[Target],
    ) -> State {
        State {
            last_build: Some(LastBuild::new(native.as_ref(), flags, injected_flags, targets)),
            native: native.map_or_else(OnceCell::new, |native| Arc::new(native).into()),
            ..State::default()
        }
    }

    /// Our last build, unless there has been another through the native handle.
    pub fn last_build(&self) -> Option<&LastBuild> {
        self.last_build.as_ref().filter(|build| {
            let known = self.native.get().zip(build.reported_flags.as_ref());
            known.is_none_or(|(native, before)| reported_flags(native, build.devices[0]) == *before)
        })
    }

    /// The state of a program that the cache gave for a request.
    pub fn obtained(
        request: &Arc<Request>,
        Obtained { native, outcome, entries }: Obtained,
    ) -> Result<State> {
        let (Request { targets, recipe, inputs, .. }, profile) = (&**request, request.profile());
        let is_built = outcome.origin == Origin::Built;
        Ok(State {
            collector: KernelCollector::new(request, &outcome, &entries).map(|new| Mutex::new(new).into()),
            loaded: (!is_built).then(|| OriginalBuild::from_entries(profile, &entries).into()),
            outcome,
            link: recipe.source().is_none().then(|| recipe.clone()),
            deferred: native.is_none().then(|| request.clone()),
            entries: if native.is_none() || profile.export_compiles { entries } else { Entries::new() },
            provenance: (is_built && profile.export_spoils_variables).then(|| Provenance::of(request).into()),
            ..State::built(native, recipe.flags().parsed()?.clone(), inputs.injected_flags(), targets)
        })
    }
}
