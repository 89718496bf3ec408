// The time to get a set of programs in one way, in a context that exists already.
// Usage: get_programs WAY DIR, where DIR holds 0.cl, 0.flags, 1.cl and so on.
#define BOOST_COMPUTE_USE_OFFLINE_CACHE
#include "measure.hpp"

#include <boost/compute/kernel.hpp>
#include <boost/compute/program.hpp>
#include <fstream>
#include <functional>
#include <map>
#include <opencv2/core/ocl.hpp>
#include <sstream>

struct Input {
    std::string path, text, flags, binary;
    cv::ocl::ProgramSource for_opencv;
    oclshim_program ours{};
};

static std::string contents(const std::string &path) {
    std::ostringstream bytes;
    bytes << std::ifstream(path, std::ios::binary).rdbuf();
    return bytes.str();
}

static std::string binary_of(oclshim_program program, oclshim_context context) {
    oclshim_device device;
    size_t size;
    REQUIRE(!oclshim_context_devices(context, &device, 1, nullptr));
    REQUIRE(!oclshim_program_binary(program, device, nullptr, 0, &size));
    std::string binary(size, '\0');
    REQUIRE(!oclshim_program_binary(program, device, binary.data(), size, nullptr));
    return binary;
}

int main(int argc, char **argv) {
    REQUIRE(argc == 3 && cv::ocl::useOpenCL());
    const std::string way = argv[1];
    std::vector<Input> inputs;
    for (std::string path; std::ifstream((path = argv[2] + ("/" + std::to_string(inputs.size()))) + ".cl");) {
        const std::string text = contents(path + ".cl"), name = "p" + std::to_string(inputs.size());
        // OpenCV's own kernels have their hashes ready, so hashing is left out of its time.
        inputs.push_back({path, text, contents(path + ".flags"), contents(path + ".bin"),
                          cv::ocl::ProgramSource("bench", name, text, name)});
    }

    // Every way has the same process, with the same files read, and the same context.
    cv::ocl::Context &opencv = cv::ocl::Context::getDefault();
    const auto context = static_cast<cl_context>(opencv.ptr());
    const auto device = static_cast<cl_device_id>(opencv.device(0).ptr());
    const boost::compute::context boost(context);
    oclshim_context ours;
    REQUIRE(!oclshim_context_adopt(context, OCLSHIM_ADOPT_RETAIN, &ours));

    const auto built = [](cl_program program, const Input &input) {
        REQUIRE(!clBuildProgram(program, 0, nullptr, input.flags.c_str(), nullptr, nullptr));
        return program;
    };
    const auto from_source = [&](const Input &input) {
        const char *text = input.text.c_str();
        return built(clCreateProgramWithSource(context, 1, &text, nullptr, nullptr), input);
    };
    const std::map<std::string, std::function<cl_program(Input &)>> ways = {
        {"driver", from_source},
        {"floor",
         [&](Input &input) {
             const size_t size = input.binary.size();
             const auto *bytes = reinterpret_cast<const unsigned char *>(input.binary.data());
             return built(clCreateProgramWithBinary(context, 1, &device, &size, &bytes, nullptr, nullptr),
                          input);
         }},
        {"opencv",
         [&](Input &input) {
             cv::String log;
             return static_cast<cl_program>(opencv.getProg(input.for_opencv, input.flags, log).ptr());
         }},
        {"boost",
         [&](Input &input) {
             const auto program = boost::compute::program::build_with_source(input.text, boost, input.flags);
             clRetainProgram(program);
             return program.get();
         }},
        {"oclshim",
         [&](Input &input) {
             cl_program native;
             REQUIRE(!oclshim_program_get(ours, source_of(input.text), input.flags.c_str(), nullptr,
                                          &input.ours));
             REQUIRE(!oclshim_program_native(input.ours, &native));
             return native;
         }},
    };
    const auto &get = ways.at(way);
    std::vector<cl_program> programs;
    const double time = seconds([&] {
        for (Input &input : inputs)
            programs.push_back(get(input));
    });

    size_t from_binaries = 0;
    for (size_t index = 0; index < programs.size(); index++) {
        cl_uint kernels = 0;
        size_t source_size = 0;
        REQUIRE(!clCreateKernelsInProgram(programs[index], 0, nullptr, &kernels) && kernels > 0);
        clGetProgramInfo(programs[index], CL_PROGRAM_SOURCE, 0, nullptr, &source_size);
        from_binaries += source_size <= 1;
        // The floor loads the very bytes that oclshim stored.
        if (way == "oclshim" && source_size <= 1 && !std::ifstream(inputs[index].path + ".bin"))
            std::ofstream(inputs[index].path + ".bin", std::ios::binary)
                << binary_of(inputs[index].ours, ours);
    }
    printf("{\"seconds\": %g, \"from_binaries\": %zu}\n", time, from_binaries);
}
