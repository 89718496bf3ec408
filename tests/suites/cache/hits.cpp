// A hit behaves like a build.
#include "cache.hpp"

// All that a caller can learn from a program, and the name of its kernel's argument.
static std::string describe_program(oclshim_program program) {
    const oclshim_device first = {};
    char argument[64] = "";
    const auto kernel = value<cl_kernel>(oclshim_program_create_kernel, program, "k");
    clGetKernelArgInfo(kernel, 0, CL_KERNEL_ARG_NAME, sizeof argument, argument, nullptr);
    OK(clReleaseKernel(kernel));
    return text(oclshim_program_text, program) +
           bytes(oclshim_program_info, program, CL_PROGRAM_SOURCE).c_str() +
           text(oclshim_program_build_log, program, first) + text(oclshim_program_flags, program) +
           text(oclshim_program_kernel_names, program) +
           to_string(value<int32_t>(oclshim_program_build_state, program, first)) + " argument " + argument;
}

static const std::string WARNING = "#warning mind the gap\n" + K;

STEP(describe_warning) {
    const auto program = get(usual_context(), WARNING, args.at(0));
    printf("%s\n%s", account(program).c_str(), describe_program(program).c_str());
}

TEST(hit_in_a_second_process_is_like_the_build, CACHED_DRIVERS) {
    // Intel's binaries lose the names of arguments.
    const std::string flags = driver() == "intel" ? "-DV=8" : "-DV=8 -cl-kernel-arg-info";
    const auto built = get(usual_context(), WARNING, flags);
    CHECK_EQ(account(built), "8 built");
    // rusticl logs no warnings, even from source.
    if (driver() != "rusticl")
        CHECK_HAS(text(oclshim_program_build_log, built, oclshim_device{}), "mind the gap");
    std::string expected = describe_program(built);
    CHECK_HAS(expected, " argument o");
    if (driver() == "intel")
        expected.pop_back();
    // The entry alone must do, without the driver's own cache; but rusticl is slow to start without one.
    const Variables empty_home = {
        {"XDG_CACHE_HOME", driver() == "rusticl" ? getenv("XDG_CACHE_HOME") : fs::absolute("empty")}};
    CHECK_EQ(Process::step("describe_warning", {flags}, empty_home).succeed(), "8 disk\n" + expected);
}

TEST(hit_compiles_nothing_and_passes_the_flags_again, "mock") {
    mock::keep_journal();
    CHECK_EQ(ask_elsewhere(K, "-cl-denorms-are-zero -DV=8"), "8 built");
    CHECK_EQ(ask(K, "-cl-denorms-are-zero -DV=8"), "8 disk");
    CHECK(mock::details("build-source") == Strings{"-D V=8 -cl-denorms-are-zero"});
    CHECK(mock::details("build-binary") == mock::details("build-source"));
}

TEST(hit_flushes_denormals_as_the_build_did, "pocl") {
    const std::string halving = "kernel void k(global int *o) { o[0] = as_int(as_float(-8 * o[0]) * 0.5f); }";
    CHECK_EQ(ask(halving), "4 built");
    CHECK_EQ(ask(halving, "-cl-denorms-are-zero"), "0 built");
    CHECK_EQ(ask_elsewhere(halving, "-cl-denorms-are-zero"), "0 disk");
}

TEST(hit_is_refused_where_a_binary_loses_what_a_flag_asks_for, "intel mock") {
    for (const char *flags : {"-DV=1 -cl-kernel-arg-info", "-DV=1 -g"}) {
        CHECK_EQ(ask(K, flags), "1 bypass lost-in-binary");
        CHECK_EQ(ask(K, flags), "1 shared");
    }
    OK(oclshim_cache_clear_memory());
    CHECK_HAS(describe_program(get(usual_context(), K, "-DV=1 -cl-kernel-arg-info")), " argument o");
    CHECK(entries().empty());
}

TEST(hit_names_the_file_that_this_caller_gave, "mock") {
    for (const std::string name : {"first.cl", "second.cl"}) {
        const auto program = value<oclshim_program>(oclshim_program_get, usual_context(),
                                                    source(WARNING, name.c_str()), "-DV=1", nullptr);
        CHECK_HAS(text(oclshim_program_build_log, program, oclshim_device{}), name + ":1");
    }
    CHECK_EQ(counter(OCLSHIM_COUNTER_DISK_HITS), 1);
}

TEST(hit_that_is_unshared_can_be_built_again, "pocl " GPU_DRIVERS) {
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    const auto own = get(usual_context(), K, "-DV=1", OCLSHIM_PROGRAM_UNSHARED);
    CHECK_EQ(account(own), "1 disk");
    OK(oclshim_program_build(own, nullptr, 0, "-DV=2"));
    CHECK_EQ(run(own), 2);
    CHECK_EQ(ask(K, "-DV=1"), "1 shared");
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 disk");
}
