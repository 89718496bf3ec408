// A loader that calls OpenCL by name: as it starts, and to build a twin of each program.
// Its other functions are those of the loader that it links.
#define _GNU_SOURCE
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdlib.h>

#define NEXT(name) ((__typeof__(name) *)dlsym(RTLD_NEXT, #name))

void *clGetExtensionFunctionAddress(const char *name) {
    cl_uint count;
    if (clGetPlatformIDs(0, NULL, &count) != CL_SUCCESS)
        abort();
    return NEXT(clGetExtensionFunctionAddress)(name);
}

cl_int clBuildProgram(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      void (*callback)(cl_program, void *), void *data) {
    static int is_twin;
    char source[1000] = "";
    const char *text = source;
    cl_context context;
    clGetProgramInfo(program, CL_PROGRAM_SOURCE, sizeof source, source, NULL);
    clGetProgramInfo(program, CL_PROGRAM_CONTEXT, sizeof context, &context, NULL);
    if (*source && !is_twin) {
        is_twin = 1;
        cl_program twin = clCreateProgramWithSource(context, 1, &text, NULL, NULL);
        if (clBuildProgram(twin, count, devices, options, NULL, NULL) != CL_SUCCESS)
            abort();
        clReleaseProgram(twin);
        is_twin = 0;
    }
    return NEXT(clBuildProgram)(program, count, devices, options, callback, data);
}
