//! The only launch that oclshim makes: one that has a worker's driver compile a kernel, and runs nothing.

use std::ptr;

use cl_sys::*;

use super::query::{self, Info, check, size_then_data};
use super::{Device, NativeKernel};
use crate::base::Result;

const LARGEST_ARGUMENT: usize = 1024;

impl NativeKernel {
    /// `groups` must come from the driver's profile. It fails for a kernel that takes an image or a sampler.
    pub(crate) fn launch_without_running(&self, device: Device, groups: [usize; 2]) -> Result<()> {
        for index in 0..self.number(CL_KERNEL_NUM_ARGS)? {
            self.set_blank_argument(index as cl_uint)?;
        }
        let local = self.required_group_size(device)?;
        let global = [local[0].saturating_mul(groups[0]), local[1].saturating_mul(groups[1]), local[2]];
        let (api, context) = (self.api, self.number(CL_KERNEL_CONTEXT)? as cl_context);
        let (create, enqueue, finish) =
            (api.clCreateCommandQueue()?, api.clEnqueueNDRangeKernel()?, api.clFinish()?);
        // SAFETY: the kernel's own context and device.
        let queue =
            query::create("clCreateCommandQueue", |code| unsafe { create(context, device.raw(), 0, code) })?;
        // SAFETY: a live queue, whose one reference is given up, and three sizes in each array.
        // No work-item runs, so none follows the blank pointers.
        unsafe {
            let (global, local, none) = (global.as_ptr(), local.as_ptr(), ptr::null_mut());
            let code = enqueue(queue, self.raw(), 3, ptr::null(), global, local, 0, ptr::null(), none);
            finish(queue);
            query::release(api.clReleaseCommandQueue(), queue);
            check(code, "clEnqueueNDRangeKernel")
        }
    }

    /// A binary may not tell an argument's type, so it tries zeros of each size, and then local memory.
    fn set_blank_argument(&self, index: cl_uint) -> Result<()> {
        let (set, zeros) = (self.api.clSetKernelArg()?, [0u64; LARGEST_ARGUMENT / 8]);
        // SAFETY: a live kernel, and a value that is null or has at least that size.
        let set = |size, value| check(unsafe { set(self.raw(), index, size, value) }, "clSetKernelArg");
        (1..=LARGEST_ARGUMENT)
            .find_map(|size| set(size, zeros.as_ptr().cast()).ok())
            .map_or_else(|| set(1, ptr::null()), Ok)
    }

    /// Ones, unless the kernel has `reqd_work_group_size`.
    fn required_group_size(&self, device: Device) -> Result<[usize; 3]> {
        let get = self.api.clGetKernelWorkGroupInfo()?;
        // SAFETY: a live kernel and its device, and a buffer of the size that `size_then_data` says.
        let sizes = size_then_data("clGetKernelWorkGroupInfo", |size, value, needed| unsafe {
            get(self.raw(), device.raw(), CL_KERNEL_COMPILE_WORK_GROUP_SIZE, size, value, needed)
        })?;
        let mut sizes = query::words(&sizes);
        Ok([(); 3].map(|()| sizes.next().unwrap_or(0).max(1)))
    }
}
