// What the loader looks for in a driver.
#include "gpu.hpp"

#include <cstdint>
#include <cstring>
#include <dlfcn.h>
#include <sys/mman.h>
#include <unistd.h>

#define EXPORTED extern "C" __attribute__((visibility("default")))

cl_icd_dispatch gpu::real;

static cl_platform_id open_driver() {
    void *driver = dlopen(DRIVER, RTLD_LAZY);
    if (!driver) {
        fprintf(stderr, "%s\n", dlerror());
        return nullptr;
    }
    cl_platform_id platform;
    const auto list = reinterpret_cast<clIcdGetPlatformIDsKHR_fn>(dlsym(driver, "clIcdGetPlatformIDsKHR"));
    if (list(1, &platform, nullptr) != CL_SUCCESS)
        return nullptr;

    // All of a driver's objects share one table, which may be read-only.
    cl_icd_dispatch *table = *reinterpret_cast<cl_icd_dispatch **>(platform);
    const uintptr_t start = reinterpret_cast<uintptr_t>(table), offset = start % getpagesize();
    mprotect(reinterpret_cast<void *>(start - offset), offset + sizeof *table, PROT_READ | PROT_WRITE);
    gpu::real = *table;
    gpu::adapt(*table);
    gpu::replace_queues_and_buffers(*table);
    return platform;
}

EXPORTED cl_int clIcdGetPlatformIDsKHR(cl_uint room, cl_platform_id *platforms, cl_uint *count) {
    static const cl_platform_id platform = open_driver();
    if (count)
        *count = platform != nullptr;
    if (room && platforms)
        *platforms = platform;
    return platform ? CL_SUCCESS : CL_PLATFORM_NOT_FOUND_KHR;
}

EXPORTED cl_int clGetPlatformInfo(cl_platform_id platform, cl_platform_info name, size_t capacity,
                                  void *value, size_t *needed) {
    return gpu::real.clGetPlatformInfo(platform, name, capacity, value, needed);
}

EXPORTED void *clGetExtensionFunctionAddress(const char *name) {
    if (!strcmp(name, "clIcdGetPlatformIDsKHR"))
        return reinterpret_cast<void *>(clIcdGetPlatformIDsKHR);
    return gpu::real.clGetExtensionFunctionAddress ? gpu::real.clGetExtensionFunctionAddress(name) : nullptr;
}
