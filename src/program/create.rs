//! The step-by-step ways to make a program that is not yet built.

use std::sync::Arc;

use cl_sys::*;

use super::{Program, Rebuild, State};
use crate::context::{self, Context, ContextCore};
use crate::driver::{Device, Info, NativeProgram, until_nul};
use crate::error::{Error, Result, quoted};
use crate::identity::{Target, devices_of};
use crate::source::{self, Kind, Source};
use crate::status::Status;
use crate::{platform, spirv};

impl ContextCore {
    /// The driver's program for `source`. Binaries are given to `targets` only.
    pub(crate) fn native_program(&self, source: &Source, targets: &[Target]) -> Result<NativeProgram> {
        let require =
            |supports: &dyn Fn(&Target) -> bool, what: &str| match targets.iter().find(|t| !supports(t)) {
                Some(target) => {
                    Err(Error::unsupported(format!("{} does not take {what}", target.identity.device)))
                }
                None => Ok(()),
            };
        let as_binary = || {
            let binaries: Vec<_> = targets.iter().map(|target| (target, source.bytes())).collect();
            self.native_from_binaries(&binaries, &mut vec![0; binaries.len()])
        };
        let native = match source.kind() {
            Kind::Text => self.native.program_from_text(source.bytes()),
            Kind::Binary => as_binary(),
            Kind::Spir => {
                let takes_spir =
                    |target: &Target| platform::has_extension(&target.identity.extensions, b"cl_khr_spir");
                require(&takes_spir, "SPIR").and_then(|()| as_binary())
            }
            Kind::SpirV => {
                let takes_il =
                    |t: &Target| t.device.text(CL_DEVICE_IL_VERSION).is_ok_and(|il| il.contains("SPIR-V"));
                require(&takes_il, "SPIR-V").and_then(|()| self.native.program_from_il(source.bytes()))
            }
        };
        native.map_err(|error| error.about(source.label()))
    }

    pub(crate) fn native_from_binaries(
        &self,
        binaries: &[(&Target, &[u8])],
        statuses: &mut [Status],
    ) -> Result<NativeProgram> {
        let mut refusal = None;
        for ((Target { identity, .. }, binary), status) in binaries.iter().zip(&mut *statuses) {
            let is_fatal = identity.family().aborts_on(&identity.driver_version, binary);
            let fault =
                source::binary_fault(binary).or(is_fatal.then_some("the binary is not one of this driver's"));
            *status = if fault.is_some() { CL_INVALID_BINARY } else { CL_SUCCESS };
            refusal = refusal.or(fault.map(|fault| Error::new(*status, fault).about(&identity.device)));
        }
        refusal.map_or(Ok(()), Err)?;
        let binaries: Vec<_> = binaries.iter().map(|(target, binary)| (target.device, *binary)).collect();
        self.native.program_from_binaries(&binaries, statuses)
    }
}

impl Program {
    fn unbuilt(
        core: &Arc<ContextCore>,
        targets: Vec<Target>,
        source: Option<Arc<Source>>,
        native: NativeProgram,
    ) -> Arc<Program> {
        Program::register(core, targets, source, Rebuild::Allowed, State::unbuilt(native))
    }

    pub fn create(core: &Arc<ContextCore>, source: Arc<Source>) -> Result<Arc<Program>> {
        let native = core.native_program(&source, &core.targets)?;
        Ok(Program::unbuilt(core, core.targets.clone(), Some(source), native))
    }

    /// One binary for each of `devices`, or for each of the context's if it is empty.
    pub fn from_binaries(
        core: &Arc<ContextCore>,
        devices: &[Device],
        binaries: &[&[u8]],
        statuses: &mut [Status],
    ) -> Result<Arc<Program>> {
        let all = devices_of(&core.targets);
        let devices = if devices.is_empty() { &all } else { devices };
        let one_each = context::choose(&core.targets, devices)?.len() == devices.len();
        if !one_each || binaries.len() != devices.len() {
            return Err(Error::argument("give one binary for each device, and each device once"));
        }
        let target_of = |device: &Device| core.targets.iter().find(|target| target.device == *device);
        let targets: Vec<Target> = devices.iter().filter_map(target_of).cloned().collect();
        let pairs: Vec<(&Target, &[u8])> = targets.iter().zip(binaries.iter().copied()).collect();
        let native = core.native_from_binaries(&pairs, statuses)?;
        let source = Source::new(Kind::Binary, binaries[0].to_vec(), b"")?;
        Ok(Program::unbuilt(core, targets, Some(Arc::new(source)), native))
    }

    /// `names` are separated by semicolons.
    pub fn from_builtin_kernels(
        core: &Arc<ContextCore>,
        devices: &[Device],
        names: &[u8],
    ) -> Result<Arc<Program>> {
        let targets = context::choose(&core.targets, devices)?;
        core.native.require_builtin_kernels()?;
        let offered = |target: &Target| target.device.text(CL_DEVICE_BUILT_IN_KERNELS);
        let offered = targets.iter().map(offered).collect::<Result<Vec<_>>>()?.join(";");
        let (offered, wanted) = (split_names(offered.as_bytes()), split_names(names));
        // rusticl crashes on an unknown name, and Intel's runtime accepts it.
        if let Some(unknown) =
            wanted.iter().find(|name| !offered.contains(name)).or(wanted.is_empty().then_some(&names))
        {
            let has = if offered.is_empty() { "none".into() } else { quoted(&offered.join(&b';')) };
            let message = format!("there is no built-in kernel {}; the devices have {has}", quoted(unknown));
            return Err(Error::new(CL_INVALID_VALUE, message));
        }
        let native = core.native.program_from_builtin_kernels(&devices_of(&targets), &wanted.join(&b';'))?;
        Ok(Program::unbuilt(core, targets, None, native))
    }

    pub fn adopt(native: NativeProgram) -> Result<Arc<Program>> {
        if let Some(known) = Program::find(native.raw()) {
            return Ok(known);
        }
        let context = Context::adopt(native.context()?)?;
        // PoCL lists sub-devices as their parent, which the context does not have.
        let targets = context::choose(&context.core.targets, &native.devices()?);
        let targets = targets.unwrap_or_else(|_| context.core.targets.clone());
        let text = until_nul(&native.info(CL_PROGRAM_SOURCE).unwrap_or_default()).to_vec();
        let source = if text.is_empty() {
            let il = native.info(CL_PROGRAM_IL).ok().filter(|il| spirv::has_magic(il));
            il.and_then(|il| Source::new(Kind::SpirV, il, b"").ok())
        } else {
            Some(Source::new(Kind::Text, text, b"")?)
        };
        Ok(Program::unbuilt(&context.core, targets, source.map(Arc::new), native))
    }
}

fn split_names(list: &[u8]) -> Vec<&[u8]> {
    list.split(|byte| *byte == b';').map(<[u8]>::trim_ascii).filter(|name| !name.is_empty()).collect()
}
