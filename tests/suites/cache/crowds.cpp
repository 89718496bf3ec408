// Threads and processes that want one program compile it once, and nobody holds them up for long.
#include "cache.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/wait.h>

STEP(ask_for_values) {
    for (int number = 1; number <= std::stoi(args.at(0)); number++)
        printf("%s\n", ask(K, flag_v(number)).c_str());
}

static bool has_lock_open(pid_t process) {
    std::error_code gone;
    for (const auto &file : fs::directory_iterator("/proc/" + to_string(process) + "/fd"))
        if (fs::read_symlink(file, gone).extension() == ".lock")
            return true;
    return false;
}

static void check_crowd(size_t processes, size_t programs) {
    std::vector<Process> crowd;
    for (size_t index = 0; index < processes; index++)
        crowd.push_back(
            Process::step("ask_for_values", {to_string(programs)}, {{"OCLSHIM_CACHE_WAIT", "200"}}));
    std::string all = "\n";
    for (auto &process : crowd)
        all += process.succeed() + "\n";
    for (size_t number = 1; number <= programs; number++) {
        CHECK_EQ(count_of(all, "\n" + to_string(number) + " built"), 1);
        CHECK_EQ(count_of(all, "\n" + to_string(number) + " disk"), processes - 1);
    }
    CHECK_EQ(entries().size(), programs);
    CHECK(strays().empty());
}

TEST(crowd_of_processes_compiles_each_program_once, "mock") {
    mock::keep_journal();
    check_crowd(8, 50);
    CHECK_EQ(mock::source_builds(), 50);
}

// PoCL 3.1 exports half a binary if another process is building the same source.
TEST(crowd_of_processes_leaves_whole_entries, "pocl nvidia") {
    mock::set("OCLSHIM_CACHE_STORE", "now");
    check_crowd(6, 2);
}

// Its worker stores later, so the rest are answered by the driver's own cache, once the first has filled
// that.
TEST(crowd_takes_turns_where_the_store_is_in_the_background, "mock") {
    mock::set("OCLSHIM_CACHE_STORE", "background");
    mock::set("OCLSHIM_CACHE_WAIT", "100000");
    auto first = start_asking(K, "-DV=1", {{"MOCK_PRAGMA", "pause gate"}});
    mock::wait_for_pause("gate");
    auto second = start_asking(K, "-DV=1", {{"MOCK_PRAGMA", "pause second"}});
    wait_until([&] { return ON_WINDOWS || has_lock_open(second.pid); });
    CHECK(!fs::exists("second.paused"));
    mock::resume("second");
    mock::resume("gate");
    CHECK_EQ(first.succeed(), "1 built");
    CHECK_HAS(second.succeed(), "1 ");
}

TEST(crowd_of_threads_compiles_once, "pocl mock " GPU_DRIVERS) {
    std::vector<oclshim_program> programs(8);
    in_threads(8, [&](int index) { programs[index] = get(usual_context(), K, "-DV=1"); });
    for (const auto &program : programs)
        CHECK_EQ(program.id, programs[0].id);
    CHECK_EQ(run(programs[0]), 1);

    // Each in a context of its own.
    OK(oclshim_cache_set_store(OCLSHIM_STORE_NOW));
    std::vector<oclshim_context> contexts(8);
    for (auto &own : contexts)
        own = context();
    in_threads(8, [&](int index) { programs[index] = get(contexts[index], K, "-DV=2"); });
    for (const auto &program : programs)
        CHECK_EQ(run(program), 2);
    CHECK_EQ(counter(OCLSHIM_COUNTER_MISSES), 2);
}

TEST(crowd_all_hear_of_a_failure, "mock") {
    in_threads(8, [](int) { FAILS(try_get("#error no luck\n"), CL_BUILD_PROGRAM_FAILURE, "no luck"); });
    CHECK(strays().empty());
}

// It has K with this value locked until the file "gate" exists.
static Process start_paused(int number) {
    auto builder = start_asking(K, flag_v(number), {{"MOCK_PRAGMA", "pause gate"}});
    mock::wait_for_pause("gate");
    return builder;
}

// Longer than a case may take.
static const char *FOR_EVER = "100000";

TEST(crowd_never_waits_for_another_program, "mock") {
    mock::set("OCLSHIM_CACHE_WAIT", FOR_EVER);
    auto process = start_paused(1);
    std::thread thread([] { CHECK_EQ(ask("#pragma mock pause other\n" + K, "-DV=1"), "1 built"); });
    mock::wait_for_pause("other");
    for (int number = 2; number < 300; number++)
        CHECK_EQ(ask(K, flag_v(number)), to_string(number) + " built");
    // Nor does clearing, which leaves their locks alone.
    OK(oclshim_cache_clear());
    CHECK_EQ(strays().size(), 2);
    mock::resume("gate");
    mock::resume("other");
    thread.join();
    CHECK_EQ(process.succeed(), "1 built");
}

TEST(crowd_waits_for_a_process_only_so_long, "mock") {
    mock::keep_journal();
    auto stuck = start_paused(1);
    OK(oclshim_cache_set_wait_limit(50));
    CHECK_EQ(ask(K, "-DV=1"), "1 bypass wait-expired");
    // An export needs the lock.
    CHECK_EQ(mock::count("binary-exported"), 0);
    mock::resume("gate");
    CHECK_EQ(stuck.succeed(), "1 built");
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 disk");
}

TEST(crowd_waits_for_a_thread_only_so_long, "mock") {
    mock::set("MOCK_PRAGMA", "pause gate");
    std::thread stuck([] { CHECK_EQ(run(get(usual_context(), K, "-DV=1")), 1); });
    mock::wait_for_pause("gate");
    mock::set("MOCK_PRAGMA", "");
    OK(oclshim_cache_set_wait_limit(50));
    CHECK_EQ(ask(K, "-DV=1"), "1 bypass wait-expired");
    mock::resume("gate");
    stuck.join();
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 disk");
}

TEST(crowd_is_freed_when_the_builder_is_killed, "mock") {
    auto builder = start_paused(1);
    auto waiter = start_asking(K, "-DV=1", {{"OCLSHIM_CACHE_WAIT", FOR_EVER}});
    // Windows does not show another's open files, so there the waiter may not be waiting yet.
    wait_until([&] { return ON_WINDOWS || has_lock_open(waiter.pid); });
    kill(builder.pid, SIGKILL);
    CHECK_EQ(waiter.succeed(), "1 built");
    CHECK_EQ(builder.wait().status, 128 + SIGKILL);
    CHECK(strays().empty());
}

static Process start_writer(int number, int signal, Variables variables = {}) {
    variables["TEST_SIGNAL_IN_WRITE"] = to_string(signal);
    auto writer = start_asking(K, flag_v(number), interposed(variables));
    siginfo_t event;
    CHECK_EQ(waitid(P_PID, writer.pid, &event, WSTOPPED | WEXITED | WNOWAIT), 0);
    CHECK_EQ(event.si_status, signal);
    return writer;
}

TEST(writer_that_is_killed_leaves_no_entry_and_is_swept, "rusticl") {
    // The next store of the same program sweeps, as does that of another, and clearing.
    const std::function<void()> sweeps[] = {[] { CHECK_EQ(ask(K, "-DV=1"), "1 built"); },
                                            [] { CHECK_EQ(ask(K, "-DV=2"), "2 built"); },
                                            [] { OK(oclshim_cache_clear()); }};
    mock::set("OCLSHIM_CACHE_WAIT", FOR_EVER);
    for (const auto &sweep : sweeps) {
        OK(oclshim_cache_clear());
        start_writer(1, SIGKILL).wait();
        CHECK(entries().empty());
        // The program's lock, the half-written file, and that file's lock.
        CHECK_EQ(strays().size(), 3);
        sweep();
        CHECK(strays().empty());
    }
    CHECK_EQ(counter(OCLSHIM_COUNTER_DAMAGED), 0);
}

TEST(writer_that_is_stopped_holds_nobody_for_long, "mock") {
    fs::create_directory("temporary");
    mock::set("TMPDIR", fs::absolute("temporary"));
    auto writer = start_writer(1, SIGSTOP);
    // The lock outlasts the export.
    CHECK_EQ(ask_elsewhere(K, "-DV=1", {{"OCLSHIM_CACHE_WAIT", "0.05"}}), "1 bypass wait-expired");
    CHECK_EQ(ask(K, "-DV=2"), "2 built");
    CHECK_EQ(list_files(".").size(), list_files("cache").size());
    kill(writer.pid, SIGCONT);
    CHECK_EQ(writer.succeed(), "1 built");
    CHECK_EQ(ask(K, "-DV=1"), "1 disk");
}

TEST(writers_with_one_pid_never_mix, "mock") {
    // As in two containers, whose shared folder does not pass locks on.
    const auto take_over = [] {
        std::string temporary;
        for (const auto &file : strays())
            fs::path(file).extension() == ".lock" ? void(fs::remove(file)) : void(temporary = file);
        return temporary;
    };
    auto first = start_writer(1, SIGSTOP, {{"TEST_PID", "1"}, {"MOCK_BINARY_SIZE", "9000"}});
    const std::string first_file = take_over();
    auto second = start_writer(1, SIGSTOP, {{"TEST_PID", "1"}, {"MOCK_BINARY_SIZE", "3000"}});
    CHECK(take_over() != first_file);
    kill(second.pid, SIGCONT);
    kill(first.pid, SIGCONT);
    CHECK_HAS(first.succeed(), "1 b");
    CHECK_EQ(second.succeed(), "1 built");
    CHECK_EQ(ask(K, "-DV=1"), "1 disk");
}

TEST(reader_takes_no_lock, "mock") {
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    const std::string path = only_entry();
    fs::rename(path, "aside");
    auto builder = start_paused(1);
    fs::rename("aside", path);
    CHECK_EQ(ask_elsewhere(K, "-DV=1", {{"OCLSHIM_CACHE_WAIT", FOR_EVER}}), "1 disk");
    mock::resume("gate");
    CHECK_EQ(builder.succeed(), "1 built");
}

TEST(writer_waits_for_the_running_total_only_so_long, "mock") {
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    CHECK_EQ(flock(open("cache/work/oclshim.total", O_RDWR), LOCK_EX), 0);
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 disk");
    CHECK_EQ(ask(K, "-DV=2"), "2 bypass store-failed");
    CHECK(strays().empty());
}
