//! An owned `cl_program`.

use std::ffi::{CString, c_char};
use std::{mem, ptr};

use cl_sys::*;

use super::device::{Device, raw_devices};
use super::query::{self, Info, array, c_string, check, size_then_data};
use super::table::Api;
use super::{NativeContext, NativeKernel};
use crate::base::limits::MAX_BLOB_SIZE;
use crate::base::{Error, Result, check_limit, until_nul};
use crate::os::process;

pub struct NativeProgram {
    pub(super) api: &'static Api,
    pub(super) address: usize,
}

impl NativeProgram {
    /// Takes a new reference.
    ///
    /// # Safety
    /// `raw` is a live program of `api`.
    pub unsafe fn retain(api: &'static Api, raw: cl_program) -> Result<NativeProgram> {
        // SAFETY: by the contract above.
        check(unsafe { api.clRetainProgram()?(raw) }, "clRetainProgram")?;
        process::watch_for_exit();
        Ok(NativeProgram { api, address: raw as usize })
    }

    /// Takes over a reference.
    ///
    /// # Safety
    /// The caller owns a reference to `raw`, a program of `api`, and gives it up.
    pub unsafe fn take(api: &'static Api, raw: cl_program) -> NativeProgram {
        NativeProgram { api, address: raw as usize }
    }

    /// A view that owns no reference.
    ///
    /// # Safety
    /// `raw` is a program of `api` that outlives the result.
    pub unsafe fn borrow(api: &'static Api, raw: cl_program) -> mem::ManuallyDrop<NativeProgram> {
        mem::ManuallyDrop::new(NativeProgram { api, address: raw as usize })
    }

    pub fn duplicate(&self) -> Result<NativeProgram> {
        // SAFETY: this value keeps the program alive.
        unsafe { NativeProgram::retain(self.api, self.raw()) }
    }

    pub fn raw(&self) -> cl_program {
        self.address as cl_program
    }

    pub fn context(&self) -> Result<NativeContext> {
        let raw = self.number(CL_PROGRAM_CONTEXT)? as cl_context;
        // SAFETY: a program keeps its context alive.
        unsafe { NativeContext::retain(self.api, raw) }
    }

    /// They last as long as the program.
    pub fn devices(&self) -> Result<Vec<Device>> {
        let ids = self.info(CL_PROGRAM_DEVICES)?;
        Ok(query::words(&ids).map(|address| Device { api: self.api, address }).collect())
    }

    /// Gives the driver's code. No devices means all.
    pub fn build(&self, devices: &[Device], flags: Option<&[u8]>) -> Result<cl_int> {
        let build = self.api.clBuildProgram()?;
        let (ids, flags) = (raw_devices(devices), flags.map(c_string).transpose()?);
        let flags = flags.as_ref().map_or(ptr::null(), |flags| flags.as_ptr());
        // SAFETY: a live program, counted devices, and a C string or NULL.
        Ok(unsafe { build(self.raw(), ids.len() as cl_uint, array(&ids), flags, None, ptr::null_mut()) })
    }

    /// Gives the driver's code. No devices means all.
    pub fn compile(
        &self,
        devices: &[Device],
        flags: Option<&[u8]>,
        headers: &[(&[u8], NativeProgram)],
    ) -> Result<cl_int> {
        self.context()?.platform()?.require((1, 2), "compiling without linking")?;
        let compile = self.api.clCompileProgram()?;
        let (ids, flags) = (raw_devices(devices), flags.map(c_string).transpose()?);
        let flags = flags.as_ref().map_or(ptr::null(), |flags| flags.as_ptr());
        let names: Vec<CString> = headers.iter().map(|(name, _)| c_string(name)).collect::<Result<_>>()?;
        let names: Vec<*const c_char> = names.iter().map(|name| name.as_ptr()).collect();
        let texts: Vec<cl_program> = headers.iter().map(|(_, text)| text.raw()).collect();
        let (device_count, header_count) = (ids.len() as cl_uint, texts.len() as cl_uint);
        // SAFETY: a live program whose platform has the function, and counted
        // arrays, which the driver only reads.
        Ok(unsafe {
            let (names, no_data) = (array(&names).cast_mut(), ptr::null_mut());
            compile(
                self.raw(),
                device_count,
                array(&ids),
                flags,
                header_count,
                array(&texts),
                names,
                None,
                no_data,
            )
        })
    }

    pub fn build_info(&self, device: Device, name: cl_uint) -> Result<Vec<u8>> {
        let get = self.api.clGetProgramBuildInfo()?;
        // SAFETY: live objects, and a buffer of the size that `size_then_data` says.
        size_then_data("clGetProgramBuildInfo", |size, value, needed| unsafe {
            get(self.raw(), device.raw(), name, size, value, needed)
        })
    }

    pub fn build_text(&self, device: Device, name: cl_uint) -> Result<Vec<u8>> {
        Ok(until_nul(&self.build_info(device, name)?).to_vec())
    }

    pub fn build_state(&self, device: Device) -> Result<cl_build_status> {
        Ok(query::number(&self.build_info(device, CL_PROGRAM_BUILD_STATUS)?)? as cl_build_status)
    }

    /// A `CL_PROGRAM_BINARY_TYPE_*`. OpenCL 1.1 has no such query, and only executables.
    pub fn binary_type(&self, device: Device) -> u32 {
        let answer = self.build_info(device, CL_PROGRAM_BINARY_TYPE);
        answer.and_then(|bytes| query::number(&bytes)).unwrap_or(CL_PROGRAM_BINARY_TYPE_EXECUTABLE) as u32
    }

    fn binary_sizes(&self) -> Result<Vec<usize>> {
        let sizes: Vec<usize> = query::words(&self.info(CL_PROGRAM_BINARY_SIZES)?).collect();
        let total = sizes.iter().fold(0usize, |total, size| total.saturating_add(*size));
        check_limit("the size of the program's binaries", total, MAX_BLOB_SIZE)?;
        Ok(sizes)
    }

    /// OpenCL does not tell the driver how large the buffers are, and a binary may have grown since its size was
    /// queried. Oclgrind serialises it for each query, with the names of all metadata in the context, to which
    /// another thread's build adds. So the buffers have room to spare, and a copy is accepted only if the sizes are
    /// unchanged after it.
    fn copy_binaries(&self, slots: usize) -> Result<Vec<Vec<u8>>> {
        const SPARE: usize = 1 << 20;
        const TRIES: usize = 16;
        let get = self.api.clGetProgramInfo()?;
        let mut sizes = self.binary_sizes()?;
        for _ in 0..TRIES {
            // Pages that are never written cost nothing.
            let room = |size: &usize| vec![0u8; if *size == 0 { 0 } else { 2 * size + SPARE }];
            let mut binaries: Vec<Vec<u8>> = sizes.iter().map(room).collect();
            let start =
                |binary: &mut Vec<u8>| if binary.is_empty() { ptr::null_mut() } else { binary.as_mut_ptr() };
            let mut starts: Vec<*mut u8> = binaries.iter_mut().map(start).collect();
            starts.resize(starts.len().max(slots), ptr::null_mut());
            let (capacity, value) = (size_of_val(&starts[..]), starts.as_mut_ptr().cast());
            // SAFETY: a slot for every device, each null or a buffer of more than the size that the driver gave.
            let code = unsafe { get(self.raw(), CL_PROGRAM_BINARIES, capacity, value, ptr::null_mut()) };
            check(code, "clGetProgramInfo")?;
            if mem::replace(&mut sizes, self.binary_sizes()?) == sizes {
                binaries.iter_mut().zip(sizes).for_each(|(binary, size)| binary.truncate(size));
                return Ok(binaries);
            }
        }
        Err(Error::new(CL_INVALID_PROGRAM_EXECUTABLE, "the size of the driver's binary keeps changing"))
    }

    /// The binary of each of `built`: the devices of the last successful build, in its order.
    /// Ask only after success, since rusticl aborts otherwise.
    pub fn binaries(&self, built: &[Device]) -> Result<Vec<Vec<u8>>> {
        let devices = self.devices()?;
        let binaries = self.copy_binaries(devices.len())?;
        // After a build for some devices, PoCL 3.1 lists only theirs.
        let owners = if binaries.len() == devices.len() { &devices } else { built };
        let binary_of = |device: &Device| {
            // PoCL lists sub-devices as their parent.
            let only = (binaries.len() == 1 && !devices.contains(device)).then_some(0);
            let index = owners.iter().position(|owner| owner == device).or(only);
            match index.and_then(|index| binaries.get(index)) {
                Some(binary) if !binary.is_empty() => Ok(binary.clone()),
                _ => Err(Error::new(
                    CL_INVALID_PROGRAM_EXECUTABLE,
                    "the driver gave an empty or incomplete binary",
                )),
            }
        };
        built.iter().map(binary_of).collect()
    }

    /// It creates no kernel, except on OpenCL 1.1, which lacks the query.
    pub fn kernel_names(&self) -> Result<Vec<Vec<u8>>> {
        let Ok(names) = self.info(CL_PROGRAM_KERNEL_NAMES) else {
            return self.kernels()?.iter().map(NativeKernel::name).collect();
        };
        Ok(until_nul(&names)
            .split(|byte| *byte == b';')
            .filter(|name| !name.is_empty())
            .map(Vec::from)
            .collect())
    }

    pub fn kernel(&self, name: &[u8]) -> Result<NativeKernel> {
        let (create, name) = (self.api.clCreateKernel()?, c_string(name)?);
        // SAFETY: a live program and a C string.
        let raw = query::create("clCreateKernel", |code| unsafe { create(self.raw(), name.as_ptr(), code) })?;
        Ok(NativeKernel { api: self.api, address: raw as usize })
    }

    pub fn kernels(&self) -> Result<Vec<NativeKernel>> {
        let create = self.api.clCreateKernelsInProgram()?;
        // SAFETY: a live program, and room for as many handles as `count_then_handles` says.
        let call = |room, kernels, count| unsafe { create(self.raw(), room, kernels, count) };
        let kernels = query::count_then_handles("clCreateKernelsInProgram", CL_SUCCESS, call)?;
        let made = kernels.into_iter().filter(|raw| !raw.is_null());
        Ok(made.map(|raw| NativeKernel { api: self.api, address: raw as usize }).collect())
    }
}

impl Info for NativeProgram {
    fn info(&self, name: cl_uint) -> Result<Vec<u8>> {
        if name == CL_PROGRAM_BINARIES {
            return Err(Error::argument(
                "CL_PROGRAM_BINARIES writes through pointers; use oclshim_program_binary",
            ));
        }
        // With no kernels, this query crashes NVIDIA's driver and fails on Intel's.
        if name == CL_PROGRAM_KERNEL_NAMES && self.number(CL_PROGRAM_NUM_KERNELS) == Ok(0) {
            return Ok(vec![0]);
        }
        let get = self.api.clGetProgramInfo()?;
        // SAFETY: a live program, and a buffer of the size that `size_then_data` says.
        size_then_data("clGetProgramInfo", |size, value, needed| unsafe {
            get(self.raw(), name, size, value, needed)
        })
    }
}

impl Drop for NativeProgram {
    fn drop(&mut self) {
        // SAFETY: this value owns a reference.
        unsafe { query::release(self.api.clReleaseProgram(), self.raw()) }
    }
}
