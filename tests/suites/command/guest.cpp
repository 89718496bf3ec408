// Workers are good guests, and their stores finish in containers and after shortages.
#include "command.hpp"

#ifdef __linux__
#include <csignal>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

namespace guest {

using namespace command;

const Variables LATER = {{"OCLSHIM_CACHE_STORE", "background"}, {"OCLSHIM_LOG", "stderr"}};

Strings own_step(Strings before, const std::string &name, const std::string &argument = "") {
    before.insert(before.end(), {project_path("build/tests/command/command"), "--step", name, argument});
    return before;
}

// The start of a command line whose rest is PID 1 of a container, which ends with it.
Strings in_container(const Strings &rest) {
    Strings line = {"/usr/bin/unshare", "--map-current-user", "--keep-caps", "--pid",
                    "--fork",           "--kill-child",       "--mount-proc"};
    Strings probe = line;
    probe.push_back("true");
    if (!fs::exists(line[0]) || Process(probe).wait().status != 0)
        skip("this system lets a test make no container");
    line.insert(line.end(), rest.begin(), rest.end());
    return line;
}

std::string statistic(const std::string &name) {
    return from_json(oclshim(0, {"cache", "stats", "--json"}).out, "j['" + name + "']");
}

int ask(const std::string &flags) { return shim::run(shim::get(shim::context(), K, flags)); }

STEP(ask_once) { printf("%d", ask(args.at(0))); }

// Its one child ends after the worker has.
STEP(wait_for_one_child) {
    if (args.at(0) == "subreaper")
        CHECK_EQ(prctl(PR_SET_CHILD_SUBREAPER, 1), 0);
    CHECK_EQ(ask("-DV=1"), 1);
    const pid_t child = fork();
    if (child == 0) {
        while (list_files("cache/entries").empty())
            usleep(10000);
        usleep(500000);
        _exit(42);
    }
    int status = 0;
    CHECK_EQ(wait(&status), child);
    CHECK_EQ(WEXITSTATUS(status), 42);
    CHECK(wait(nullptr) == -1 && errno == ECHILD);
}

TEST(worker_is_hidden_from_the_wait_of_a_subreaper_or_of_pid_1, "mock") {
    skip_under_valgrind("cannot hide a worker from a subreaper, so none is started");
    Process(own_step({}, "wait_for_one_child", "subreaper"), LATER).succeed();
    oclshim(0, {"cache", "clear"});
    Process(in_container(own_step({}, "wait_for_one_child")), LATER).succeed();
}

// Its new files get the numbers that oclshim had.
STEP(close_every_descriptor) {
    const auto bundle = shim::value<oclshim_bundle>(oclshim_bundle_open_file, "app.bundle");
    CHECK_EQ(ask("-DV=1"), 1);
    closefrom(3);
    int files[16];
    for (int &file : files)
        file = open(("file-" + std::to_string(&file - files)).c_str(), O_RDWR | O_CREAT, 0600);
    CHECK_EQ(ask("-DV=2"), 2);
    oclshim_program program;
    if (oclshim_bundle_program(bundle, shim::context(), "k.cl", nullptr, nullptr, &program) == OCLSHIM_OK)
        CHECK_EQ(shim::run(program), 9);
    OK(oclshim_bundle_release(bundle));
    for (const int file : files)
        CHECK_EQ(write(file, "ours", 4), 4);
}

TEST(descriptors_that_the_host_has_closed_are_left_alone, "mock") {
    write_file("k.cl", K);
    oclshim(0, {"pack", "k.cl", "-o", "app.bundle", "--", "-DV=9"});
    Process(own_step({}, "close_every_descriptor"), LATER).succeed();
    for (int index = 0; index < 16; index++)
        CHECK_EQ(read_file("file-" + std::to_string(index)), "ours");
}

TEST(second_container_is_warm_and_run_reaps_as_an_init_does, "pocl mock") {
    write_file("k.cl", K);
    const Strings run = in_container(application(line({"run", "--"}), "-DV=3", {"k.cl"}));
    const Variables variables = driver() == "mock" ? LATER : Variables();
    const Ended first = Process(run, variables).wait(), second = Process(run, variables).wait();
    CHECK_EQ(first.out + second.out, "3 3 ");
    CHECK_HAS(second.err, "1 hit, 0 misses");
    CHECK_EQ(statistic("pending_stores"), "0");

    const std::string script = "(true &); sleep 0.5; cat /proc/[0-9]*/stat";
    CHECK_EQ(count_of(Process(in_container(line({"run", "--", "sh", "-c", script}))).succeed(), ") Z "), 0);
}

TEST(store_outlives_its_container_and_leaves_nothing_behind, "mock") {
    skip_under_valgrind("shows another processor than the programs that unshare starts see");
    // The container ends while its worker compiles.
    write_file("worker", "#!/bin/sh\nMOCK_PRAGMA='pause " + fs::absolute("gate").string() + "' exec '" +
                             line({})[0] + "' \"$@\"\n");
    fs::permissions("worker", fs::perms::owner_all);
    Variables variables = LATER;
    variables["OCLSHIM_WORKER"] = fs::absolute("worker");
    for (const char *flags : {"-DV=1", "-DV=2"}) {
        fs::remove("gate.paused");
        const Strings shell = {"sh", "-c", "\"$@\" && until [ -e gate.paused ]; do sleep 0.02; done", "sh"};
        Process(in_container(own_step(shell, "ask_once", flags)), variables).succeed();
    }
    CHECK_EQ(statistic("pending_stores"), "2");

    // A later process resumes them, though it only has a hit.
    Process(own_step({}, "ask_once", "-DV=3")).succeed();
    CHECK_HAS(Process(own_step({}, "ask_once", "-DV=3"), LATER).wait().err, "hit disk");
    wait_until([] { return list_files("cache/entries").size() == 3; });
    oclshim(0, {"cache", "wait"});
    CHECK_EQ(statistic("pending_stores"), "0");
    // The running total of the cache's size.
    wait_until([] { return list_files("cache/work").size() + list_files("cache/pending").size() == 1; });
}

TEST(worker_holds_no_folder_of_the_hosts, "mock") {
    write_file("mounted/v.h", "#define V 4\n");
    write_file("mounted/k.cl", "#include \"v.h\"\n" + K);
    const std::string folder = fs::absolute("mounted").string(), gate = fs::absolute("gate").string();
    write_file("worker", "#!/bin/sh\nMOCK_PRAGMA='pause " + gate + "' exec '" + line({})[0] + "' \"$@\"\n");
    fs::permissions("worker", fs::perms::owner_all);
    Variables variables = LATER;
    variables["OCLSHIM_WORKER"] = fs::absolute("worker");
    Process(application({"/usr/bin/env", "-C", folder, line({})[0], "run", "--"}, "", {"k.cl"}), variables)
        .succeed();
    mock::wait_for_pause(gate);
    for (const char *role : {"store", "compiler"}) {
        const std::string process = "/proc/" + std::to_string(processes_with(role).at(0));
        CHECK_EQ(count_of(fs::read_symlink(process + "/cwd").string().substr(0, folder.size()), folder), 0);
    }
    mock::resume(gate);
    oclshim(0, {"cache", "wait"});
    CHECK_EQ(list_files("cache/entries").size(), 1);
}

// Runs the rest with a file system of its own at "cache".
Strings with_mount(const std::string &options, const std::string &script) {
    fs::create_directory("cache");
    const std::string mount = "mount -t tmpfs -o mode=700," + options + " none cache || exit 77; ";
    return in_container(application({"sh", "-c", mount + script, line({})[0]}, "-DV=3", {"k.cl"}));
}

std::string output_with_mount(const std::string &options, const std::string &script) {
    write_file("k.cl", K);
    const Ended ended = Process(with_mount(options, script)).wait();
    if (ended.status == 77)
        skip("this system lets a test mount no file system of its own");
    return ended.out + ended.err;
}

TEST(cache_on_a_noexec_mount_gets_warm, "pocl") {
    CHECK_HAS(output_with_mount("noexec", R"("$0" run -- "$@"; "$0" cache wait; "$0" run -- "$@")"),
              "1 hit, 0 misses");
}

TEST(disk_that_was_full_is_no_crash_to_remember, "pocl") {
    const std::string script = R"("$0" run -- "$@"; "$0" cache wait; mount -o remount,size=100m cache;)"
                               R"("$0" run -- "$@"; "$0" cache wait; echo last >&2; "$0" run -- "$@")";
    const std::string output = output_with_mount("size=24k", script);
    CHECK_EQ(output.substr(0, 2), "3 ");
    CHECK_HAS(output.substr(output.find("last")), "1 hit, 0 misses");
}

TEST(tight_memory_limit_is_no_crash_to_remember, "mock") {
    Variables variables = LATER;
    variables["OCLSHIM_WORKER"] = fs::absolute("worker");
    write_file("worker",
               "#!/bin/sh\nulimit -v 2000000; MOCK_PRAGMA=crash exec '" + line({})[0] + "' \"$@\"\n");
    fs::permissions("worker", fs::perms::owner_all);
    Process(own_step({}, "ask_once", "-DV=1"), variables).succeed();
    wait_until([] { return processes_with("store").empty(); });
    CHECK_EQ(statistic("pending_stores"), "1");
    oclshim(0, {"cache", "wait"});
    CHECK_HAS(Process(own_step({}, "ask_once", "-DV=1"), LATER).wait().err, "hit disk");
}

TEST(worker_does_not_take_the_last_of_a_limit_on_processes, "mock") {
    skip_under_valgrind("shows another processor than the programs that unshare starts see");
    // The limit does not hold for the superuser. In a namespace of its own, a user has no other process.
    if (Process({"/usr/bin/unshare", "--map-user=1000", "true"}).wait().status != 0)
        skip("this system lets a test be no other user");
    const Strings limited = {"/usr/bin/unshare", "--map-user=1000", "prlimit", "--nproc=40"};
    const Ended ended = Process(own_step(limited, "ask_once", "-DV=1"), LATER).wait();
    CHECK_EQ(ended.out, "1");
    CHECK_HAS(ended.err, "leaves no room for a worker");
    CHECK(processes_with("store").empty());
    oclshim(0, {"cache", "wait"});
    CHECK_EQ(list_files("cache/entries").size(), 1);
}

TEST(worker_that_dies_by_a_signal_as_it_starts_is_no_success, "mock") {
    write_file("worker", "#!/bin/sh\nkill -SEGV $$\n");
    fs::permissions("worker", fs::perms::owner_all);
    Variables variables = LATER;
    variables["OCLSHIM_WORKER"] = fs::absolute("worker");
    const Ended ended = Process(own_step({}, "ask_once", "-DV=1"), variables).wait();
    CHECK_EQ(ended.out, "1");
    CHECK_HAS(ended.err, "bypass no-worker");
}

} // namespace guest
#endif
