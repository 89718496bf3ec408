//! A build, compile or link that the cache answered, and what the driver would have said of it.

use std::sync::Arc;

use cl_sys::*;
use oclshim_core::cache::Provenance;
use oclshim_core::compile::mended;
use oclshim_core::format::{Entry, KernelFacts};
use oclshim_core::model::{Identity, Recipe};
use oclshim_core::opencl::{Device, NativeProgram, Target};

/// One device's part of a stand-in.
#[derive(Clone)]
pub struct Share {
    pub device: Device,
    pub entry: Arc<Entry>,
    /// The step that the driver was spared. `None` if the application's own program has been through it.
    pub spared: Option<Arc<Provenance>>,
}

impl Share {
    pub fn all(targets: &[Target], entries: Vec<Arc<Entry>>, spared: &Arc<Provenance>) -> Vec<Share> {
        let share = |(target, entry): (&Target, _)| Share {
            device: target.device,
            entry,
            spared: Some(spared.clone()),
        };
        targets.iter().zip(entries).map(share).collect()
    }

    pub fn is_executable(&self) -> bool {
        self.spared.as_ref().is_none_or(|spared| spared.recipe.is_executable())
    }
}

/// `clBuildProgram` and `clCompileProgram` cannot return a new handle, so theirs is hidden.
pub struct Hidden {
    pub loaded: NativeProgram,
    /// Keeps the application's program alive for the kernels, as theirs would.
    _original: NativeProgram,
}

pub struct StandIn {
    /// The address of the application's program.
    program: usize,
    /// `None` for a link, where the application is given the loaded program itself.
    pub hidden: Option<Hidden>,
    pub identity: Arc<Identity>,
    /// Never empty.
    pub shares: Vec<Share>,
    /// The application's program's.
    devices: Vec<Device>,
    pub kernels: Vec<KernelFacts>,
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
        identity: Arc<Identity>,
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
            identity,
            shares,
            devices: program.devices().ok()?,
            kernels,
        })
    }

    /// Loads shares of several steps as one program, since a kernel must run on all their devices.
    pub fn assemble(
        program: &NativeProgram,
        identity: Arc<Identity>,
        mut shares: Vec<Share>,
    ) -> Option<StandIn> {
        let devices = program.devices().ok()?;
        shares.sort_by_key(|share| devices.iter().position(|device| *device == share.device));
        let own: Vec<_> = shares.iter().map(|share| mended(share.entry.binary(), share.device)).collect();
        let binaries: Vec<_> =
            shares.iter().zip(&own).map(|(share, binary)| (share.device, &**binary)).collect();
        let loaded =
            program.context().ok()?.program_from_binaries(&binaries, &mut vec![0; shares.len()]).ok()?;
        for share in shares.iter().filter(|share| share.is_executable()) {
            let flags = share
                .spared
                .as_ref()
                .map_or(Some(share.entry.facts.flags.clone()), |spared| spared.recipe.flags_for_binary());
            loaded.build(&[share.device], flags.as_deref()).ok().filter(|code| *code == CL_SUCCESS)?;
        }
        StandIn::new(program, Some(loaded), identity, shares)
    }

    pub fn original(&self) -> cl_program {
        self.program as cl_program
    }

    /// The program that has the code.
    pub fn loaded(&self) -> cl_program {
        self.hidden.as_ref().map_or(self.original(), |hidden| hidden.loaded.raw())
    }

    fn share(&self, device: cl_device_id) -> Option<&Share> {
        self.shares.iter().find(|share| share.device.raw() == device)
    }

    pub fn build_info(&self, device: cl_device_id, name: cl_uint) -> Answerer {
        let text = |text: &[u8]| Answerer::Stored([text, b"\0"].concat());
        let Some(share) = self.share(device) else {
            return match self.devices.iter().any(|own| own.raw() == device) {
                // A sub-device, or one that the driver will refuse.
                false => Answerer::Driver(self.loaded(), device),
                true if !self.identity.family().has_one_build_state() => {
                    Answerer::Driver(self.original(), device)
                }
                true if name == CL_PROGRAM_BUILD_LOG && self.names_own_devices() => text(b""),
                true => self.build_info(self.shares[0].device.raw(), name),
            };
        };
        let Some(spared) = &share.spared else { return Answerer::Driver(self.original(), device) };
        // Other drivers respell a built binary's options just as they do a source's.
        let knows_options = share.is_executable() && !self.identity.family().binaries_forget_flags();
        match name {
            CL_PROGRAM_BUILD_LOG => text(&share.entry.facts.log),
            CL_PROGRAM_BUILD_OPTIONS if !knows_options => text(&self.identity.reported_flags(&spared.recipe)),
            CL_PROGRAM_BUILD_STATUS if !share.is_executable() => {
                Answerer::Stored(CL_BUILD_SUCCESS.to_ne_bytes().into())
            }
            _ => Answerer::Driver(self.loaded(), device),
        }
    }

    /// False for sub-devices that the program lists as their parent.
    fn names_own_devices(&self) -> bool {
        self.shares.iter().all(|share| self.devices.contains(&share.device))
    }

    /// As `CL_PROGRAM_BINARIES` lists them, or `None` if the loaded program knows that better.
    pub fn binaries(&self) -> Option<Vec<&[u8]>> {
        let binary = |device: &Device| self.share(device.raw()).map_or(&[][..], |share| share.entry.binary());
        let is_current = self.hidden.is_some() || self.shares.iter().all(|share| share.spared.is_some());
        (is_current && self.names_own_devices()).then(|| match self.identity.lists_only_built_binaries() {
            true => self.shares.iter().map(|share| share.entry.binary()).collect(),
            false => self.devices.iter().map(binary).collect(),
        })
    }

    /// Where the build from source listed this kernel.
    pub fn place_of(&self, kernel: &[u8]) -> Option<usize> {
        self.kernels.iter().position(|facts| facts.name == kernel)
    }
}

/// Has the driver do to the application's program what a hit spared it.
pub fn replay(program: &NativeProgram, devices: &[Device], spared: &Provenance) -> Option<cl_int> {
    let flags = spared.sent.flags().text();
    let Recipe::Compile { headers, .. } = &*spared.sent else { return program.build(devices, flags).ok() };
    let context = program.context().ok()?;
    let headers =
        headers.iter().map(|header| Some((header.name(), context.program_from_text(header.bytes()).ok()?)));
    program.compile(devices, flags, &headers.collect::<Option<Vec<_>>>()?).ok()
}
