//! A build, compile or link that the cache answered, and what the driver would have said of it.

use std::sync::Arc;

use cl_sys::*;
use oclshim_core::base::sort::sort_by_key;
use oclshim_core::cache::Provenance;
use oclshim_core::compile::{Compiler, StoredBinary, ready_to_load};
use oclshim_core::driver::Profile;
use oclshim_core::format::{Entry, KernelFacts};
use oclshim_core::inputs::injected_flags;
use oclshim_core::model::Recipe;
use oclshim_core::opencl::{Device, NativeProgram, Target};
use once_cell::sync::OnceCell;

/// What a stand-in holds for one device.
#[derive(Clone)]
pub struct Share {
    pub target: Target,
    pub entry: Arc<Entry>,
    /// The build or compile that the hit skipped. `None` if the application's own program has been through it.
    pub spared: Option<Arc<Provenance>>,
}

impl Share {
    pub fn all(targets: &[Target], entries: Vec<Arc<Entry>>, spared: &Arc<Provenance>) -> Vec<Share> {
        let share = |(target, entry): (&Target, _)| Share {
            target: target.clone(),
            entry,
            spared: Some(spared.clone()),
        };
        targets.iter().zip(entries).map(share).collect()
    }

    pub fn is_executable(&self) -> bool {
        self.spared.as_ref().is_none_or(|spared| spared.recipe.is_executable())
    }
}

/// The program that was loaded from the cache. `clBuildProgram` and `clCompileProgram` cannot return a new handle,
/// so the application never sees it.
pub struct Hidden {
    pub loaded: NativeProgram,
    /// Keeps the application's program alive while its kernels live, as the driver would.
    _original: NativeProgram,
}

pub struct StandIn {
    /// The address of the application's program.
    program: usize,
    /// `None` for a link, where the application is given the loaded program itself.
    pub hidden: Option<Hidden>,
    /// Never empty.
    pub shares: Vec<Share>,
    /// The devices of the application's program.
    devices: Vec<Device>,
    pub kernels: Vec<KernelFacts>,
    /// A build from source, for the queries that neither the entries nor the loaded program can answer.
    from_source: OnceCell<Option<NativeProgram>>,
    binaries: OnceCell<Vec<Vec<u8>>>,
}

/// Who answers a query.
pub enum Answerer {
    Stored(Vec<u8>),
    Driver(cl_program, cl_device_id),
}

impl StandIn {
    /// `loaded` is `None` if `program` is itself the loaded one.
    pub fn new(
        program: &NativeProgram,
        loaded: Option<NativeProgram>,
        shares: Vec<Share>,
    ) -> Option<StandIn> {
        let hidden = match loaded {
            Some(loaded) => Some(Hidden { loaded, _original: program.duplicate().ok()? }),
            None => None,
        };
        let kernels = shares.first()?.entry.kernels();
        Some(StandIn {
            program: program.raw().addr(),
            hidden,
            shares,
            devices: program.devices().ok()?,
            kernels,
            from_source: OnceCell::new(),
            binaries: OnceCell::new(),
        })
    }

    /// Loads shares of several steps as one program, since a kernel must run on all their devices.
    pub fn assemble(program: &NativeProgram, mut shares: Vec<Share>) -> Option<StandIn> {
        let devices = program.devices().ok()?;
        sort_by_key(&mut shares, |share| devices.iter().position(|device| *device == share.target.device));
        let flags_of = |share: &Share| {
            share
                .spared
                .as_ref()
                .map_or(Some(share.entry.facts.flags.clone()), |spared| spared.recipe.flags_for_binary())
        };
        let flags: Vec<_> = shares.iter().map(flags_of).collect();
        let stored = shares.iter().zip(&flags).map(|(share, flags)| StoredBinary {
            target: &share.target,
            binary: share.entry.binary(),
            driver_files: share.entry.facts.carried_files(),
            flags: flags.as_deref(),
            is_executable: share.is_executable(),
        });
        let loaded =
            Compiler::new(program.context().ok()?).ok()?.load(&stored.collect::<Vec<_>>(), None).ok()?;
        StandIn::new(program, Some(loaded), shares)
    }

    pub fn profile(&self) -> &'static Profile {
        self.shares[0].target.profile
    }

    /// Runs the build that the hit skipped, in a new program, if its inputs are unchanged.
    pub fn build_from_source(&self) -> Option<NativeProgram> {
        // SAFETY: a stand-in lasts no longer than the application's program, or than a kernel that keeps that alive.
        let compiler =
            Compiler::new(unsafe { NativeProgram::borrow(super::api(), self.original()) }.context().ok()?)
                .ok()?;
        self.shares[0]
            .spared
            .as_ref()?
            .build_again(compiler, self.shares.iter().map(|share| share.target.clone()).collect())
    }

    /// As `build_from_source`, but the result is kept for later calls.
    pub fn kept_build_from_source(&self) -> Option<&NativeProgram> {
        self.from_source.get_or_init(|| self.build_from_source()).as_ref()
    }

    pub fn original(&self) -> cl_program {
        self.program as cl_program
    }

    /// The program that has the code.
    pub fn loaded(&self) -> cl_program {
        self.hidden.as_ref().map_or(self.original(), |hidden| hidden.loaded.raw())
    }

    fn share(&self, device: cl_device_id) -> Option<&Share> {
        self.shares.iter().find(|share| share.target.device.raw() == device)
    }

    pub fn build_info(&self, device: cl_device_id, name: cl_uint) -> Answerer {
        let text = |text: &[u8]| Answerer::Stored([text, b"\0"].concat());
        let Some(share) = self.share(device) else {
            return match self.devices.iter().any(|own| own.raw() == device) {
                // A sub-device, or one that the driver will refuse.
                false => Answerer::Driver(self.loaded(), device),
                true if !self.profile().has_one_build_state => Answerer::Driver(self.original(), device),
                true if name == CL_PROGRAM_BUILD_LOG && self.names_own_devices() => text(b""),
                true => self.build_info(self.shares[0].target.device.raw(), name),
            };
        };
        let Some(spared) = &share.spared else { return Answerer::Driver(self.original(), device) };
        // Other drivers report a built binary's options just as they report a source's.
        let knows_options = share.is_executable() && !self.profile().binaries_lose_flags;
        match name {
            CL_PROGRAM_BUILD_LOG => text(&share.entry.facts.log),
            CL_PROGRAM_BUILD_OPTIONS if !knows_options => {
                text(&(self.profile().reported_flags)(&spared.recipe, &injected_flags(share.target.profile)))
            }
            CL_PROGRAM_BUILD_STATUS if !share.is_executable() => {
                Answerer::Stored(CL_BUILD_SUCCESS.to_ne_bytes().into())
            }
            _ => Answerer::Driver(self.loaded(), device),
        }
    }

    /// False for sub-devices that the program lists as their parent.
    fn names_own_devices(&self) -> bool {
        self.shares.iter().all(|share| self.devices.contains(&share.target.device))
    }

    /// As `CL_PROGRAM_BINARIES` lists them, or `None` if the loaded program knows that better.
    pub fn binaries(&self) -> Option<&[Vec<u8>]> {
        let ready = |share: &Share| ready_to_load(&share.target, share.entry.binary(), true).into_owned();
        let is_current = self.hidden.is_some() || self.shares.iter().all(|share| share.spared.is_some());
        let list = || match self.profile().lists_only_built_binaries {
            true => self.shares.iter().map(ready).collect(),
            false => self
                .devices
                .iter()
                .map(|device| self.share(device.raw()).map(ready).unwrap_or_default())
                .collect(),
        };
        (is_current && self.names_own_devices()).then(|| &self.binaries.get_or_init(list)[..])
    }

    /// Where the build from source listed this kernel.
    pub fn place_of(&self, kernel: &[u8]) -> Option<usize> {
        self.kernels.iter().position(|facts| facts.name == kernel)
    }
}

/// Runs the build or compile that a hit skipped, on the application's own program.
pub fn replay(program: &NativeProgram, devices: &[Device], spared: &Provenance) -> Option<cl_int> {
    let flags = spared.sent.flags().text();
    let Recipe::Compile { headers, .. } = &*spared.sent else { return program.build(devices, flags).ok() };
    let context = program.context().ok()?;
    let headers =
        headers.iter().map(|header| Some((header.name(), context.program_from_text(header.bytes()).ok()?)));
    program.compile(devices, flags, &headers.collect::<Option<Vec<_>>>()?).ok()
}
