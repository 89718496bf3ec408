// What a failed build says, and where it says the fault is.
#include "steps.hpp"

static void check_names_no_temporary_file(const std::string &log) {
    for (const char *name : {"tempfile", "input.cl", "<kernel>", "CompileSource"})
        if (count_of(log, name))
            fail(__FILE__, __LINE__, std::string("the log names ") + name + ":\n" + log);
}

TEST(log_of_a_failure_names_the_users_file_and_line, REAL_DRIVERS " mock") {
    const auto owner = context();
    write_file("my kernels/flou é.cl", "\n\n" + K);
    const auto file =
        value<oclshim_source>(oclshim_source_create_from_file, OCLSHIM_SOURCE_TEXT, "my kernels/flou é.cl");
    oclshim_program program = {1};
    FAILS(oclshim_program_get(owner, file, "-DW=1", nullptr, &program), CL_BUILD_PROGRAM_FAILURE,
          "building my kernels/flou é.cl with `-D W=1` failed with CL_BUILD_PROGRAM_FAILURE");
    CHECK_EQ(program.id, 0);
    CHECK_HAS(oclshim_last_error(), "my kernels/flou é.cl:3:");
    CHECK_HAS(oclshim_last_build_log(), "my kernels/flou é.cl:3:");
    check_names_no_temporary_file(oclshim_last_error());

    write_file("first.cl", "#define W 1\n// no final newline");
    write_file("second.cl", "\n" + K);
    const char *paths[] = {"first.cl", "second.cl"};
    OK(oclshim_program_create_from_files(owner, paths, 2, &program));
    FAILS(oclshim_program_build(program, nullptr, 0, nullptr), CL_BUILD_PROGRAM_FAILURE, "second.cl:2:");
    CHECK_EQ(state_of(program), OCLSHIM_BUILD_ERROR);
    CHECK_HAS(text(oclshim_program_build_log, program, ANY_DEVICE), "second.cl:2:");

    // rusticl aborts on these.
    size_t needed;
    const int failed = CL_INVALID_PROGRAM_EXECUTABLE;
    FAILS(oclshim_program_binary(program, ANY_DEVICE, nullptr, 0, &needed), failed, "its build failed");
    FAILS(oclshim_program_info(program, CL_PROGRAM_BINARY_SIZES, nullptr, 0, &needed), failed,
          "its build failed");
    FAILS(oclshim_program_write_file(program, "never"), failed, "its build failed");
    CHECK_EQ(std::string(oclshim_last_build_log()), "");

    if (driver() == "intel")
        FAILS(oclshim_program_build(program, nullptr, 0, "-DV=W"), CL_BUILD_PROGRAM_FAILURE,
              "create the program again");
    else
        CHECK_EQ(run(built(program, "-DV=W")), 1);
}

TEST(log_of_a_failure_names_a_header_held_in_memory, REAL_DRIVERS " mock") {
    const auto header = source("\n#error in the header\n", "v.h");
    const auto program = created(context(), "\n\n#include \"v.h\"\n", "main.cl");
    const oclshim_status status = oclshim_program_compile(program, nullptr, 0, nullptr, &header, 1);
    // Oclgrind gives the code of a build.
    FAILS(status, status == CL_BUILD_PROGRAM_FAILURE ? status : CL_COMPILE_PROGRAM_FAILURE,
          "compiling main.cl");
    CHECK_HAS(oclshim_last_error(), "v.h:2:");
    check_names_no_temporary_file(oclshim_last_error());
    // Intel's runtime writes ./v.h.
    CHECK_EQ(count_of(oclshim_last_error(), "/v.h"), count_of(oclshim_last_error(), "./v.h"));
}

TEST(log_says_which_device_failed, "mock") {
    mock::set("MOCK_DEVICES", "Lucky|Unlucky");
    const auto both = context();
    const auto devices = devices_of(both);
    const auto program = created(both, "#warning careful\n#pragma mock fail 1 no luck\n" + K);
    FAILS(oclshim_program_build(program, nullptr, 0, "-DV=1"), CL_BUILD_PROGRAM_FAILURE,
          "device 0 (Lucky) succeeded");
    const std::string message = oclshim_last_error();
    CHECK(message.find("device 1 (Unlucky) failed") < message.find("no luck"));
    CHECK_EQ(count_of(message, "no luck"), 1);
    CHECK_EQ(state_of(program, devices[0]), OCLSHIM_BUILD_SUCCESS);
    CHECK_EQ(state_of(program, devices[1]), OCLSHIM_BUILD_ERROR);
    CHECK_EQ(count_of(text(oclshim_program_build_log, program, devices[0]), "no luck"), 0);
    CHECK_HAS(text(oclshim_program_build_log, program, devices[1]), "no luck");
}

// Oclgrind reports success, and has no kernel.
TEST(log_of_a_failed_link, "pocl rusticl intel mock " GPU_DRIVERS) {
    mock::keep_journal();
    const auto owner = context();
    const auto caller = compiled(created(owner, CALLER));
    oclshim_program program = {1};
    FAILS(oclshim_program_link(owner, nullptr, 0, nullptr, &caller, 1, &program),
          driver() == "intel-gpu" ? CL_INVALID_BINARY : CL_LINK_PROGRAM_FAILURE, "linking");
    CHECK_EQ(program.id, 0);
    if (driver_is("rusticl intel intel-gpu"))
        CHECK(*oclshim_last_build_log());
    if (driver() == "mock") {
        mock::set("MOCK_LINK_FAILURE", "handle");
        FAILS(oclshim_program_link(owner, nullptr, 0, nullptr, &caller, 1, &program), CL_LINK_PROGRAM_FAILURE,
              "undefined reference to 'g'");
        CHECK_EQ(mock::live("program"), 1);
    }
}

// rusticl logs no warnings.
TEST(log_keeps_warnings_cold_warm_and_after_a_read, "pocl oclgrind intel nvidia mock " GPU_DRIVERS) {
    const auto gap = source("#warning mind the gap\n" + K, "gap.cl");
    const auto cold = value<oclshim_program>(oclshim_program_get, context(), gap, "-DV=1", nullptr);
    wait_for_stores();
    OK(oclshim_cache_clear_memory());
    const auto warm = value<oclshim_program>(oclshim_program_get, context(), gap, "-DV=1", nullptr);
    CHECK_EQ(origin(warm), driver() == "oclgrind" ? OCLSHIM_ORIGIN_BUILT : OCLSHIM_ORIGIN_DISK);
    for (const auto program :
         {cold, warm, read_back(context(), bytes(oclshim_program_write, warm), "-DV=1")}) {
        CHECK_HAS(text(oclshim_program_build_log, program, ANY_DEVICE), "gap.cl:1:");
        CHECK_HAS(text(oclshim_program_build_info, program, ANY_DEVICE, CL_PROGRAM_BUILD_LOG),
                  "mind the gap");
    }
}

TEST(log_names_the_call_that_the_driver_refused, "mock") {
    mock::keep_journal();
    const auto owner = context();
    oclshim_program program;
    for (const std::string call : {"clCreateProgramWithSource", "clBuildProgram"}) {
        mock::set("MOCK_FAIL_CALL", call + " -6");
        FAILS(oclshim_program_get(owner, source(K, "k.cl"), "-DV=1", nullptr, &program),
              CL_OUT_OF_HOST_MEMORY, oclshim_status_description(CL_OUT_OF_HOST_MEMORY));
        CHECK_HAS(oclshim_last_error(), "k.cl");
        CHECK_EQ(mock::live("program"), 0);
    }
    mock::set("MOCK_FAIL_CALL", "clCreateKernel -7777");
    cl_kernel kernel;
    FAILS(oclshim_program_create_kernel(get(owner, K, "-DV=1"), "k", &kernel), -7777,
          "clCreateKernel failed with UNKNOWN_STATUS(-7777)");
}
