//! An owned `cl_kernel`.

use std::mem::ManuallyDrop;

use cl_sys::{CL_KERNEL_FUNCTION_NAME, cl_kernel, cl_uint};

use super::query::{self, Info, size_then_data};
use super::table::Api;
use crate::base::{Result, until_nul};

pub struct NativeKernel {
    pub(super) api: &'static Api,
    pub(super) address: usize,
}

impl NativeKernel {
    /// A view that owns no reference.
    ///
    /// # Safety
    /// `raw` is a kernel of `api` that outlives the result.
    pub unsafe fn borrow(api: &'static Api, raw: cl_kernel) -> ManuallyDrop<NativeKernel> {
        ManuallyDrop::new(NativeKernel { api, address: raw as usize })
    }

    pub fn raw(&self) -> cl_kernel {
        self.address as cl_kernel
    }

    /// Hands the reference to the caller.
    pub fn into_raw(self) -> cl_kernel {
        ManuallyDrop::new(self).raw()
    }

    pub fn name(&self) -> Result<Vec<u8>> {
        Ok(until_nul(&self.info(CL_KERNEL_FUNCTION_NAME)?).to_vec())
    }

    /// Only for platforms of OpenCL 1.2 or later.
    pub fn argument_info(&self, index: cl_uint, name: cl_uint) -> Result<Vec<u8>> {
        let get = self.api.clGetKernelArgInfo()?;
        // SAFETY: a live kernel, and a buffer of the size that `size_then_data` says.
        size_then_data("clGetKernelArgInfo", |size, value, needed| unsafe {
            get(self.raw(), index, name, size, value, needed)
        })
    }
}

impl Info for NativeKernel {
    fn info(&self, name: cl_uint) -> Result<Vec<u8>> {
        let get = self.api.clGetKernelInfo()?;
        // SAFETY: a live kernel, and a buffer of the size that `size_then_data` says.
        size_then_data("clGetKernelInfo", |size, value, needed| unsafe {
            get(self.raw(), name, size, value, needed)
        })
    }
}

impl Drop for NativeKernel {
    fn drop(&mut self) {
        // SAFETY: this value owns a reference.
        unsafe { query::release(self.api.clReleaseKernel(), self.raw()) }
    }
}
