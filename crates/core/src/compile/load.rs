//! The one place where a binary reaches a driver.

use std::borrow::Cow;

use cl_sys::{CL_INVALID_BINARY, CL_SUCCESS};

use super::{Compiler, check_flags, put_back};
use crate::base::status::OCLSHIM_ERROR_LIMIT_EXCEEDED;
use crate::base::{Error, Result, Status};
use crate::driver::Loading;
use crate::format::DriverFile;
use crate::model::{Source, Step, binary_fault};
use crate::opencl::{Info, NativeProgram, Target, devices_of};
use crate::os::process;

/// A binary whose checksum has been verified, and what it takes to load it.
pub struct StoredBinary<'a> {
    pub target: &'a Target,
    pub binary: &'a [u8],
    pub driver_files: &'a [DriverFile],
    /// `None` is NULL.
    pub flags: Option<&'a [u8]>,
    /// Objects and libraries are ready to link as they are.
    pub is_executable: bool,
}

/// The bytes to give the driver, or to give an application that will load them itself.
pub fn ready_to_load<'a>(target: &Target, binary: &'a [u8], was_stored_by_oclshim: bool) -> Cow<'a, [u8]> {
    let loading = Loading { was_stored_by_oclshim, device_number: &|name| target.device.number(name).ok() };
    target.profile.archive.map_or(binary.into(), |archive| archive.prepare_load(binary, &loading))
}

fn check_binary(target: &Target, binary: &[u8]) -> Result<()> {
    let is_foreign = (target.profile.aborts_on_binary)(binary);
    if let Some(fault) =
        binary_fault(binary).or(is_foreign.then_some("the binary is not one of this driver's"))
    {
        return Err(Error::new(CL_INVALID_BINARY, fault));
    }
    // The driver unpacks the binary into files, and a write past the limit on file sizes ends the process.
    if target.profile.archive.is_some() && binary.len() as u64 > process::file_size_limit() {
        let message =
            "the driver unpacks a binary into files, and this one is larger than `ulimit -f` allows";
        return Err(Error::new(OCLSHIM_ERROR_LIMIT_EXCEEDED, message));
    }
    Ok(())
}

impl Compiler {
    /// Gives a program that is not yet built, and writes each binary's own status.
    pub(crate) fn program_from_binaries(
        &self,
        binaries: &[(&Target, &[u8])],
        were_stored_by_oclshim: bool,
        statuses: &mut [Status],
    ) -> Result<NativeProgram> {
        let mut refusal = None;
        for ((target, binary), status) in binaries.iter().zip(&mut *statuses) {
            let error = check_binary(target, binary).err();
            *status = error.as_ref().map_or(CL_SUCCESS, |error| error.status);
            refusal = refusal.or(error.map(|error| error.about(&target.identity.device)));
        }
        refusal.map_or(Ok(()), Err)?;
        let ready = binaries
            .iter()
            .map(|(target, binary)| (target.device, ready_to_load(target, binary, were_stored_by_oclshim)));
        let ready: Vec<_> = ready.collect();
        let ready: Vec<_> = ready.iter().map(|(device, binary)| (*device, &**binary)).collect();
        self.native.program_from_binaries(&ready, statuses)
    }

    /// Makes one program of a binary for each of some devices. `source` is for messages.
    pub fn load(&self, stored: &[StoredBinary], source: Option<&Source>) -> Result<NativeProgram> {
        self.platform.past_the_layer(|| {
            stored.iter().for_each(|one| put_back(one.target, one.binary, one.driver_files));
            let binaries: Vec<_> = stored.iter().map(|one| (one.target, one.binary)).collect();
            let native = self.program_from_binaries(&binaries, true, &mut vec![0; binaries.len()])?;
            let alike = stored.chunk_by(|a, b| (a.flags, a.is_executable) == (b.flags, b.is_executable));
            for alike in alike.filter(|alike| alike[0].is_executable) {
                let (flags, targets) =
                    (alike[0].flags, Vec::from_iter(alike.iter().map(|one| one.target.clone())));
                check_flags(flags.unwrap_or_default(), &targets)?;
                let code = native.build(&devices_of(&targets), flags)?;
                self.check_build(
                    Step::Load,
                    code,
                    Some(&native),
                    source,
                    flags.unwrap_or_default(),
                    &targets,
                )?;
            }
            Ok(native)
        })
    }
}
