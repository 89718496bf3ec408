// What the layer caches and passes on, and how it sits among other layers and beside the library.
#include "layered.hpp"
#include "mock.hpp"

#include <CL/cl_layer.h>
#include <atomic>
#include <dlfcn.h>
#include <iostream>
#include <set>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

using namespace layered;

// Builds a source with flags, and prints its value or the build's code.
STEP(build) {
    const Devices devices;
    const cl_program program = devices.create(args[0]);
    const cl_int code = clBuildProgram(program, 0, nullptr, args[1].c_str(), nullptr, nullptr);
    std::cout << (code ? code : value_of(program));
    OK(clReleaseProgram(program));
}

static void expect(const Run &run, const std::string &out, size_t from_source) {
    CHECK_EQ(run.out, out);
    CHECK_EQ(run.from_source, from_source);
}

TEST(an_edited_header_is_noticed, "pocl " GPU_DRIVERS) {
    const Strings command = step("build", {"#include \"v.h\"\n" + shim::K, "-I inc"});
    write_file("inc/v.h", "#define V 3\n");
    expect(with(command), "3", 1);
    expect(with(command), "3", 0);
    write_file("inc/v.h", "#define V 4\n");
    expect(with(command), "4", 1);
    std::filesystem::remove("inc/v.h");
    expect(with(command), "-11", 1);
}

TEST(a_failed_build_is_never_cached, "pocl mock " GPU_DRIVERS) {
    for (int run = 0; run < 2; run++)
        expect(with(step("build", {shim::K, ""})), "-11", 1);
    CHECK(list_files("cache/entries").empty());
}

TEST(uncertain_includes_pass_through, "mock") {
    write_file("v.h", "#define V 5\n");
    for (int run = 0; run < 2; run++)
        expect(with(step("build",
                         {"#ifdef __OTHER\n#include __OTHER\n#endif\n#include \"v.h\"\n" + shim::K, ""})),
               "5", 1);
}

// rusticl takes the tab and all after it for the value of A.
TEST(flags_that_a_driver_reads_its_own_way_have_their_own_entry, "rusticl") {
    const std::string source = "#ifndef V\n#define V 7\n#endif\n" + shim::K;
    expect(with(step("build", {source, "-DA=1 -DV=2"})), "2", 1);
    expect(with(step("build", {source, "-DA=1\t-DV=2"})), "7", 1);
    expect(with(step("build", {source, "-D V=2 -DA"})), "2", 0);
}

TEST(a_cache_that_cannot_be_used_changes_nothing, "mock") {
    const Strings command = step("build", {shim::K, "-DV=9"});
    write_file("file", "");
    for (const Variables &fault : std::vector<Variables>{{{"OCLSHIM_CACHE_DIR", "file"}},
                                                         {{"OCLSHIM_CACHE_SIZE", "lots"}},
                                                         {{"MOCK_FAIL_CALL", "clGetProgramInfo -5"}},
                                                         {{"MOCK_REFUSE_BINARIES", "1"}}}) {
        for (int run = 0; run < 2; run++)
            CHECK_EQ(with(command, fault).out, "9");
    }
    write_file(list_files("cache/entries").at(0), "junk");
    expect(with(command), "9", 1);
    expect(with(command), "9", 0);
}

// Builds one program with V=2, after compiling or building it with V=1.
STEP(rebuild) {
    const Devices devices;
    const cl_program program = devices.create(shim::K);
    OK(args[0] == "compile"
           ? clCompileProgram(program, 0, nullptr, "-DV=1", 0, nullptr, nullptr, nullptr, nullptr)
           : clBuildProgram(program, 0, nullptr, "-DV=1", nullptr, nullptr));
    OK(clBuildProgram(program, 0, nullptr, "-DV=2", nullptr, nullptr));
    std::cout << value_of(program);
    OK(clReleaseProgram(program));
}

// Intel's runtime builds the object that it has, whatever the new flags.
TEST(what_an_earlier_step_left_in_a_program_is_not_stored, "intel pocl mock " GPU_DRIVERS) {
    const Strings command = step("rebuild", {"compile"});
    const Run alone = without(command);
    CHECK_EQ(with(command).out, alone.out);
    expect(with(step("build", {shim::K, "-DV=2"})), "2", 0);
    const Run warm = with(command);
    expect(warm, alone.out, alone.from_source);
    CHECK_EQ(warm.compiles, 1);
}

TEST(a_rebuild_with_other_flags_is_cached_too, "pocl mock " GPU_DRIVERS) {
    expect(with(step("rebuild", {"build"})), "2", 3);
    expect(with(step("rebuild", {"build"})), "2", 0);
}

STEP(build_spirv) {
    const std::string il = read_file("k.spv");
    cl_int code;
    const Devices devices;
    const cl_program program = clCreateProgramWithIL(devices.context, il.data(), il.size(), &code);
    OK(code);
    OK(clBuildProgram(program, 0, nullptr, "", nullptr, nullptr));
    std::string kept(il.size(), '\0');
    OK(clGetProgramInfo(program, CL_PROGRAM_IL, kept.size(), kept.data(), nullptr));
    CHECK(kept == il);
    std::cout << value_of(program);
}

TEST(spirv_is_cached_and_keeps_its_il, "pocl7 intel intel-gpu") {
    write_file("k.cl", shim::K);
    Process({"clang-15", "-c", "-target", "spir64", "-emit-llvm", "-Xclang", "-no-opaque-pointers", "-DV=8",
             "k.cl"},
            {{"LD_LIBRARY_PATH", ""}})
        .succeed();
    Process({"llvm-spirv-15", "k.bc", "-o", "k.spv"}, {{"LD_LIBRARY_PATH", ""}}).succeed();
    for (int run = 0; run < 2; run++)
        CHECK_EQ(with(step("build_spirv"), {{"OCLSHIM_LOG", "log"}}).out, "8");
    CHECK_HAS(read_file("log"), "hit disk");
}

STEP(build_in_threads) {
    const Devices devices;
    std::vector<std::thread> threads;
    for (int thread = 0; thread < 8; thread++)
        threads.emplace_back([&] {
            for (int value = 0; value < 50; value++) {
                const cl_program program = devices.create(shim::K);
                OK(clBuildProgram(program, 0, nullptr, ("-DV=" + std::to_string(value)).c_str(), nullptr,
                                  nullptr));
                CHECK_EQ(value_of(program), value);
                OK(clReleaseProgram(program));
            }
        });
    for (auto &thread : threads)
        thread.join();
}

TEST(threads_compile_each_program_once_and_leak_nothing, "mock") {
    mock::keep_journal();
    CHECK_EQ(with(step("build_in_threads")).from_source, 50);
    for (const char *kind : {"program", "kernel", "context"})
        CHECK_EQ(mock::live(kind), 0);
}

TEST(a_layer_above_sees_only_the_applications_calls, "pocl " GPU_DRIVERS) {
    for (int run = 0; run < 2; run++) {
        const Run seen =
            under(ours() + ":" + counting(), step("build", {shim::K, "-DV=2"}), {{"OCLSHIM_LOG", "log"}});
        expect(seen, "2", 1);
        CHECK_EQ(seen.from_binary, 0);
    }
    CHECK_HAS(read_file("log"), "hit disk");
}

TEST(two_copies_of_the_layer_store_a_program_once, "mock") {
    std::filesystem::copy_file(ours(), "copy.so");
    const std::string layers =
        counting() + ":" + ours() + ":" + std::filesystem::absolute("copy.so").string();
    expect(under(layers, step("build", {shim::K, "-DV=2"}), {{"OCLSHIM_LOG", "log"}}), "2", 1);
    expect(under(layers, step("build", {shim::K, "-DV=2"}), {{"OCLSHIM_LOG", "log"}}), "2", 0);
    CHECK_EQ(count_of(read_file("log"), "\n"), 2);
}

STEP(build_in_a_forked_child) {
    cl_uint count;
    OK(clGetPlatformIDs(0, nullptr, &count));
    if (args[0] == "after a build")
        step_build({shim::K, "-DV=1"});
    std::cout.flush();
    if (fork() == 0)
        return step_build({shim::K, "-DV=2"});
    wait(nullptr);
}

STEP(fork_while_threads_count_references) {
    const Devices devices;
    const cl_program program = devices.create(shim::K);
    std::atomic<bool> is_done(false);
    std::thread busy([&] {
        while (!is_done)
            clRetainProgram(program), clReleaseProgram(program);
    });
    for (int round = 0; round < 200; round++) {
        if (fork() == 0) {
            alarm(20);
            _exit(clRetainProgram(program) || clReleaseProgram(program));
        }
        int status = -1;
        waitpid(-1, &status, 0);
        CHECK_EQ(status, 0);
    }
    is_done = true;
    busy.join();
}

TEST(a_forked_child_never_waits_for_a_lock_of_a_thread_that_it_lacks, "mock") {
    skip_under_valgrind("counts the missing thread's memory as the child's leak");
    with(step("fork_while_threads_count_references"));
}

TEST(a_forked_child_is_served_unless_its_parent_made_programs, "mock") {
    expect(with(step("build_in_a_forked_child", {"first"})), "2", 1);
    expect(with(step("build_in_a_forked_child", {"first"})), "2", 0);
    expect(with(step("build_in_a_forked_child", {"after a build"}), {{"OCLSHIM_LOG", "log"}}), "12", 2);
    CHECK_HAS(read_file("log"), "`-DV=2` (the cache is off: in a forked child)");
}

STEP(get_from_library) { std::cout << shim::run(shim::get(shim::context(), shim::K, "-DV=3")); }

TEST(the_library_under_the_layer_stores_a_program_once, "pocl mock " GPU_DRIVERS) {
    // A second copy has its own locks, as when the application links the static library.
    std::filesystem::copy_file(ours(), "copy.so");
    for (const std::string &layer : {ours(), std::filesystem::absolute("copy.so").string()}) {
        std::filesystem::remove_all("cache");
        write_file("log", "");
        // A deadlock would outlast the case.
        const Variables variables = {{"OCLSHIM_LOG", "log"}, {"OCLSHIM_CACHE_WAIT", "1000"}};
        expect(under(counting() + ":" + layer, step("get_from_library"), variables), "3", 1);
        expect(under(counting() + ":" + layer, step("get_from_library"), variables), "3", 0);
        CHECK_EQ(count_of(read_file("log"), "\n"), 2);
        CHECK_EQ(list_files("cache/entries").size(), 1);
    }
}

#define SLOT(function) (offsetof(cl_icd_dispatch, function) / sizeof(void *))

// Starts the layer as a loader with a table of that many entries would, and prints the slots that it takes.
STEP(init_layer) {
    const std::vector<void *> below(std::stoi(args[0]), reinterpret_cast<void *>(&abort));
    const auto init =
        reinterpret_cast<pfn_clInitLayer>(dlsym(dlopen(ours().c_str(), RTLD_NOW), "clInitLayer"));
    cl_uint count = 0;
    const cl_icd_dispatch *table = nullptr;
    if (init(below.size(), reinterpret_cast<const cl_icd_dispatch *>(below.data()), &count, &table))
        return void(std::cout << "refused");
    CHECK_EQ(count, below.size());
    for (cl_uint slot = 0; slot < count; slot++)
        if (reinterpret_cast<void *const *>(table)[slot])
            std::cout << slot << " ";
}

TEST(its_table_holds_only_what_it_needs_whatever_the_loaders_length, "none") {
    const std::set<size_t> needed = {SLOT(clCreateProgramWithSource),
                                     SLOT(clCreateProgramWithIL),
                                     SLOT(clRetainProgram),
                                     SLOT(clReleaseProgram),
                                     SLOT(clBuildProgram),
                                     SLOT(clCompileProgram),
                                     SLOT(clLinkProgram),
                                     SLOT(clGetProgramInfo),
                                     SLOT(clGetProgramBuildInfo),
                                     SLOT(clSetProgramSpecializationConstant),
                                     SLOT(clCreateKernel),
                                     SLOT(clCreateKernelsInProgram),
                                     SLOT(clCloneKernel),
                                     SLOT(clRetainKernel),
                                     SLOT(clReleaseKernel),
                                     SLOT(clGetKernelInfo),
                                     SLOT(clGetKernelArgInfo),
                                     SLOT(clGetExtensionFunctionAddress),
                                     SLOT(clGetExtensionFunctionAddressForPlatform)};
    const size_t whole = sizeof(cl_icd_dispatch) / sizeof(void *);
    for (const size_t length : {SLOT(clCompileProgram), SLOT(clCloneKernel), whole, whole + 50}) {
        std::string expected;
        for (const size_t slot : needed)
            expected += slot < length ? std::to_string(slot) + " " : "";
        CHECK_EQ(Process::step("init_layer", {std::to_string(length)}).succeed(), expected);
    }
    CHECK_EQ(Process::step("init_layer", {"10"}).succeed(), "refused");
}
