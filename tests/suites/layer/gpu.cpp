// What only Intel's and AMD's GPU drivers show.
#include "layered.hpp"

#include <iostream>

using namespace layered;

// The step prints `expected` without the layer, and with it, cold and warm.
static void check_as_alone(const std::string &name, const std::string &expected) {
    CHECK_EQ(without(step(name)).out, expected);
    for (int run = 0; run < 2; run++)
        CHECK_EQ(with(step(name)).out, expected);
}

STEP(gpu_rebuild) {
    const Devices devices;
    const cl_program program = devices.create(shim::K);
    OK(clBuildProgram(program, 0, nullptr, "-DV=1", nullptr, nullptr));
    CHECK(clCreateKernel(program, "k", nullptr));
    std::cout << clBuildProgram(program, 0, nullptr, "-DV=2", nullptr, nullptr) << " " << value_of(program)
              << " " << clCompileProgram(program, 0, nullptr, "-DV=3", 0, nullptr, nullptr, nullptr, nullptr);
}

TEST(gpu_rebuild_under_a_live_kernel_is_as_the_driver_allows, GPU_DRIVERS) {
    check_as_alone("gpu_rebuild", driver() == "amd-gpu" ? "0 2 -59" : "-59 1 -59");
}

STEP(gpu_compile) {
    const Devices devices;
    const cl_program program = devices.create(shim::K);
    const auto compile = [&](const char *flags) {
        return clCompileProgram(program, 0, nullptr, flags, 0, nullptr, nullptr, nullptr, nullptr);
    };
    OK(clBuildProgram(program, 0, nullptr, "-DV=1", nullptr, nullptr));
    OK(compile("-DV=2"));
    const cl_program library =
        clLinkProgram(devices.context, 0, nullptr, "-create-library", 1, &program, nullptr, nullptr, nullptr);
    std::cout << value_of(
        clLinkProgram(devices.context, 0, nullptr, "", 1, &library, nullptr, nullptr, nullptr));
    OK(clRetainProgram(program));
    std::cout << " " << compile("-DV=2");
}

// AMD's compiles only a program that has one reference, and crashes if asked for the kernels of a library.
TEST(gpu_compile_and_link_are_as_the_driver_allows, GPU_DRIVERS) {
    check_as_alone("gpu_compile", driver() == "amd-gpu" ? "2 -59" : "2 0");
}

// Each launch fails, and OpenCV then uses the CPU; but it has built the program.
TEST(gpu_programs_of_opencv_are_compiled_once, GPU_DRIVERS) {
    const Strings command = {project_path("build/tests/layer/opencv_pipeline"), "3"};
    const Variables variables = {{"OPENCV_OPENCL_CACHE_ENABLE", "0"}};
    const Run cold = with(command, variables), warm = with(command, variables);
    CHECK(cold.from_source >= 3);
    CHECK_EQ(warm.from_source, 0);
    CHECK_EQ(warm.from_binary, cold.from_source);
    CHECK_HAS(warm.out, "threshold");
}
