// What the tests of both libraries' Program classes share.
#pragma once

#include "shim.hpp"

// Runs the kernel `k` of OpenCV's or oclshim's Program, and gives the int that it writes.
template <class Program> int value_of(const Program &program) {
    CHECK(program.ptr());
    cl_int code;
    cl_kernel kernel = clCreateKernel(static_cast<cl_program>(program.ptr()), "k", &code);
    OK(code);
    const int result = shim::run(kernel);
    OK(clReleaseKernel(kernel));
    return result;
}

inline uint64_t core_builds() { return shim::counter(OCLSHIM_COUNTER_MISSES); }

// The source of k.cl, compiled to "spir" or "spv", as ProgramSource's `make` gives it.
template <class Make> auto source_of_module(Make make, const std::string &extension) {
    // OpenCV keeps only a pointer to the bytes.
    static const std::string bytes =
        harness::read_file(harness::project_path("build/tests/opencv/k." + extension));
    return make("", "k", reinterpret_cast<const unsigned char *>(bytes.data()), bytes.size(), "");
}
