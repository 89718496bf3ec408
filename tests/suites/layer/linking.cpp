// Compiles and links, and builds for some devices.
#include "layered.hpp"
#include "mock.hpp"

#include <iostream>
#include <utility>

using namespace layered;

static const std::string CALLER =
    "#include \"h.h\"\nint g(void);\nkernel void k(global int *o) { o[0] = g() + H; }\n";

static cl_program object_of(const Devices &devices, const std::string &source, const char *flags,
                            const std::string &header = "") {
    const cl_program program = devices.create(source), text = devices.create(header + "\n");
    const char *name = "h.h";
    const cl_uint count = !header.empty();
    OK(clCompileProgram(program, 0, nullptr, flags, count, count ? &text : nullptr, count ? &name : nullptr,
                        nullptr, nullptr));
    OK(clReleaseProgram(text));
    return program;
}

// Releases the parts.
static cl_program link_of(const Devices &devices, const std::vector<cl_program> &parts, const char *flags) {
    cl_program given = nullptr;
    cl_int code;
    const auto callback = [](cl_program program, void *data) { *static_cast<cl_program *>(data) = program; };
    const cl_program linked = clLinkProgram(devices.context, 0, nullptr, flags, parts.size(), parts.data(),
                                            +callback, &given, &code);
    OK(code);
    CHECK(given == linked);
    for (const cl_program part : parts)
        OK(clReleaseProgram(part));
    return linked;
}

// With the values of H and g(), and how many libraries to wrap g in.
STEP(compile_and_link) {
    const Devices devices;
    const cl_program caller = object_of(devices, CALLER, "-cl-kernel-arg-info", "#define H " + args[0]);
    cl_program callee = object_of(devices, "int g(void) { return " + args[1] + "; }", "");
    for (int depth = std::stoi(args[2]); depth--;)
        callee = link_of(devices, {callee}, "-create-library");
    const cl_program linked = link_of(devices, {caller, callee}, nullptr);
    const cl_kernel kernel = clCreateKernel(linked, "k", nullptr);
    char name[8] = "?";
    clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, sizeof name, name, nullptr);
    OK(clReleaseKernel(kernel));
    const cl_program reloaded = from_binary_of(linked, devices);
    OK(clBuildProgram(reloaded, 0, nullptr, nullptr, nullptr, nullptr));
    CHECK_EQ(value_of(reloaded), value_of(linked));
    std::cout << value_of(linked) << " " << name;
    OK(clReleaseProgram(reloaded));
    OK(clReleaseProgram(linked));
}

TEST(a_warm_run_neither_compiles_nor_links, "pocl intel mock " GPU_DRIVERS) {
    const Strings command = step("compile_and_link", {"2", "40", "1"});
    const std::string alone = without(command).out;
    CHECK_EQ(alone.substr(0, 2), "42");
    CHECK_EQ(with(command).out, alone);
    const Run warm = with(command);
    CHECK_EQ(warm.out, alone);
    CHECK_EQ(warm.compiles + warm.links, 0);
    const Run other_header = with(step("compile_and_link", {"3", "40", "1"}));
    CHECK_EQ(other_header.out, "43" + alone.substr(2));
    // Intel's runtime must compile the other part too, to keep the arguments' names.
    CHECK_EQ(other_header.compiles, driver() == "intel" ? 2 : 1);
    CHECK_EQ(with(step("compile_and_link", {"2", "50", "1"})).out, "52" + alone.substr(2));
}

TEST(a_link_is_stored_in_the_background, "pocl7") {
    const Strings command = step("compile_and_link", {"2", "40", "0"});
    const std::string cold = with(command, {{"OCLSHIM_CACHE_STORE", ""}}).out;
    wait_for_stores();
    const Run warm = with(command);
    CHECK_EQ(warm.out, cold);
    CHECK_EQ(warm.compiles + warm.links, 0);
}

TEST(libraries_too_deep_for_a_recipe_are_linked_all_the_same, "mock") {
    mock::keep_journal();
    for (int run = 0; run < 2; run++)
        CHECK_EQ(with(step("compile_and_link", {"2", "40", "40"}), {{"OCLSHIM_LOG", "log"}}).out, "42 ?");
    CHECK_HAS(read_file("log"), "bypass unknown-part");
    CHECK_EQ(mock::live("program") + mock::live("context"), 0);
}

// Compiles with the first value of H in a file, and links with the second there.
STEP(edit_between_compile_and_link) {
    const Devices devices;
    write_file("h.h", "#define H " + args[0] + "\n");
    const cl_program caller = object_of(devices, CALLER, "-I .");
    write_file("h.h", "#define H " + args[1] + "\n");
    std::cout << value_of(
        link_of(devices, {caller, object_of(devices, "int g(void) { return 40; }", "")}, ""));
}

TEST(a_link_has_the_headers_of_its_compiles, "mock") {
    for (int run = 0; run < 2; run++)
        for (const Strings &values : {Strings{"1", "2"}, {"2", "1"}})
            CHECK_EQ(with(step("edit_between_compile_and_link", values), {{"OCLSHIM_LOG", "log"}}).out,
                     "4" + values[0]);
    CHECK_EQ(count_of(read_file("log"), "bypass inputs-changed"), 4);
}

STEP(calls_that_are_not_served) {
    const Devices devices;
    const auto build_and_release = [](cl_program program, const char *flags,
                                      const std::vector<cl_device_id> &ids = {}) {
        OK(clBuildProgram(program, ids.size(), ids.empty() ? nullptr : ids.data(), flags, nullptr, nullptr));
        OK(clReleaseProgram(program));
    };
    const cl_program object = object_of(devices, shim::K, "-DV=1");
    const cl_program linked = link_of(devices, {from_binary_of(object, devices)}, "");
    build_and_release(from_binary_of(linked, devices), "");
    OK(clReleaseProgram(object));
    OK(clReleaseProgram(linked));
    const std::string cut = shim::K + '\0' + "rest";
    const char *text = cut.data();
    const size_t size = cut.size();
    build_and_release(clCreateProgramWithSource(devices.context, 1, &text, &size, nullptr), "-DV=1");
    build_and_release(devices.create(""), "");
    build_and_release(devices.create(shim::K), "-DV=1", {devices.ids[0], devices.ids[0]});
}

TEST(each_call_that_is_not_served_is_logged_with_its_reason, "mock") {
    with(step("calls_that_are_not_served"), {{"OCLSHIM_LOG", "log"}});
    for (const char *reason :
         {"unknown-part", "already-binary", "uncertain-source", "export-failed", "some-devices"})
        CHECK_EQ(count_of(read_file("log"), std::string("bypass ") + reason), 1);
    CHECK_EQ(count_of(read_file("log"), "\n"), 6);
}

// Builds for each device in turn, a program for `each` or `one` for all, with V from the other arguments in a
// header.
STEP(build_device_after_device) {
    const Devices devices;
    cl_program program = nullptr;
    for (size_t index = 0; index < 2; index++) {
        if (program && args[0] == "each")
            OK(clReleaseProgram(std::exchange(program, nullptr)));
        if (!program)
            program = devices.create("#include \"v.h\"\n" + shim::K);
        write_file("v.h", "#define V " + args[1 + index] + "\n");
        OK(clBuildProgram(program, 1, &devices.ids.at(index), "-w", nullptr, nullptr));
        size_t sizes[2] = {}, needed = 0;
        OK(clGetProgramInfo(program, CL_PROGRAM_BINARY_SIZES, sizeof sizes, sizes, &needed));
        std::cout << needed << " " << !sizes[0] << " " << !sizes[1] << " ";
        for (const cl_device_id device : devices.ids) {
            cl_build_status status;
            char flags[16] = "";
            OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_STATUS, sizeof status, &status,
                                     nullptr));
            OK(clGetProgramBuildInfo(program, device, CL_PROGRAM_BUILD_OPTIONS, sizeof flags, flags,
                                     nullptr));
            std::cout << status << " `" << flags << "` ";
        }
        std::cout << "value " << value_of(program, devices.ids[index]) << "\n";
    }
    // PoCL discards the first device's build.
    if (args[0] == "one" && driver() == "mock")
        std::cout << "first " << value_of(program, devices.ids[0]);
    OK(clReleaseProgram(program));
}

TEST(a_build_for_some_devices_is_cached, "pocl-two pocl7 mock") {
    const Variables two = {{"MOCK_DEVICES", "Toy|Other"},
                           {"POCL_DEVICES", driver() == "pocl7" ? "cpu cpu-minimal" : "pthread basic"}};
    for (const char *how : {"one", "each"}) {
        const Strings command = step("build_device_after_device", {how, "4", "5"});
        const std::string alone = without(command, two).out;
        CHECK_HAS(alone, "value 5");
        CHECK_EQ(with(command, two).out, alone);
        const Run warm = with(command, two);
        CHECK_EQ(warm.out, alone);
        CHECK_EQ(warm.from_source, 0);
    }
    // A hit and then a miss, by which time the first device's header is gone.
    const Strings command = step("build_device_after_device", {"one", "4", "6"});
    CHECK_EQ(with(command, two).out, without(command, two).out);
}

STEP(link_malformed) {
    const Devices devices;
    const cl_program part = devices.create(shim::K);
    OK(clCompileProgram(part, 0, nullptr, "-DV=1", 0, nullptr, nullptr, nullptr, nullptr));
    cl_int code;
    clLinkProgram(devices.context, 0, nullptr, nullptr, 1, &part, nullptr, &code, &code);
    std::cout << code;
}

TEST(a_malformed_link_after_a_hit_gets_the_drivers_own_answer, "pocl") {
    CHECK_EQ(without(step("link_malformed")).out, "-30");
    for (const size_t compiles : {1, 0}) {
        const Run run = with(step("link_malformed"));
        CHECK(run.out == "-30" && run.compiles == compiles);
    }
}
