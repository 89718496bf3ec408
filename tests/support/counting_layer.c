// A layer that adds a line to the file COUNTED_BUILDS for each build, compile and link that it sees:
// "source" or "binary", "compile", "link". Beneath oclshim, it counts what reaches the driver.
#include <CL/cl_layer.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

typedef void(CL_CALLBACK *Callback)(cl_program, void *);

static const cl_icd_dispatch *below;
static cl_icd_dispatch own;

static void note(const char *line) {
    // `oclshim cache wait` gives a store its layers, but not their variables.
    if (!getenv("COUNTED_BUILDS"))
        return;
    FILE *file = fopen(getenv("COUNTED_BUILDS"), "a");
    if (!file)
        abort();
    fputs(line, file);
    fclose(file);
}

static cl_int build(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                    Callback callback, void *data) {
    size_t source_size = 0;
    below->clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, NULL, &source_size);
    note(source_size > 1 ? "source\n" : "binary\n");
    return below->clBuildProgram(program, count, devices, options, callback, data);
}

static cl_int compile(cl_program program, cl_uint count, const cl_device_id *devices, const char *options,
                      cl_uint header_count, const cl_program *headers, const char **names, Callback callback,
                      void *data) {
    note("compile\n");
    return below->clCompileProgram(program, count, devices, options, header_count, headers, names, callback,
                                   data);
}

static cl_program link_parts(cl_context context, cl_uint count, const cl_device_id *devices,
                             const char *options, cl_uint input_count, const cl_program *inputs,
                             Callback callback, void *data, cl_int *code) {
    note("link\n");
    return below->clLinkProgram(context, count, devices, options, input_count, inputs, callback, data, code);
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
    own.clCompileProgram = compile;
    own.clLinkProgram = link_parts;
    *own_count = count < known ? count : known;
    *table = &own;
    return CL_SUCCESS;
}

// Newer loaders want these two.
cl_int clInitLayerWithProperties(cl_uint count, const cl_icd_dispatch *target, cl_uint *own_count,
                                 const cl_icd_dispatch **table, const cl_properties *properties) {
    (void)properties;
    return clInitLayer(count, target, own_count, table);
}

cl_int clDeinitLayer(void) { return CL_SUCCESS; }
