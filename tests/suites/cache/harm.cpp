// Where a driver or the system would turn caching into a crash, a stall or a wrong value.
#include "cache.hpp"

#include <sys/resource.h>

TEST(harm_is_not_done_by_the_drivers_own_cache, "rusticl") {
    for (int edit : {1, 2}) {
        write_file("v.h", define_v(edit));
        CHECK_EQ(ask_elsewhere(INCLUDING, ""), to_string(edit) + " built");
        CHECK_EQ(ask(K, "-include v.h"), to_string(edit) + " bypass forced-include");
    }
    CHECK_EQ(ask(INCLUDING), "2 disk");
    CHECK_EQ(text(oclshim_program_flags, get(usual_context(), INCLUDING, "")), "");
}

TEST(harm_is_not_done_by_intels_own_cache, "intel-gpu") {
    fs::create_directory("cl_cache");
    for (int edit : {1, 2}) {
        write_file("v.h", define_v(edit));
        CHECK_EQ(ask("# include \"v.h\"\n" + K), to_string(edit) + " built");
        CHECK_EQ(ask_elsewhere(K, "", {{"IGC_ExtraOCLOptions", flag_v(edit)}}), to_string(edit) + " built");
    }
    CHECK_EQ(list_files("cl_cache").size(), 4);
}

TEST(harm_is_not_done_by_loading_one_binary_twice_with_pocls_cache_off, "pocl pocl7") {
    mock::set("POCL_KERNEL_CACHE", "0");
    CHECK_EQ(ask_elsewhere(K, "-DV=6"), "6 built");
    // PoCL removes what it unpacked for a program when that is released.
    const auto kept = get(usual_context(), K, "-DV=6", OCLSHIM_PROGRAM_UNSHARED);
    CHECK_EQ(ask(K, "-DV=6", OCLSHIM_PROGRAM_UNSHARED), "6 memory");
    CHECK_EQ(account(kept), "6 disk");
}

TEST(harm_is_not_done_to_the_first_values_of_a_programs_variables, "pocl7") {
    const std::string with_variable = "global int first = 41;\n" + K;
    CHECK_EQ(ask(with_variable, "-cl-std=CL3.0 -DV=first+1"), "42 built");
    CHECK_EQ(ask_afresh(with_variable, "-cl-std=CL3.0 -DV=first+1"), "42 disk");
}

STEP(write_out_of_bounds) { ask("kernel void k(global int *o) { o[1000] = 77; }"); }

TEST(harm_is_not_done_to_a_debuggers_reports, "oclgrind") {
    for (int round = 0; round < 2; round++)
        CHECK_HAS(Process::step("write_out_of_bounds").wait().err, "o[1000] = 77;");
    CHECK_EQ(ask(K, "-DV=1"), "1 bypass lost-in-binary");
}

STEP(ask_within_a_file_size) {
    const rlimit limit = {rlim_t(std::stoi(args.at(0))), RLIM_INFINITY};
    rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    setrlimit(RLIMIT_FSIZE, &limit);
    const auto program = get(usual_context(), args.at(1), "-DV=2");
    // Under the limit, PoCL 5 aborts on a launch by itself.
    setrlimit(RLIMIT_FSIZE, &usual);
    printf("%s", account(program).c_str());
}

TEST(harm_is_not_done_past_a_limit_on_file_size, "pocl mock") {
    if (driver() == "pocl") {
        const std::string with_table = K + "constant int table[900000] = {1, [899999] = 2};\n"
                                           "kernel void unused(global int *o) { o[0] = table[o[0]]; }\n";
        CHECK_EQ(Process::step("ask_within_a_file_size", {"3000000", with_table}).succeed(),
                 "2 bypass export-failed");
        return;
    }
    write_file("full", std::string(100, '\n'));
    const Variables writing = {
        {"OCLSHIM_LOG", "full"}, {"OCLSHIM_RUN_TALLY", "full"}, {"OCLSHIM_RUN_RECORD", "."}};
    CHECK_EQ(Process::step("ask_within_a_file_size", {"50", K}, writing).succeed(), "2 bypass store-failed");
}

TEST(harm_is_not_done_by_a_log_that_nobody_reads, "mock") {
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    close(ends[0]);
    dup2(ends[1], 2);
    OK(oclshim_cache_set_log("stderr"));
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
}

STEP(fork_during_a_build) {
    std::thread builder([] { ask(K, "-DV=9"); });
    mock::wait_for_pause("gate");
    if (fork() == 0)
        write_file("forked", ""), pause();
    builder.join();
}

TEST(harm_is_not_done_by_the_child_of_a_killed_builder, "mock") {
    needs_posix("fork");
    Process builder = Process::step("fork_during_a_build", {}, {{"MOCK_PRAGMA", "pause gate"}});
    wait_until([] { return fs::exists("forked"); });
    kill(builder.pid, SIGKILL);
    builder.wait();
    OK(oclshim_cache_set_wait_limit(0));
    CHECK_EQ(ask(K, "-DV=9"), "9 built");
}
