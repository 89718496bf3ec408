// The time of a process's first kernels, from sources as OpenCV's build generates them.
// Usage: opencv_start opencv|oclshim
#include "measure.hpp"

#include <CL/cl.h>
#include <oclshim/opencv.hpp>

constexpr int PROGRAMS = 14;

// About as long as one of OpenCV's own, and like them mostly left out by the preprocessor.
static std::string text_of(int program) {
    std::string text = "#ifdef OTHER_TYPES\n";
    for (int index = 0; text.size() < 10000; index++)
        text += cv::format("inline int f%d(int x) { return x * %d + 1; }\n", index, index);
    return text +
           cv::format("#endif\nkernel void k(global float *v) { v[get_global_id(0)] = sin(v[%d]) * V; }\n",
                      program);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2 && cv::ocl::useOpenCL());
    const bool is_ours = std::string(argv[1]) == "oclshim";
    std::string names[PROGRAMS], texts[PROGRAMS];
    cv::ocl::internal::ProgramEntry entries[PROGRAMS];
    for (int index = 0; index < PROGRAMS; index++) {
        names[index] = "p" + std::to_string(index);
        texts[index] = text_of(index);
        entries[index] = {"bench", names[index].c_str(), texts[index].c_str(), names[index].c_str(), nullptr};
    }

    std::vector<cv::ocl::Kernel> kernels;
    const double time = seconds([&] {
        for (const auto &entry : entries)
            kernels.push_back(is_ours ? oclshim::opencv::Kernel("k", entry, "-D V=2")
                                      : cv::ocl::Kernel("k", entry, "-D V=2"));
    });

    size_t from_binaries = 0;
    for (const cv::ocl::Kernel &kernel : kernels) {
        cl_program program;
        size_t source_size = 0;
        REQUIRE(!clGetKernelInfo(static_cast<cl_kernel>(kernel.ptr()), CL_KERNEL_PROGRAM, sizeof program,
                                 &program, nullptr));
        clGetProgramInfo(program, CL_PROGRAM_SOURCE, 0, nullptr, &source_size);
        from_binaries += source_size <= 1;
    }
    const bool is_warm =
        from_binaries == PROGRAMS && counter(OCLSHIM_COUNTER_DISK_HITS) == (is_ours ? PROGRAMS : 0);
    printf("{\"seconds\": %g, \"warm\": %s}\n", time, is_warm ? "true" : "false");
}
