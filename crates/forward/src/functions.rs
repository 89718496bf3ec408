//! Every function that a loader exports, by symbol version. tests/suites/doors checks the list against Khronos's
//! headers.

use std::ffi::c_void;
use std::mem::transmute;
use std::sync::atomic::AtomicPtr;
use std::sync::atomic::Ordering::Acquire;

use crate::export::{Ptr, Refusal};
use crate::setup;

/// The length of `cl_icd_dispatch`.
pub const SLOTS: usize = 151;

export! {
    "1.0" {
        0 clGetPlatformIDs(a: u32, b: Ptr, c: Ptr) -> i32;
        1 clGetPlatformInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
        2 clGetDeviceIDs(a: Ptr, b: u64, c: u32, d: Ptr, e: Ptr) -> i32;
        3 clGetDeviceInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
        4 clCreateContext(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, code: Ptr) -> Ptr, code;
        5 clCreateContextFromType(a: Ptr, b: u64, c: Ptr, d: Ptr, code: Ptr) -> Ptr, code;
        6 clRetainContext(a: Ptr) -> i32;
        7 clReleaseContext(a: Ptr) -> i32;
        8 clGetContextInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
        9 clCreateCommandQueue(a: Ptr, b: Ptr, c: u64, code: Ptr) -> Ptr, code;
        10 clRetainCommandQueue(a: Ptr) -> i32;
        11 clReleaseCommandQueue(a: Ptr) -> i32;
        12 clGetCommandQueueInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
        13 clSetCommandQueueProperty(a: Ptr, b: u64, c: u32, d: Ptr) -> i32;
        14 clCreateBuffer(a: Ptr, b: u64, c: usize, d: Ptr, code: Ptr) -> Ptr, code;
        15 clCreateImage2D(a: Ptr, b: u64, c: Ptr, d: usize, e: usize, f: usize, g: Ptr,
            code: Ptr) -> Ptr, code;
        16 clCreateImage3D(a: Ptr, b: u64, c: Ptr, d: usize, e: usize, f: usize, g: usize, h: usize, i: Ptr,
            code: Ptr) -> Ptr, code;
        17 clRetainMemObject(a: Ptr) -> i32;
        18 clReleaseMemObject(a: Ptr) -> i32;
        19 clGetSupportedImageFormats(a: Ptr, b: u64, c: u32, d: u32, e: Ptr, f: Ptr) -> i32;
        20 clGetMemObjectInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
        21 clGetImageInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
        22 clCreateSampler(a: Ptr, b: u32, c: u32, d: u32, code: Ptr) -> Ptr, code;
        23 clRetainSampler(a: Ptr) -> i32;
        24 clReleaseSampler(a: Ptr) -> i32;
        25 clGetSamplerInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
        26 clCreateProgramWithSource(a: Ptr, b: u32, c: Ptr, d: Ptr, code: Ptr) -> Ptr, code;
        27 clCreateProgramWithBinary(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, f: Ptr, code: Ptr) -> Ptr, code;
        28 clRetainProgram(a: Ptr) -> i32;
        29 clReleaseProgram(a: Ptr) -> i32;
        30 clBuildProgram(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, f: Ptr) -> i32;
        31 clUnloadCompiler() -> i32;
        32 clGetProgramInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
        33 clGetProgramBuildInfo(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: Ptr) -> i32;
        34 clCreateKernel(a: Ptr, b: Ptr, code: Ptr) -> Ptr, code;
        35 clCreateKernelsInProgram(a: Ptr, b: u32, c: Ptr, d: Ptr) -> i32;
        36 clRetainKernel(a: Ptr) -> i32;
        37 clReleaseKernel(a: Ptr) -> i32;
        38 clSetKernelArg(a: Ptr, b: u32, c: usize, d: Ptr) -> i32;
        39 clGetKernelInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
        40 clGetKernelWorkGroupInfo(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: Ptr) -> i32;
        41 clWaitForEvents(a: u32, b: Ptr) -> i32;
        42 clGetEventInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
        43 clRetainEvent(a: Ptr) -> i32;
        44 clReleaseEvent(a: Ptr) -> i32;
        45 clGetEventProfilingInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
        46 clFlush(a: Ptr) -> i32;
        47 clFinish(a: Ptr) -> i32;
        48 clEnqueueReadBuffer(a: Ptr, b: Ptr, c: u32, d: usize, e: usize, f: Ptr, g: u32, h: Ptr,
            i: Ptr) -> i32;
        49 clEnqueueWriteBuffer(a: Ptr, b: Ptr, c: u32, d: usize, e: usize, f: Ptr, g: u32, h: Ptr,
            i: Ptr) -> i32;
        50 clEnqueueCopyBuffer(a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: usize, g: u32, h: Ptr,
            i: Ptr) -> i32;
        51 clEnqueueReadImage(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: usize, g: usize, h: Ptr, i: u32,
            j: Ptr, k: Ptr) -> i32;
        52 clEnqueueWriteImage(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: usize, g: usize, h: Ptr, i: u32,
            j: Ptr, k: Ptr) -> i32;
        53 clEnqueueCopyImage(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: Ptr, g: u32, h: Ptr, i: Ptr) -> i32;
        54 clEnqueueCopyImageToBuffer(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: usize, g: u32, h: Ptr,
            i: Ptr) -> i32;
        55 clEnqueueCopyBufferToImage(a: Ptr, b: Ptr, c: Ptr, d: usize, e: Ptr, f: Ptr, g: u32, h: Ptr,
            i: Ptr) -> i32;
        56 clEnqueueMapBuffer(a: Ptr, b: Ptr, c: u32, d: u64, e: usize, f: usize, g: u32, h: Ptr, i: Ptr,
            code: Ptr) -> Ptr, code;
        57 clEnqueueMapImage(a: Ptr, b: Ptr, c: u32, d: u64, e: Ptr, f: Ptr, g: Ptr, h: Ptr, i: u32, j: Ptr,
            k: Ptr, code: Ptr) -> Ptr, code;
        58 clEnqueueUnmapMemObject(a: Ptr, b: Ptr, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32;
        59 clEnqueueNDRangeKernel(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr, g: u32, h: Ptr,
            i: Ptr) -> i32;
        60 clEnqueueTask(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32;
        61 clEnqueueNativeKernel(a: Ptr, b: Ptr, c: Ptr, d: usize, e: u32, f: Ptr, g: Ptr, h: u32, i: Ptr,
            j: Ptr) -> i32;
        62 clEnqueueMarker(a: Ptr, b: Ptr) -> i32;
        63 clEnqueueWaitForEvents(a: Ptr, b: u32, c: Ptr) -> i32;
        64 clEnqueueBarrier(a: Ptr) -> i32;
        65 clGetExtensionFunctionAddress(a: Ptr) -> Ptr;
        66 clCreateFromGLBuffer(a: Ptr, b: u64, c: u32, code: Ptr) -> Ptr, code;
        67 clCreateFromGLTexture2D(a: Ptr, b: u64, c: u32, d: i32, e: u32, code: Ptr) -> Ptr, code;
        68 clCreateFromGLTexture3D(a: Ptr, b: u64, c: u32, d: i32, e: u32, code: Ptr) -> Ptr, code;
        69 clCreateFromGLRenderbuffer(a: Ptr, b: u64, c: u32, code: Ptr) -> Ptr, code;
        70 clGetGLObjectInfo(a: Ptr, b: Ptr, c: Ptr) -> i32;
        71 clGetGLTextureInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
        72 clEnqueueAcquireGLObjects(a: Ptr, b: u32, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32;
        73 clEnqueueReleaseGLObjects(a: Ptr, b: u32, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32;
        74 clGetGLContextInfoKHR(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
        119 clCreateFromEGLImageKHR(a: Ptr, b: Ptr, c: Ptr, d: u64, e: Ptr, code: Ptr) -> Ptr, code;
        120 clEnqueueAcquireEGLObjectsKHR(a: Ptr, b: u32, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32;
        121 clEnqueueReleaseEGLObjectsKHR(a: Ptr, b: u32, c: Ptr, d: u32, e: Ptr, f: Ptr) -> i32;
        122 clCreateEventFromEGLSyncKHR(a: Ptr, b: Ptr, c: Ptr, code: Ptr) -> Ptr, code;
    }
    "1.1" {
        81 clSetEventCallback(a: Ptr, b: i32, c: Ptr, d: Ptr) -> i32;
        82 clCreateSubBuffer(a: Ptr, b: u64, c: u32, d: Ptr, code: Ptr) -> Ptr, code;
        83 clSetMemObjectDestructorCallback(a: Ptr, b: Ptr, c: Ptr) -> i32;
        84 clCreateUserEvent(a: Ptr, code: Ptr) -> Ptr, code;
        85 clSetUserEventStatus(a: Ptr, b: i32) -> i32;
        86 clEnqueueReadBufferRect(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr, g: usize, h: usize,
            i: usize, j: usize, k: Ptr, l: u32, m: Ptr, n: Ptr) -> i32;
        87 clEnqueueWriteBufferRect(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr, g: usize, h: usize,
            i: usize, j: usize, k: Ptr, l: u32, m: Ptr, n: Ptr) -> i32;
        88 clEnqueueCopyBufferRect(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: Ptr, g: usize, h: usize,
            i: usize, j: usize, k: u32, l: Ptr, m: Ptr) -> i32;
        89 clCreateSubDevicesEXT(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32;
        90 clRetainDeviceEXT(a: Ptr) -> i32;
        91 clReleaseDeviceEXT(a: Ptr) -> i32;
        92 clCreateEventFromGLsyncKHR(a: Ptr, b: Ptr, code: Ptr) -> Ptr, code;
    }
    "1.2" {
        93 clCreateSubDevices(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32;
        94 clRetainDevice(a: Ptr) -> i32;
        95 clReleaseDevice(a: Ptr) -> i32;
        96 clCreateImage(a: Ptr, b: u64, c: Ptr, d: Ptr, e: Ptr, code: Ptr) -> Ptr, code;
        97 clCreateProgramWithBuiltInKernels(a: Ptr, b: u32, c: Ptr, d: Ptr, code: Ptr) -> Ptr, code;
        98 clCompileProgram(a: Ptr, b: u32, c: Ptr, d: Ptr, e: u32, f: Ptr, g: Ptr, h: Ptr, i: Ptr) -> i32;
        99 clLinkProgram(a: Ptr, b: u32, c: Ptr, d: Ptr, e: u32, f: Ptr, g: Ptr, h: Ptr,
            code: Ptr) -> Ptr, code;
        100 clUnloadPlatformCompiler(a: Ptr) -> i32;
        101 clGetKernelArgInfo(a: Ptr, b: u32, c: u32, d: usize, e: Ptr, f: Ptr) -> i32;
        102 clEnqueueFillBuffer(a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: usize, g: u32, h: Ptr,
            i: Ptr) -> i32;
        103 clEnqueueFillImage(a: Ptr, b: Ptr, c: Ptr, d: Ptr, e: Ptr, f: u32, g: Ptr, h: Ptr) -> i32;
        104 clEnqueueMigrateMemObjects(a: Ptr, b: u32, c: Ptr, d: u64, e: u32, f: Ptr, g: Ptr) -> i32;
        105 clEnqueueMarkerWithWaitList(a: Ptr, b: u32, c: Ptr, d: Ptr) -> i32;
        106 clEnqueueBarrierWithWaitList(a: Ptr, b: u32, c: Ptr, d: Ptr) -> i32;
        107 clGetExtensionFunctionAddressForPlatform(a: Ptr, b: Ptr) -> Ptr;
        108 clCreateFromGLTexture(a: Ptr, b: u64, c: u32, d: i32, e: u32, code: Ptr) -> Ptr, code;
    }
    "2.0" {
        123 clCreateCommandQueueWithProperties(a: Ptr, b: Ptr, c: Ptr, code: Ptr) -> Ptr, code;
        124 clCreatePipe(a: Ptr, b: u64, c: u32, d: u32, e: Ptr, code: Ptr) -> Ptr, code;
        125 clGetPipeInfo(a: Ptr, b: u32, c: usize, d: Ptr, e: Ptr) -> i32;
        126 clSVMAlloc(a: Ptr, b: u64, c: usize, d: u32) -> Ptr;
        127 clSVMFree(a: Ptr, b: Ptr) -> ();
        128 clEnqueueSVMFree(a: Ptr, b: u32, c: Ptr, d: Ptr, e: Ptr, f: u32, g: Ptr, h: Ptr) -> i32;
        129 clEnqueueSVMMemcpy(a: Ptr, b: u32, c: Ptr, d: Ptr, e: usize, f: u32, g: Ptr, h: Ptr) -> i32;
        130 clEnqueueSVMMemFill(a: Ptr, b: Ptr, c: Ptr, d: usize, e: usize, f: u32, g: Ptr, h: Ptr) -> i32;
        131 clEnqueueSVMMap(a: Ptr, b: u32, c: u64, d: Ptr, e: usize, f: u32, g: Ptr, h: Ptr) -> i32;
        132 clEnqueueSVMUnmap(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr) -> i32;
        133 clCreateSamplerWithProperties(a: Ptr, b: Ptr, code: Ptr) -> Ptr, code;
        134 clSetKernelArgSVMPointer(a: Ptr, b: u32, c: Ptr) -> i32;
        135 clSetKernelExecInfo(a: Ptr, b: u32, c: usize, d: Ptr) -> i32;
        136 clGetKernelSubGroupInfoKHR(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: usize, g: Ptr,
            h: Ptr) -> i32;
    }
    "2.1" {
        137 clCloneKernel(a: Ptr, code: Ptr) -> Ptr, code;
        138 clCreateProgramWithIL(a: Ptr, b: Ptr, c: usize, code: Ptr) -> Ptr, code;
        139 clEnqueueSVMMigrateMem(a: Ptr, b: u32, c: Ptr, d: Ptr, e: u64, f: u32, g: Ptr, h: Ptr) -> i32;
        140 clGetDeviceAndHostTimer(a: Ptr, b: Ptr, c: Ptr) -> i32;
        141 clGetHostTimer(a: Ptr, b: Ptr) -> i32;
        142 clGetKernelSubGroupInfo(a: Ptr, b: Ptr, c: u32, d: usize, e: Ptr, f: usize, g: Ptr,
            h: Ptr) -> i32;
        143 clSetDefaultDeviceCommandQueue(a: Ptr, b: Ptr, c: Ptr) -> i32;
    }
    "2.2" {
        144 clSetProgramReleaseCallback(a: Ptr, b: Ptr, c: Ptr) -> i32;
        145 clSetProgramSpecializationConstant(a: Ptr, b: u32, c: usize, d: Ptr) -> i32;
    }
    "3.0" {
        146 clCreateBufferWithProperties(a: Ptr, b: Ptr, c: u64, d: usize, e: Ptr, code: Ptr) -> Ptr, code;
        147 clCreateImageWithProperties(a: Ptr, b: Ptr, c: u64, d: Ptr, e: Ptr, f: Ptr,
            code: Ptr) -> Ptr, code;
        148 clSetContextDestructorCallback(a: Ptr, b: Ptr, c: Ptr) -> i32;
    }
    "3.1" {
        150 clGetKernelSuggestedLocalWorkSize(a: Ptr, b: Ptr, c: u32, d: Ptr, e: Ptr, f: Ptr) -> i32;
    }
}
