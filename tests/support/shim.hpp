// Short forms of the C interface for tests, and a way to check a program by running it.
#pragma once

#include "harness.hpp"

#include <CL/cl.h>
#include <oclshim.h>
#include <thread>

// Oclgrind's programs bypass the cache.
#define CACHED_DRIVERS "pocl rusticl pocl7 intel nvidia " GPU_DRIVERS

#define OK(call) shim::check_status((call), OCLSHIM_OK, "", __FILE__, __LINE__, #call)
// The call gives `status`, and the last error holds `part`.
#define FAILS(call, status, part) shim::check_status((call), (status), (part), __FILE__, __LINE__, #call)

namespace shim {

// A kernel that writes the value of the macro V.
inline const std::string K = "kernel void k(global int *o) { o[0] = V; }\n";

inline void check_status(int actual, int expected, const std::string &part, const char *file, int line,
                         const char *call) {
    if (actual != expected)
        harness::fail(file, line,
                      std::string(call) + " gave " + oclshim_status_name(actual) + ", not " +
                          oclshim_status_name(expected) + "; last error: " + oclshim_last_error());
    harness::check_has(oclshim_last_error(), part, file, line, "the last error");
}

// Calls a (buffer, capacity, needed) function for the size, then for the items.
template <class Item, class Function, class... Args>
std::vector<Item> items(Function function, Args... args) {
    size_t needed = 0;
    OK(function(args..., nullptr, 0, &needed));
    std::vector<Item> result(needed + 1);
    OK(function(args..., result.data(), needed, &needed));
    result.resize(needed);
    return result;
}

template <class Function, class... Args> std::string bytes(Function function, Args... args) {
    const auto result = items<char>(function, args...);
    return std::string(result.begin(), result.end());
}

template <class Function, class... Args> std::string text(Function function, Args... args) {
    const std::string result = bytes(function, args...);
    CHECK_EQ(result.find('\0') + 1, result.size());
    return result.c_str();
}

// Calls a function whose last argument is its one output.
template <class Value, class Function, class... Args> Value value(Function function, Args... args) {
    Value result{};
    OK(function(args..., &result));
    return result;
}

// A context of all the devices of the first platform.
inline oclshim_context context() {
    const auto platform = items<oclshim_platform>(oclshim_platform_list).at(0);
    const auto devices = items<oclshim_device>(oclshim_platform_devices, platform, OCLSHIM_DEVICE_TYPE_ALL);
    return value<oclshim_context>(oclshim_context_create, devices.data(), devices.size());
}

inline oclshim_source source(const std::string &content, const char *name = nullptr,
                             uint32_t kind = OCLSHIM_SOURCE_TEXT) {
    return value<oclshim_source>(oclshim_source_create, kind, content.data(), content.size(), name);
}

inline oclshim_program get(oclshim_context context, const std::string &content, const std::string &flags,
                           uint64_t bits = 0) {
    const oclshim_source made = source(content);
    const oclshim_program_options options = {sizeof options, nullptr, 0, bits};
    const auto program = value<oclshim_program>(oclshim_program_get, context, made, flags.c_str(), &options);
    OK(oclshim_source_release(made));
    return program;
}

// A worker stores what was built on PoCL, and completes it on rusticl. This returns once that is done.
inline void wait_for_stores(harness::Variables variables = {}) {
    if (harness::driver_is("pocl pocl7 pocl-two rusticl"))
        harness::Process({harness::project_path("build/stage/bin/oclshim"), "cache", "wait"}, variables)
            .wait();
}

inline uint32_t origin(oclshim_program program) { return value<uint32_t>(oclshim_program_origin, program); }
inline uint64_t counter(uint32_t which) { return value<uint64_t>(oclshim_cache_counter, which); }

inline cl_uint references(cl_kernel kernel) {
    cl_uint count;
    OK(clGetKernelInfo(kernel, CL_KERNEL_REFERENCE_COUNT, sizeof count, &count, nullptr));
    return count;
}

// Runs a kernel with one work-item, and gives the int that it writes. No device means the first.
inline int run(cl_kernel kernel, cl_device_id device = nullptr) {
    cl_context owner;
    cl_device_id devices[16];
    OK(clGetKernelInfo(kernel, CL_KERNEL_CONTEXT, sizeof owner, &owner, nullptr));
    OK(clGetContextInfo(owner, CL_CONTEXT_DEVICES, sizeof devices, devices, nullptr));
    cl_int code, result = -1;
    cl_command_queue queue = clCreateCommandQueue(owner, device ? device : devices[0], 0, &code);
    OK(code);
    cl_mem buffer = clCreateBuffer(owner, CL_MEM_COPY_HOST_PTR, sizeof result, &result, &code);
    OK(code);
    const size_t one = 1;
    const cl_uint before = references(kernel);
    OK(clSetKernelArg(kernel, 0, sizeof buffer, &buffer));
    OK(clEnqueueNDRangeKernel(queue, kernel, 1, nullptr, &one, &one, 0, nullptr, nullptr));
    OK(clEnqueueReadBuffer(queue, buffer, CL_TRUE, 0, sizeof result, &result, 0, nullptr, nullptr));
    OK(clFinish(queue));
    OK(clReleaseMemObject(buffer));
    OK(clReleaseCommandQueue(queue));
    // rusticl's queue holds the kernel a little longer, and until then its program cannot be built again.
    for (int waited = 0; references(kernel) > before && waited < 1000; waited++)
        std::this_thread::sleep_for(std::chrono::milliseconds(1));
    return result;
}

inline int run(oclshim_program program, const char *name = "k", oclshim_device device = {}) {
    const auto kernel = value<cl_kernel>(oclshim_program_create_kernel, program, name);
    const int result = run(kernel, device.id ? value<cl_device_id>(oclshim_device_native, device) : nullptr);
    OK(clReleaseKernel(kernel));
    return result;
}

} // namespace shim
