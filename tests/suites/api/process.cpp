// The library as a guest: no loader, unloading, exit and fork.
#include "steps.hpp"

#include <sys/wait.h>
#include <unistd.h>

static const std::string RELEASED = "released with 0; last error: the flag `-D` lacks its argument\n";

static Ended run_host(const char *rounds, const Variables &variables = {}) {
    const Ended ended =
        Process({helper("host"), helper(per_system("plugin.so", "plugin.dll")), rounds}, variables).wait();
    CHECK_EQ(ended.err, "");
    CHECK_EQ(ended.status, 0);
    CHECK_HAS(ended.out, "leaving main\n" + RELEASED);
    return ended;
}

TEST(process_with_no_loader_starts_and_says_what_to_install, "none") {
    needs_posix("LD_AUDIT");
    const std::string out = run_host("1", {{"LD_AUDIT", helper("hide_loader.so")}}).out;
    CHECK_HAS(out, "flags -D V=1; listed 0 with 0\n");
    CHECK_HAS(out, "OCLSHIM_ERROR_NO_LOADER: cannot load the OpenCL loader (libOpenCL.so.1: cannot open");
    CHECK_HAS(out, "apt install ocl-icd-libopencl1");
}

TEST(process_unloads_a_plug_in_twenty_times_and_exits_holding_it, QUICK_DRIVERS " mock") {
    mock::keep_journal();
    const std::string out = run_host("21").out;
    CHECK_EQ(count_of(out, "kernels k\n" + RELEASED), 20);
    CHECK_EQ(count_of(out, "kernels k\n"), 21);
    CHECK_EQ(mock::count("call-after-exit"), 0);
}

STEP(release_in_an_exit_handler) {
    static oclshim_context owner;
    static oclshim_program program;
    // Added first, so that it runs after the driver's own handlers.
    atexit([] {
        cl_kernel kernel;
        // On Windows an executable's handlers run before any library's.
        if (driver() == "mock" && !ON_WINDOWS)
            FAILS(oclshim_program_create_kernel(program, "k", &kernel), CL_INVALID_OPERATION, "failed with");
        OK(oclshim_program_release(program));
        OK(oclshim_context_release(owner));
        printf(" released");
    });
    owner = context();
    program = built(created(owner, K), "-DV=1");
    printf("%d", run(program));
}

TEST(process_releases_a_program_in_an_exit_handler, QUICK_DRIVERS " mock") {
    mock::keep_journal();
    CHECK_EQ(Process::step("release_in_an_exit_handler", {}, {{"MOCK_FAIL_AT_EXIT", "1"}}).succeed(),
             "1 released");
    for (const auto &call : mock::details("call-after-exit"))
        CHECK_EQ(count_of(call, "clRelease"), 0);
}

static void in_a_forked_child(const std::function<void()> &body) {
    const pid_t child = fork();
    if (child == 0) {
        alarm(60);
        body();
        _exit(0);
    }
    int status = -1;
    CHECK_EQ(waitpid(child, &status, 0), child);
    CHECK_EQ(status, 0);
}

TEST(process_forked_after_opencl_started_gets_a_status, "pocl mock") {
    const auto content = source(K);
    in_a_forked_child([&] {
        CHECK_EQ(run(value<oclshim_program>(oclshim_program_get, context(), content, "-DV=1", nullptr)), 1);
    });
    const auto owner = context();
    const auto program = get(owner, K, "-DV=1");
    in_a_forked_child([&] {
        oclshim_program made;
        FAILS(oclshim_program_get(owner, content, "-DV=2", nullptr, &made), OCLSHIM_ERROR_FORKED,
              "call exec");
        FAILS(oclshim_check_opencl(), OCLSHIM_ERROR_FORKED, "forked");
        FAILS(oclshim_program_release(program), OCLSHIM_ERROR_FORKED, "forked");
        CHECK_EQ(text(oclshim_flags_canonicalize, "-DV"), "-D V=1");
    });
    CHECK_EQ(run(program), 1);
}

TEST(process_gets_no_output_and_no_thread_from_the_library, "mock") {
    needs_posix("/proc");
    const auto count_threads = [] {
        return std::distance(std::filesystem::directory_iterator("/proc/self/task"), {});
    };
    const auto before = count_threads();
    CHECK(freopen("printed", "a", stdout));
    const int saved = dup(2);
    dup2(1, 2);
    const auto owner = context();
    oclshim_program program;
    const oclshim_status bad = oclshim_program_get(owner, source(K), "", nullptr, &program),
                         good = oclshim_program_get(owner, source(K), "-DV=1", nullptr, &program);
    dup2(saved, 2);
    FAILS(bad, CL_BUILD_PROGRAM_FAILURE, "<source>:1:");
    OK(good);
    CHECK_EQ(read_file("printed"), "");
    CHECK_EQ(count_threads(), before);
}
