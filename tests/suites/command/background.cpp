// Stores in the background.
#include "command.hpp"

#include <chrono>
#include <csignal>
#include <sched.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

namespace background {

using namespace command;

const Variables IN_BACKGROUND = {{"OCLSHIM_CACHE_STORE", "background"}, {"OCLSHIM_LOG", "stderr"}};

Ended under_layer(const std::string &flags, Variables variables = {}) {
    variables["OCLSHIM_LOG"] = "stderr";
    return oclshim(0, application({"run", "--"}, flags, {"k.cl"}), variables);
}

Ended in_library(const std::string &flags, const Variables &variables = IN_BACKGROUND) {
    const Ended ended = Process::step("get_and_run", {flags}, variables).wait();
    CHECK_EQ(ended.status, 0);
    return ended;
}

std::string pending() {
    return from_json(oclshim(0, {"cache", "stats", "--json"}).out, "j['pending_stores']");
}

// A worker whose compiler, and not the application's, obeys this pragma.
Variables with_worker(const std::string &pragma, Variables variables = IN_BACKGROUND) {
    needs_posix("a shell");
    write_file("worker", "#!/bin/sh\nMOCK_PRAGMA='" + pragma + "' exec '" + line({})[0] + "' \"$@\"\n");
    fs::permissions("worker", fs::perms::owner_all);
    variables["OCLSHIM_WORKER"] = fs::absolute("worker").string();
    return variables;
}

// `cache wait` has a compiler of its own, for the stores that no worker has begun.
Ended wait_with(const std::string &pragma, Variables variables, int status = 0, Strings more = {}) {
    variables["MOCK_PRAGMA"] = pragma;
    more.insert(more.begin(), {"cache", "wait"});
    return oclshim(status, more, variables);
}

STEP(get_and_run) { printf("%d", shim::run(shim::get(shim::context(), read_file("k.cl"), args.at(0)))); }

TEST(background_store_gives_the_next_run_a_hit, "pocl pocl7 pocl-two") {
    write_file("inc/v.h", "#define V 4\n");
    write_file("k.cl", "#include \"v.h\"\n" + K);
    const std::string flags = "-I " + fs::absolute("inc").string();
    // With a thread for each of so many cores, PoCL could not start in a worker's memory.
    const Ended cold = under_layer(flags, {{"POCL_MAX_PTHREAD_COUNT", per_system("192", "")}});
    CHECK_EQ(cold.out, "4 ");
    CHECK_HAS(cold.err, "miss built");
    // As an application does that writes its headers to a temporary folder.
    fs::remove_all("inc");
    oclshim(0, {"cache", "wait"});
    CHECK_EQ(pending(), "0");
    // On Windows its lock goes only as the worker ends.
    wait_until([] { return list_files("cache/pending").empty(); });
    write_file("inc/v.h", "#define V 4\n");
    const Ended warm = under_layer(flags);
    CHECK_EQ(warm.out, "4 ");
    CHECK_HAS(warm.err, "hit disk");
}

TEST(background_store_outlives_headers_that_go_while_it_builds, "mock") {
    write_file("inc/v.h", "#define V 4\n");
    write_file("k.cl", "#include \"v.h\"\n" + K);
    const std::string gate = fs::absolute("gate").string();
    in_library("-I inc", with_worker("pause " + gate));
    mock::wait_for_pause(gate);
    fs::remove_all("inc");
    mock::resume(gate);
    oclshim(0, {"cache", "wait"});
    write_file("inc/v.h", "#define V 4\n");
    CHECK_HAS(in_library("-I inc").err, "hit disk");
}

// Compiling the second kernel crashes the driver.
TEST(unused_kernel_is_compiled_by_nobody, "pocl pocl7") {
    needs_posix("the worker to keep unused kernels from being compiled");
    write_file("k.cl",
               K + (driver() == "pocl"
                        ? "int f(int n) { return n < 2 ? n : f(n - 1) + f(n - 2); }\n"
                          "kernel void unused(global int *o) { o[0] = f(o[0]); }\n"
                        : "kernel void unused(global int *o) {\n"
                          "  for (;;) { o[get_local_id(0)]++; barrier(CLK_GLOBAL_MEM_FENCE); }\n}\n"));
    CHECK_EQ(under_layer("-DV=2", {{"OCLSHIM_CACHE", "readonly"}}).out, "2 ");
    CHECK_EQ(under_layer("-DV=2").out, "2 ");
    CHECK_EQ(in_library("-DV=3", {}).out, "3");
    CHECK_EQ(oclshim(0, {"cache", "wait"}).err, "");
    const Ended layered = under_layer("-DV=2"), linked = in_library("-DV=3", {{"OCLSHIM_LOG", "stderr"}});
    CHECK_EQ(layered.out + linked.out, "2 3");
    CHECK_EQ(count_of(layered.err + linked.err, "hit disk"), 2);
}

TEST(background_export_that_crashes_spares_the_application_and_is_remembered, "mock") {
    write_file("k.cl", K);
    const Variables variables = with_worker("crash");
    CHECK_EQ(in_library("-DV=2", variables).out, "2");
    wait_with("crash", variables);
    const Ended again = in_library("-DV=2");
    CHECK_EQ(again.out, "2");
    CHECK_HAS(again.err, "bypass export-failed");
    CHECK_HAS(again.err, "process died");
    CHECK_EQ(pending(), "0");
    // Nor does one who asks to store at once risk it.
    CHECK_HAS(in_library("-DV=2", {{"OCLSHIM_LOG", "stderr"}}).err, "bypass export-failed");
}

TEST(background_export_that_takes_too_long_is_remembered_until_a_clear, "mock") {
    write_file("k.cl", K);
    Variables variables = with_worker("hang");
    variables["OCLSHIM_CACHE_STORE_TIMEOUT"] = "300ms";
    CHECK_HAS(in_library("-DV=1", variables).err, "miss built");
    wait_with("hang", variables);
    wait_until([] { return workers().empty(); });
    CHECK_HAS(in_library("-DV=1").err, "did not finish in 0.3 s");
    oclshim(0, {"cache", "clear"});
    CHECK_HAS(in_library("-DV=1").err, "miss built");
    oclshim(0, {"cache", "wait"});
    CHECK_HAS(in_library("-DV=1").err, "hit disk");
}

TEST(background_export_is_not_timed_while_it_waits_for_a_processor, "mock") {
    needs_posix("Linux's scheduler");
#ifndef _WIN32
    cpu_set_t one = {};
    CPU_SET(sched_getcpu(), &one);
    CHECK_EQ(sched_setaffinity(0, sizeof one, &one), 0);
#endif
    write_file("k.cl", K);
    const std::string gate = fs::absolute("gate").string();
    Variables variables = with_worker("spin " + gate);
    variables["OCLSHIM_CACHE_STORE_TIMEOUT"] = "1s";
    in_library("-DV=1", variables);
    mock::wait_for_pause(gate);
    // As an application does whose kernels keep every core busy.
    const auto end = std::chrono::steady_clock::now() + std::chrono::milliseconds(1500);
    while (std::chrono::steady_clock::now() < end) {
    }
    mock::resume(gate);
    oclshim(0, {"cache", "wait"});
    CHECK_HAS(in_library("-DV=1").err, "hit disk");
    // Nor does a hit claim to have saved that wait.
    const std::string summary = oclshim(0, application({"run", "--json", "--"}, "-DV=1", {"k.cl"})).err;
    CHECK_EQ(from_json(summary, "j['hits'], j['seconds_saved'] < 1.4"), "1 True");

    // Its own time still counts.
    variables = with_worker("spin " + gate + "-closed");
    variables["OCLSHIM_CACHE_STORE_TIMEOUT"] = "30ms";
    in_library("-DV=2", variables);
    wait_with("spin " + gate + "-closed", variables);
    CHECK_HAS(in_library("-DV=2").err, "did not finish");
}

TEST(background_store_outlives_a_compiler_that_is_killed_or_cannot_start, "mock") {
    write_file("k.cl", K);
    const std::string gate = fs::absolute("gate").string();
    const Variables variables = with_worker("pause " + gate);
    in_library("-DV=1", variables);
    mock::wait_for_pause(gate);
    kill(workers().at(0), SIGKILL);
    wait_until([] { return processes_with("store").empty(); });

    write_file("worker", "#!/bin/sh\nMOCK_DEVICES=crash exec '" + line({})[0] + "' \"$@\"\n");
    in_library("-DV=2", variables);
    wait_until([] { return processes_with("store").empty(); });
    CHECK_EQ(pending(), "2");
    CHECK_HAS(oclshim(1, {"cache", "wait"}, {{"MOCK_DEVICES", "crash"}}).out, "2 stores still pending");
    oclshim(0, {"cache", "wait"});
    CHECK_EQ(pending(), "0");
    for (const char *flags : {"-DV=1", "-DV=2"})
        CHECK_HAS(in_library(flags).err, "hit disk");
}

TEST(background_worker_is_waited_for_by_nobody_and_serves_every_run, "mock") {
    write_file("k.cl", K);
    const std::string gate = fs::absolute("gate").string();
    Variables variables = with_worker("pause " + gate);
    variables["OCLSHIM_CACHE_WAIT"] = "1h";
    in_library("-DV=1", variables);
    mock::wait_for_pause(gate);
    CHECK_HAS(in_library("-DV=1", variables).err, "miss built");
    CHECK_HAS(in_library("-DV=2", variables).err, "miss built");
    CHECK_EQ(pending(), "2");
    CHECK_EQ(workers().size(), 1);
    CHECK(getpriority(PRIO_PROCESS, workers()[0]) >= 10);
    CHECK_HAS(wait_with("pause " + gate, {}, 1, {"--timeout", "50ms"}).out, "2 stores still pending");
    CHECK_HAS(in_library("-DV=1", {{"OCLSHIM_CACHE_WAIT", "1h"}, {"OCLSHIM_LOG", "stderr"}}).err,
              "miss built");
    mock::resume(gate);
    oclshim(0, {"cache", "wait"});
    CHECK_HAS(in_library("-DV=2").err, "hit disk");
}

TEST(background_worker_holds_no_stream_and_is_no_child, "mock") {
    static volatile sig_atomic_t signals;
    signal(SIGCHLD, [](int) { signals = 1; });
    int ends[2];
    CHECK_EQ(pipe(ends), 0);
    const std::string gate = fs::absolute("gate").string();
    mock::set("OCLSHIM_WORKER", with_worker("pause " + gate)["OCLSHIM_WORKER"]);
    OK(oclshim_cache_set_store(OCLSHIM_STORE_BACKGROUND));
    const int output = dup(1);
    dup2(ends[1], 1);
    CHECK_EQ(shim::run(shim::get(shim::context(), K, "-DV=3")), 3);
    dup2(output, 1);
    close(ends[1]);
    mock::wait_for_pause(gate);
    char none;
    CHECK_EQ(read(ends[0], &none, 1), 0);
    CHECK(waitpid(-1, nullptr, WNOHANG) == -1 && errno == ECHILD && !signals);
    // Clearing the cache stops it.
    oclshim(0, {"cache", "clear"});
    oclshim(0, {"cache", "wait"});
    CHECK(workers().empty() && list_files("cache/entries").empty());
}

TEST(background_store_with_no_worker_stores_nothing_and_says_why, "pocl") {
    write_file("k.cl", K);
    const Ended ended = under_layer("-DV=5", {{"OCLSHIM_WORKER", "/no/such/oclshim"}});
    CHECK_EQ(ended.out, "5 ");
    CHECK_HAS(ended.err, "bypass no-worker");
    CHECK_HAS(ended.err, ON_WINDOWS ? "\\no\\such\\oclshim" : "/no/such/oclshim");
    CHECK(list_files("cache/entries").empty());
    CHECK_HAS(under_layer("-DV=5", {{"OCLSHIM_CACHE_STORE", "now"}}).err, "miss built");
    CHECK_EQ(list_files("cache/entries").size(), 1);
}

TEST(warm_serves_a_header_that_names_itself, "pocl") {
    const std::string header = "constant int size = sizeof __FILE__;\n#define V size\n";
    write_file("app/inc/v.h", header);
    write_file("app/k.cl", "#include \"v.h\"\n" + K);
    const std::string top = fs::current_path().string();
    fs::current_path("app");
    const Ended cold =
        oclshim(0, application({"run", "--record", top + "/recording", "--"}, "-I inc", {"k.cl"}),
                {{"OCLSHIM_CACHE", "readonly"}});
    fs::remove_all("inc");
    oclshim(0, {"warm", top + "/recording"});
    write_file("inc/v.h", header);
    const Ended warm = under_layer("-I inc");
    CHECK_EQ(warm.out, cold.out);
    CHECK_HAS(warm.err, "hit disk");
}

} // namespace background
