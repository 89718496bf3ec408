// An OpenCL application that does what its arguments say, in order:
//   NUMBER     builds a kernel that writes the number, runs it, and prints what it wrote
//   open=FILE  uses this loader from now on; close closes it
//   link       compiles and links from now on, in place of building
//   leak       keeps its programs and kernels from now on
//   unset      starts OpenCL, and then unsets OPENCL_LAYERS
//   platforms  prints the code and the count of clGetPlatformIDs; loader prints the loader's name
//   library    from now on oclshim's library gets the programs; adopt gives it the application's own
#define _GNU_SOURCE
#define CL_USE_DEPRECATED_OPENCL_1_1_APIS
#include <CL/cl.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#ifdef LIBRARY
#include <oclshim.h>
#endif

static void *loader;
static int links, leaks, uses_library, adopts;

#ifdef LINKED
#define CL(name) (loader ? (__typeof__(name) *)dlsym(loader, #name) : name)
#else
#define CL(name) ((__typeof__(name) *)dlsym(loader, #name))
#endif

#define OK(call) check(call, #call)
static void check(int code, const char *call) {
    if (code == 0)
        return;
    fprintf(stderr, "%s gave %d\n", call, code);
#ifdef LIBRARY
    fprintf(stderr, "%s\n", oclshim_last_error());
#endif
    exit(1);
}

static cl_kernel get_kernel(cl_context context, const char *source) {
    cl_int code;
    cl_kernel kernel;
    cl_program program = NULL;
    if (!uses_library) {
        program = CL(clCreateProgramWithSource)(context, 1, &source, NULL, &code);
        OK(code);
        if (links) {
            cl_program object = program;
            OK(CL(clCompileProgram)(object, 0, NULL, NULL, 0, NULL, NULL, NULL, NULL));
            program = CL(clLinkProgram)(context, 0, NULL, NULL, 1, &object, NULL, NULL, &code);
            OK(code);
            OK(CL(clReleaseProgram)(object));
        } else {
            OK(CL(clBuildProgram)(program, 0, NULL, NULL, NULL, NULL));
        }
    }
#ifdef LIBRARY
    if (uses_library || adopts) {
        oclshim_context adopted;
        oclshim_source text;
        oclshim_program theirs;
        if (adopts) {
            OK(oclshim_program_adopt(program, OCLSHIM_ADOPT_RETAIN, &theirs));
        } else {
            OK(oclshim_context_adopt(context, OCLSHIM_ADOPT_RETAIN, &adopted));
            OK(oclshim_source_create(OCLSHIM_SOURCE_TEXT, source, strlen(source), NULL, &text));
            OK(oclshim_program_get(adopted, text, NULL, NULL, &theirs));
        }
        OK(oclshim_program_create_kernel(theirs, "k", &kernel));
        return kernel;
    }
#endif
    kernel = CL(clCreateKernel)(program, "k", &code);
    OK(code);
    OK(leaks ? 0 : CL(clReleaseProgram)(program));
    return kernel;
}

static int run(const char *number) {
    char source[100];
    cl_platform_id platform;
    cl_device_id device;
    cl_int code, value = -1;
    const size_t one = 1;
    snprintf(source, sizeof source, "kernel void k(global int *o) { o[0] = %s; }\n", number);
    OK(CL(clGetPlatformIDs)(1, &platform, NULL));
    OK(CL(clGetDeviceIDs)(platform, CL_DEVICE_TYPE_ALL, 1, &device, NULL));
    cl_context context = CL(clCreateContext)(NULL, 1, &device, NULL, NULL, &code);
    OK(code);
    cl_kernel kernel = get_kernel(context, source);
    cl_command_queue queue = CL(clCreateCommandQueue)(context, device, 0, &code);
    OK(code);
    cl_mem buffer = CL(clCreateBuffer)(context, CL_MEM_COPY_HOST_PTR, sizeof value, &value, &code);
    OK(code);
    OK(CL(clSetKernelArg)(kernel, 0, sizeof buffer, &buffer));
    OK(CL(clEnqueueNDRangeKernel)(queue, kernel, 1, NULL, &one, &one, 0, NULL, NULL));
    OK(CL(clEnqueueReadBuffer)(queue, buffer, CL_TRUE, 0, sizeof value, &value, 0, NULL, NULL));
    OK(CL(clFinish)(queue));
    OK(CL(clReleaseMemObject)(buffer));
    OK(CL(clReleaseCommandQueue)(queue));
    OK(leaks ? 0 : CL(clReleaseKernel)(kernel));
    OK(CL(clReleaseContext)(context));
    return value;
}

static void print_loader(void) {
    enum { LOADER_VENDOR = 4 };
    char name[100] = "unnamed";
    cl_int (*get)(cl_uint, size_t, void *, size_t *) =
        CL(clGetExtensionFunctionAddress)("clGetICDLoaderInfoOCLICD");
    OK(get ? get(LOADER_VENDOR, sizeof name, name, NULL) : 0);
    printf("%s ", strstr(name, "OCL Icd") ? "ocl-icd" : "other");
}

int main(int argc, char **argv) {
    for (char **word = argv + 1; word < argv + argc; word++) {
        cl_uint count = 99;
        if (strncmp(*word, "open=", 5) == 0) {
            OK(!(loader = dlopen(*word + 5, RTLD_NOW)));
        } else if (strcmp(*word, "close") == 0) {
            OK(dlclose(loader));
        } else if (strcmp(*word, "link") == 0) {
            links = 1;
        } else if (strcmp(*word, "leak") == 0) {
            leaks = 1;
        } else if (strcmp(*word, "library") == 0) {
            uses_library = 1;
        } else if (strcmp(*word, "adopt") == 0) {
            adopts = 1;
        } else if (strcmp(*word, "unset") == 0) {
            OK(CL(clGetPlatformIDs)(0, NULL, &count));
            OK(unsetenv("OPENCL_LAYERS"));
        } else if (strcmp(*word, "platforms") == 0) {
            const cl_int code = CL(clGetPlatformIDs)(0, NULL, &count);
            printf("%d %u ", code, count);
        } else if (strcmp(*word, "loader") == 0) {
            print_loader();
        } else {
            printf("%d ", run(*word));
        }
    }
    return 0;
}
