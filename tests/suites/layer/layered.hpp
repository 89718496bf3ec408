// Running a process under the layer, and counting the builds that reach the driver.
#pragma once

#include "shim.hpp"

#include <filesystem>

namespace layered {

using namespace harness;

inline std::string ours() { return project_path("build/stage/lib/liboclshim.so"); }
inline std::string counting() { return project_path("build/tests/layer/libcounting_layer.so"); }

struct Run {
    std::string out;
    size_t from_source, from_binary, compiles, links;
};

// `layers` starts with the one nearest the driver, and holds the counting layer.
inline Run under(const std::string &layers, Strings command, Variables variables = {}) {
    const std::string counts = std::filesystem::absolute("counted-builds");
    write_file(counts, "");
    variables.insert({{"OPENCL_LAYERS", layers}, {"COUNTED_BUILDS", counts}, {"OCLSHIM_CACHE_STORE", "now"}});
    const std::string out = Process(command, variables).succeed();
    const std::string lines = read_file(counts);
    return {out, count_of(lines, "source"), count_of(lines, "binary"), count_of(lines, "compile"),
            count_of(lines, "link")};
}

inline Run without(const Strings &command, const Variables &variables = {}) {
    return under(counting(), command, variables);
}

inline Run with(const Strings &command, const Variables &variables = {}) {
    return under(counting() + ":" + ours(), command, variables);
}

inline Strings step(const std::string &name, Strings args = {}) {
    args.insert(args.begin(), {project_path("build/tests/layer/layer"), "--step", name});
    return args;
}

inline void wait_for_stores() {
    Process({project_path("build/stage/bin/oclshim"), "cache", "wait"}).succeed();
}

// All the devices of a platform, by default the first, through OpenCL alone.
struct Devices {
    std::vector<cl_device_id> ids = std::vector<cl_device_id>(8);
    cl_context context;

    explicit Devices(cl_platform_id platform = nullptr) {
        cl_uint count;
        cl_int code;
        if (!platform)
            OK(clGetPlatformIDs(1, &platform, nullptr));
        OK(clGetDeviceIDs(platform, CL_DEVICE_TYPE_ALL, ids.size(), ids.data(), &count));
        ids.resize(count);
        context = clCreateContext(nullptr, count, ids.data(), nullptr, nullptr, &code);
        OK(code);
    }
    Devices(const Devices &) = delete;
    ~Devices() { clReleaseContext(context); }

    cl_program create(const std::string &source) const {
        const char *text = source.c_str();
        cl_int code;
        const cl_program program = clCreateProgramWithSource(context, 1, &text, nullptr, &code);
        OK(code);
        return program;
    }
};

// A program from the binary of the first device.
inline cl_program from_binary_of(cl_program program, const Devices &devices) {
    const size_t count = devices.ids.size();
    std::vector<size_t> sizes(count);
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, count * sizeof(size_t), sizes.data(), nullptr));
    std::vector<std::vector<unsigned char>> binaries;
    std::vector<const unsigned char *> starts;
    for (const size_t size : sizes)
        starts.push_back(binaries.emplace_back(size + 1).data());
    OK(clGetProgramInfo(program, CL_PROGRAM_BINARIES, count * sizeof(char *), starts.data(), nullptr));
    cl_int code;
    const cl_program loaded = clCreateProgramWithBinary(devices.context, 1, devices.ids.data(), sizes.data(),
                                                        starts.data(), nullptr, &code);
    OK(code);
    return loaded;
}

// Runs the kernel `k`.
inline int value_of(cl_program program, cl_device_id device = nullptr) {
    cl_int code;
    const cl_kernel kernel = clCreateKernel(program, "k", &code);
    OK(code);
    const int value = shim::run(kernel, device);
    OK(clReleaseKernel(kernel));
    return value;
}

} // namespace layered
