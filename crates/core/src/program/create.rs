//! The step-by-step ways to make a program that is not yet built.

use std::sync::Arc;

use cl_sys::*;

use super::object::Rebuild;
use super::state::State;
use super::{Context, Program};
use crate::base::{Error, Result, Status, quoted, until_nul};
use crate::compile::Compiler;
use crate::model::{Kind, Source};
use crate::opencl::{Device, Info, NativeProgram, Target, choose_targets, devices_of};

impl Program {
    fn unbuilt(
        compiler: &Arc<Compiler>,
        targets: Vec<Target>,
        source: Option<Arc<Source>>,
        native: NativeProgram,
    ) -> Arc<Program> {
        Program::register(compiler, targets, source, Rebuild::Allowed, State::unbuilt(native))
    }

    pub fn create(compiler: &Arc<Compiler>, source: Arc<Source>) -> Result<Arc<Program>> {
        let native = compiler.native_program(&source, &compiler.targets)?;
        Ok(Program::unbuilt(compiler, compiler.targets.clone(), Some(source), native))
    }

    /// One binary for each of `devices`, or for each of the context's if it is empty.
    pub fn from_binaries(
        compiler: &Arc<Compiler>,
        devices: &[Device],
        binaries: &[&[u8]],
        statuses: &mut [Status],
    ) -> Result<Arc<Program>> {
        let all = devices_of(&compiler.targets);
        let devices = if devices.is_empty() { &all } else { devices };
        let one_each = choose_targets(&compiler.targets, devices)?.len() == devices.len();
        if !one_each || binaries.len() != devices.len() {
            return Err(Error::argument("give one binary for each device, and each device once"));
        }
        let target_of = |device: &Device| compiler.targets.iter().find(|target| target.device == *device);
        let targets: Vec<Target> = devices.iter().filter_map(target_of).cloned().collect();
        let pairs: Vec<(&Target, &[u8])> = targets.iter().zip(binaries.iter().copied()).collect();
        let native = compiler.program_from_binaries(&pairs, false, statuses)?;
        let source = Source::new(Kind::Binary, binaries[0].to_vec(), b"")?;
        Ok(Program::unbuilt(compiler, targets, Some(Arc::new(source)), native))
    }

    /// `names` are separated by semicolons.
    pub fn from_builtin_kernels(
        compiler: &Arc<Compiler>,
        devices: &[Device],
        names: &[u8],
    ) -> Result<Arc<Program>> {
        let targets = choose_targets(&compiler.targets, devices)?;
        compiler.native.require_builtin_kernels()?;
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
        let native =
            compiler.native.program_from_builtin_kernels(&devices_of(&targets), &wanted.join(&b';'))?;
        Ok(Program::unbuilt(compiler, targets, None, native))
    }

    pub fn adopt(native: NativeProgram) -> Result<Arc<Program>> {
        if let Some(known) = Program::find(native.raw()) {
            return Ok(known);
        }
        let context = Context::adopt(native.context()?)?;
        // PoCL lists sub-devices as their parent, which the context does not have.
        let targets = choose_targets(&context.compiler.targets, &native.devices()?);
        let targets = targets.unwrap_or_else(|_| context.compiler.targets.clone());
        let text = until_nul(&native.info(CL_PROGRAM_SOURCE).unwrap_or_default()).to_vec();
        let source = if text.is_empty() {
            let il = native.info(CL_PROGRAM_IL).ok().filter(|il| Kind::of(il) == Kind::SpirV);
            il.and_then(|il| Source::new(Kind::SpirV, il, b"").ok())
        } else {
            Some(Source::new(Kind::Text, text, b"")?)
        };
        Ok(Program::unbuilt(&context.compiler, targets, source.map(Arc::new), native))
    }
}

fn split_names(list: &[u8]) -> Vec<&[u8]> {
    list.split(|byte| *byte == b';').map(<[u8]>::trim_ascii).filter(|name| !name.is_empty()).collect()
}
