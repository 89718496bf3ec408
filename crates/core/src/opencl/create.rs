//! The calls by which a context makes programs.

use std::ffi::{c_char, c_void};
use std::ptr;

use cl_sys::*;

use super::device::{Device, raw_devices};
use super::query::{self, array, c_string, check};
use super::table::signature;
use super::{NativeContext, NativeProgram};
use crate::base::Result;

impl NativeContext {
    fn program(&self, function: &str, call: impl FnOnce(*mut cl_int) -> cl_program) -> Result<NativeProgram> {
        let raw = query::create(function, call)?;
        Ok(NativeProgram { api: self.api, address: raw as usize })
    }

    pub fn program_from_text(&self, text: &[u8]) -> Result<NativeProgram> {
        let create = self.api.clCreateProgramWithSource()?;
        // A length of 0 means NUL-terminated, and rusticl aborts on exporting an empty source.
        let text = if text.is_empty() { b"\n" } else { text };
        // Some drivers look for a terminator even when they are given a length.
        let terminated = [text, b"\0"].concat();
        let mut strings = [terminated.as_ptr().cast::<c_char>()];
        // SAFETY: a valid context, and one string with its length.
        self.program("clCreateProgramWithSource", |code| unsafe {
            create(self.raw(), 1, strings.as_mut_ptr(), &text.len(), code)
        })
    }

    /// Writes each binary's own status to `statuses`, which is as long as `binaries`.
    pub fn program_from_binaries(
        &self,
        binaries: &[(Device, &[u8])],
        statuses: &mut [cl_int],
    ) -> Result<NativeProgram> {
        assert_eq!(binaries.len(), statuses.len());
        let create = self.api.clCreateProgramWithBinary()?;
        let ids: Vec<cl_device_id> = binaries.iter().map(|(device, _)| device.raw()).collect();
        let sizes: Vec<usize> = binaries.iter().map(|(_, bytes)| bytes.len()).collect();
        let mut starts: Vec<*const u8> = binaries.iter().map(|(_, bytes)| bytes.as_ptr()).collect();
        // Drivers leave statuses unwritten on some paths; those take the call's own.
        const UNWRITTEN: cl_int = cl_int::MAX;
        statuses.fill(UNWRITTEN);
        // SAFETY: a valid context, and four arrays of one length.
        let program = self.program("clCreateProgramWithBinary", |code| unsafe {
            let (count, statuses) = (ids.len() as cl_uint, statuses.as_mut_ptr());
            create(self.raw(), count, array(&ids), sizes.as_ptr(), starts.as_mut_ptr(), statuses, code)
        });
        let overall = program.as_ref().map_or_else(|error| error.status, |_| CL_SUCCESS);
        statuses.iter_mut().filter(|status| **status == UNWRITTEN).for_each(|status| *status = overall);
        let program = program?;
        statuses.iter().try_for_each(|status| check(*status, "clCreateProgramWithBinary"))?;
        Ok(program)
    }

    pub fn program_from_il(&self, il: &[u8]) -> Result<NativeProgram> {
        let platform = self.platform()?;
        let create = match platform.require((2, 1), "SPIR-V") {
            Ok(()) => self.api.clCreateProgramWithIL()?,
            Err(too_old) => {
                let address = platform.extension_function(c"clCreateProgramWithILKHR")?;
                // SAFETY: cl_khr_il_program gives its function the signature of the core one.
                unsafe {
                    std::mem::transmute::<*mut c_void, Option<signature::clCreateProgramWithIL>>(address)
                }
                .ok_or(too_old)?
            }
        };
        // SAFETY: a valid context, and bytes with their length.
        self.program("clCreateProgramWithIL", |code| unsafe {
            create(self.raw(), il.as_ptr().cast(), il.len(), code)
        })
    }

    pub fn require_builtin_kernels(&self) -> Result<()> {
        self.platform()?.require((1, 2), "using built-in kernels")
    }

    pub fn program_from_builtin_kernels(&self, devices: &[Device], names: &[u8]) -> Result<NativeProgram> {
        self.require_builtin_kernels()?;
        let create = self.api.clCreateProgramWithBuiltInKernels()?;
        let (ids, names) = (raw_devices(devices), c_string(names)?);
        // SAFETY: a valid context whose platform has the function, counted devices and a C string.
        self.program("clCreateProgramWithBuiltInKernels", |code| unsafe {
            create(self.raw(), ids.len() as cl_uint, array(&ids), names.as_ptr(), code)
        })
    }

    /// The driver's code, and its program, which on failure some drivers give for the log's sake.
    pub fn link(
        &self,
        devices: &[Device],
        flags: Option<&[u8]>,
        inputs: &[&NativeProgram],
    ) -> Result<(cl_int, Option<NativeProgram>)> {
        self.platform()?.require((1, 2), "linking")?;
        let link = self.api.clLinkProgram()?;
        let (ids, flags) = (raw_devices(devices), flags.map(c_string).transpose()?);
        let flags = flags.as_ref().map_or(ptr::null(), |flags| flags.as_ptr());
        let inputs: Vec<cl_program> = inputs.iter().map(|input| input.raw()).collect();
        let (device_count, input_count) = (ids.len() as cl_uint, inputs.len() as cl_uint);
        let mut code = CL_SUCCESS;
        // SAFETY: a valid context whose platform has the function, and counted live objects.
        let raw = unsafe {
            let no_data = ptr::null_mut();
            link(
                self.raw(),
                device_count,
                array(&ids),
                flags,
                input_count,
                array(&inputs),
                None,
                no_data,
                &mut code,
            )
        };
        Ok((code, (!raw.is_null()).then(|| NativeProgram { api: self.api, address: raw as usize })))
    }
}
