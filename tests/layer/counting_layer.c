// A layer that adds a line to the file COUNTED_BUILDS for each build that it sees:
// "source" or "binary". Beneath oclshim, it counts what reaches the driver.
#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static const cl_icd_dispatch *below;
static cl_icd_dispatch own;

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    void(CL_CALLBACK *callback)(cl_program, void *), void *data) {
    size_t source_size = 0;
    below->clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &source_size);
    FILE *file = fopen(getenv("COUNTED_BUILDS"), "a");
    if (!file)
        abort();
    fputs(source_size > 1 ? "source\n" : "binary\n", file);
    fclose(file);
    return below->clBuildProgram(program, count, devices, options, callback, data);
}

cl_int clGetLayerInfo(cl_layer_info name, size_t capacity, void *value, size_t *needed) {
    const cl_layer_api_version version = CL_LAYER_API_VERSION_100;
    if (name != CL_LAYER_API_VERSION || (value && capacity < sizeof version))
        return CL_INVALID_VALUE;
    if (value)
        memcpy(value, &version, sizeof version);
    if (needed)
        *needed = sizeof version;
    return CL_SUCCESS;
}

cl_int clInitLayer(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                   const cl_icd_dispatch **table) {
    const cl_uint known = sizeof own / sizeof(void *);
    below = target;
    own.clBuildProgram = build;
    *own_count = count < known ? count : known;
    *table = &own;
    return CL_SUCCESS;
}
