// Where a hit could show: callbacks, rebuilds, the order of kernels, and vendors' functions.
#include "layered.hpp"
#include "mock.hpp"

#include <atomic>
#include <iostream>

using namespace layered;

// A worker has another working directory.
static std::string pausing() {
    return "#pragma mock pause " + std::filesystem::absolute("go").string() + "\n" + shim::K;
}

// The build can end only once the call has returned.
STEP(build_with_callback) {
    const Devices devices;
    const cl_program program = devices.create(pausing());
    std::atomic<cl_program> given = nullptr;
    const auto callback = [](cl_program done, void *data) {
        *static_cast<std::atomic<cl_program> *>(data) = done;
    };
    OK(clBuildProgram(program, 0, nullptr, "-DV=7", +callback, &given));
    mock::resume("go");
    wait_until([&] { return given == program; });
    std::cout << value_of(program);
}

TEST(a_build_with_a_callback_returns_when_the_driver_does, "mock") {
    const Variables later = {{"MOCK_CALLBACKS", "later"}};
    CHECK_EQ(with(step("build_with_callback"), later).out, "7");
    wait_for_stores();
    const Run warm = with(step("build_with_callback"), later);
    CHECK_EQ(warm.out, "7");
    CHECK_EQ(warm.from_source, 0);
}

TEST(a_build_with_a_callback_waits_for_no_other_builder, "mock") {
    Process other(step("build", {pausing(), "-DV=7"}), {{"OPENCL_LAYERS", ours()}});
    mock::wait_for_pause("go");
    const Variables later = {{"MOCK_CALLBACKS", "later"}, {"OCLSHIM_CACHE_WAIT", "1000"}};
    CHECK_EQ(with(step("build_with_callback"), later).out, "7");
    CHECK_EQ(other.succeed(), "7");
    wait_for_stores();
}

// Builds one program with each pair of a header and flags. Only that header exists at the time.
STEP(rebuild_with_other_header) {
    const Devices devices;
    const cl_program program = devices.create(args[0] + shim::K);
    for (size_t at = 1; at < args.size(); at += 2) {
        write_file(args[at], "#define V " + std::to_string(at) + "\n");
        OK(clBuildProgram(program, 0, nullptr, args[at + 1].c_str(), nullptr, nullptr));
        std::cout << value_of(program);
        std::filesystem::remove_all(std::filesystem::path(args[at]).parent_path());
    }
}

TEST(a_rebuild_after_a_hit_needs_none_of_its_headers, "intel mock") {
    const Strings first = {"#include \"v.h\"\n", "a/v.h", "-I a"};
    CHECK_EQ(with(step("rebuild_with_other_header", first)).out, "1");
    const Run run = with(step("rebuild_with_other_header", {first[0], first[1], first[2], "b/v.h", "-I b"}));
    CHECK_EQ(run.out, "13");
    CHECK_EQ(run.from_binary, 1);
}

TEST(a_rebuild_sees_a_forced_include, "oclgrind rusticl") {
    const std::string flags = "-include " + std::filesystem::absolute("a/v.h").string();
    const Strings command = step("rebuild_with_other_header", {"", "a/v.h", flags, "a/v.h", flags});
    for (int run = 0; run < 2; run++)
        CHECK_EQ(with(command).out, "13");
}

static std::string kernels_a_to_f() {
    std::string source;
    for (const char name : std::string("abcdef"))
        source += std::string("kernel void ") + name + "(global int *o) { o[0] = 1; }\n";
    return source;
}

STEP(list_kernels) {
    cl_kernel kernels[6];
    char names[32];
    if (args[0] == "library") {
        const auto program = shim::get(shim::context(), kernels_a_to_f(), "");
        OK(oclshim_program_create_kernels(program, kernels, 6, nullptr));
        std::cout << shim::text(oclshim_program_kernel_names, program) << " ";
    } else {
        const Devices devices;
        const cl_program program = devices.create(kernels_a_to_f());
        OK(clBuildProgram(program, 0, nullptr, nullptr, nullptr, nullptr));
        OK(clCreateKernelsInProgram(program, 6, kernels, nullptr));
        OK(clGetProgramInfo(program, CL_PROGRAM_KERNEL_NAMES, sizeof names, names, nullptr));
        std::cout << names << " ";
    }
    for (const cl_kernel kernel : kernels) {
        OK(clGetKernelInfo(kernel, CL_KERNEL_FUNCTION_NAME, sizeof names, names, nullptr));
        std::cout << names;
    }
}

TEST(a_hit_keeps_the_order_of_kernels, "rusticl " GPU_DRIVERS) {
    for (const char *door : {"layer", "library"}) {
        const std::string cold = with(step("list_kernels", {door})).out;
        const Run warm = with(step("list_kernels", {door}));
        CHECK_EQ(warm.out, cold);
        CHECK_EQ(warm.from_source, 0);
    }
}

STEP(print_flags) {
    const Devices devices;
    const cl_program program = devices.create("#include \"v.h\"\n" + shim::K);
    char flags[64];
    OK(clBuildProgram(program, 0, nullptr, args[0] == "null" ? nullptr : "-w", nullptr, nullptr));
    OK(clGetProgramBuildInfo(program, devices.ids[0], CL_PROGRAM_BUILD_OPTIONS, sizeof flags, flags,
                             nullptr));
    std::cout << value_of(program) << flags;
}

TEST(the_flag_that_keeps_mesa_from_old_code_does_not_show, "rusticl") {
    for (const std::string value : {"1", "2", "2"}) {
        write_file("v.h", "#define V " + value + "\n");
        CHECK_EQ(with(step("print_flags", {"null"})).out, value);
    }
    CHECK_EQ(with(step("print_flags", {"some"})).out, "2-w");
}

STEP(build_twice) {
    const Devices devices;
    for (int time = 0; time < 2; time++) {
        const cl_program program = devices.create(shim::K);
        OK(clBuildProgram(program, 0, nullptr, "-DV=1", nullptr, nullptr));
        OK(clCompileProgram(program, 0, nullptr, "-DV=1", 0, nullptr, nullptr, nullptr, nullptr));
        OK(clReleaseProgram(program));
    }
    const cl_program kept = devices.create(shim::K);
    OK(clCompileProgram(kept, 0, nullptr, "-DV=2", 0, nullptr, nullptr, nullptr, nullptr));
    cl_uint references;
    OK(clGetContextInfo(devices.context, CL_CONTEXT_REFERENCE_COUNT, sizeof references, &references,
                        nullptr));
    std::cout << references;
    OK(clReleaseProgram(kept));
}

TEST(a_repeat_comes_from_memory_and_keeps_no_context, "mock") {
    CHECK_EQ(with(step("build_twice"), {{"OCLSHIM_LOG", "log"}}).out, without(step("build_twice")).out);
    CHECK_HAS(read_file("log"), "hit memory");
}

// On each platform, after the addresses of all have been fetched.
STEP(call_vendor_functions) {
    using Pointer = cl_int (*)(cl_device_id, cl_program, const char *, void *, void *);
    using Variable = cl_int (*)(cl_command_queue, cl_program, const char *, cl_bool, size_t, size_t, void *,
                                cl_uint, const cl_event *, cl_event *);
    const char *const names[] = {"clGetDeviceGlobalVariablePointerINTEL",
                                 "clGetDeviceFunctionPointerINTEL",
                                 "clEnqueueWriteGlobalVariableINTEL",
                                 "clEnqueueReadGlobalVariableINTEL",
                                 "clEnqueueReadHostPipeINTEL",
                                 "clEnqueueWriteHostPipeINTEL"};
    cl_platform_id platforms[2];
    void *found[2][6];
    OK(clGetPlatformIDs(2, platforms, nullptr));
    for (int index = 0; index < 12; index++)
        found[index / 6][index % 6] =
            clGetExtensionFunctionAddressForPlatform(platforms[index / 6], names[index % 6]);
    for (int index = 0; index < 2; index++) {
        const Devices devices(platforms[index]);
        const bool is_mock = clGetExtensionFunctionAddressForPlatform(platforms[index], "clAnswerMOCK");
        const cl_program program = devices.create(
            (is_mock ? "" : "global int v = 5; kernel void use(global int *o) { *o = v++; }\n") + shim::K);
        OK(clBuildProgram(program, 0, nullptr, "-cl-std=CL2.0 -DV=1", nullptr, nullptr));
        const cl_command_queue queue = clCreateCommandQueue(devices.context, devices.ids[0], 0, nullptr);
        size_t out[2];
        int written = 9, read = 0;
        if (is_mock) {
            // The mock's read no argument after the program.
            for (void *function : found[index])
                OK(reinterpret_cast<Variable>(function)(queue, program, "v", 1, 0, 0, nullptr, 0, nullptr,
                                                        nullptr));
            continue;
        }
        for (void *function : {found[index][0], clGetExtensionFunctionAddress(names[0])})
            OK(reinterpret_cast<Pointer>(function)(devices.ids[0], program, "v", &out[0], &out[1]));
        std::cout << reinterpret_cast<Pointer>(found[index][1])(devices.ids[0], program, "k", out, nullptr)
                  << " ";
        OK(reinterpret_cast<Variable>(found[index][2])(queue, program, "v", 1, 4, 0, &written, 0, nullptr,
                                                       nullptr));
        OK(reinterpret_cast<Variable>(found[index][3])(queue, program, "v", 1, 4, 0, &read, 0, nullptr,
                                                       nullptr));
        std::cout << read;
    }
}

TEST(vendor_functions_get_the_built_program_on_each_platform, "intel") {
    write_file("vendors/intel.icd", read_file(std::string(getenv("OCL_ICD_VENDORS")) + "/driver.icd"));
    write_file("vendors/mock.icd", project_path("build/tests/libmock_icd.so") + "\n");
    const Variables both = {{"OCL_ICD_VENDORS", std::filesystem::absolute("vendors")}};
    const Strings command = step("call_vendor_functions");
    const std::string alone = without(command, both).out;
    CHECK_HAS(alone, " 9");
    CHECK_EQ(with(command, both).out, alone);
    const Run warm = with(command, both);
    CHECK_EQ(warm.out, alone);
    CHECK_EQ(warm.from_source, 0);
}

TEST(a_binary_that_grows_while_it_is_fetched_is_stored_whole, "mock") {
    const Strings command = step("build", {shim::K, "-DV=3"});
    CHECK_EQ(with(command, {{"MOCK_BINARY_SIZE", "1000"}, {"MOCK_BINARY_GROWTH", "50000"}}).out, "3");
    CHECK(std::filesystem::file_size(list_files("cache/entries").at(0)) > 51000);
    CHECK_EQ(with(command).from_source, 0);
}

// Builds with the flags that are given, or else with NULL.
STEP(ask_for_an_arguments_name) {
    const Devices devices;
    const cl_program program = devices.create("#define V 1\n" + shim::K);
    OK(clBuildProgram(program, 0, nullptr, args.empty() ? nullptr : args[0].c_str(), nullptr, nullptr));
    char name[16] = "", flags[16] = "";
    const cl_kernel kernel = clCreateKernel(program, "k", nullptr);
    std::cout << clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, sizeof name, name, nullptr);
    OK(clGetProgramBuildInfo(program, devices.ids[0], CL_PROGRAM_BUILD_OPTIONS, sizeof flags, flags,
                             nullptr));
    std::cout << " " << name << " " << flags;
}

TEST(no_flags_and_empty_flags_share_an_entry_but_not_their_answers, "pocl pocl7 intel") {
    for (const bool starts_with_null : {true, false}) {
        std::vector<Strings> ways = {{}, {""}};
        std::swap(ways[0], ways[!starts_with_null]);
        std::filesystem::remove_all("cache");
        for (const Strings &flags : ways) {
            const Run cached = with(step("ask_for_an_arguments_name", flags));
            CHECK_EQ(cached.out, without(step("ask_for_an_arguments_name", flags)).out);
            CHECK_EQ(cached.from_binary, flags != ways[0]);
        }
    }
}
