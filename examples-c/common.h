/* What the examples share: ending on an error, and launching a kernel with plain OpenCL. */
#ifndef COMMON_H
#define COMMON_H

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <oclshim.h>
#include <stdio.h>
#include <stdlib.h>

static inline void check(oclshim_status status) {
    if (status != OCLSHIM_OK) {
        fprintf(stderr, "%s\n", oclshim_last_error());
        exit(1);
    }
}

/* oclshim has words for the codes of your own OpenCL calls too. */
static inline void check_cl(cl_int code) {
    if (code != CL_SUCCESS) {
        fprintf(stderr, "%s: %s\n", oclshim_status_name(code), oclshim_status_description(code));
        exit(1);
    }
}

/* Runs a kernel that takes one int in global memory, and gives what it leaves there. */
static inline int launch(cl_kernel kernel, int value) {
    cl_context context;
    cl_device_id device;
    cl_int code;
    const size_t one = 1;
    check_cl(clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof context, &context, NULL));
    check_cl(clGetContextInfo(context, CL_CONTEXT_DEVICES, sizeof device, &device, NULL));
    cl_command_queue queue = clCreateCommandQueue(context, device, 0, &code);
    check_cl(code);
    cl_mem buffer = clCreateBuffer(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, &code);
    check_cl(code);
    check_cl(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    check_cl(clEnqueueNDRangeKernel(queue, kernel, 1, NULL, &one, NULL, 0, NULL, NULL));
    check_cl(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    clReleaseMemObject(buffer);
    clReleaseCommandQueue(queue);
    return value;
}

#endif
