// oclshim run, and oclshim warm.
#include "command.hpp"

#include <csignal>
#include <sys/wait.h>

using namespace command;

TEST(run_gives_an_application_the_cache_and_sums_up, CACHED_DRIVERS) {
    write_file("k.cl", K);
    const Ended cold = oclshim(0, application({"run", "--"}, "-DV=4", {"k.cl"}));
    CHECK_EQ(cold.out, "4 ");
    CHECK_HAS(cold.err, "oclshim: 0 hits, 1 miss, 0 bypasses");
    oclshim(0, {"cache", "wait"});
    const Ended warm = oclshim(0, application({"run", "--json", "--"}, "-DV=4", {"k.cl"}));
    CHECK_EQ(warm.out, "4 ");
    CHECK_EQ(from_json(warm.err, "j['layer_loaded'], j['hits'], j['misses']"), "True 1 0");
}

TEST(run_passes_on_output_arguments_and_status, "none") {
    needs_posix("a shell and its tools");
    const Ended ended = oclshim(42, {"run", "sh", "-c", "printf '%s|' \"$@\"; echo mine >&2; exit 42", "sh",
                                     "a b", "$(c)", "--json", "\xE9"});
    CHECK_EQ(ended.out, "a b|$(c)|--json|\xE9|");
    CHECK_HAS(ended.err, "mine\noclshim: warning: the layer never loaded");
    refuses(127, {"run", "--", "no-such-command"}, "cannot run no-such-command");
    write_file("text", "");
    refuses(126, {"run", "--", "./text"}, "Permission denied");
    refuses(125, {"run", "--record", "text/dir", "--", "true"}, "cannot record into text/dir");
    CHECK_HAS(oclshim(0, {"run", "true"}, {{"OCLSHIM_CACHE", "maybe"}}).err,
              "warning: OCLSHIM_CACHE is `maybe`");
}

TEST(run_adds_its_layer_after_the_others_and_once, "none") {
    needs_posix("a shell and its tools");
    const Strings show = {"run", "--", line({})[0], "run", "--", "printenv", "OPENCL_LAYERS"};
    CHECK_EQ(oclshim(0, show, {{"OPENCL_LAYERS", "a.so:b.so"}}).out,
             "a.so:b.so:" + project_path("build/stage/lib/liboclshim.so.1") + "\n");
}

TEST(run_passes_on_signals_both_ways, "none") {
    needs_posix("a shell and its tools");
    const std::string script =
        "trap 'exit 7' USR1; echo $$ >pid.new; mv pid.new pid; while :; do sleep 0.05; done";
    for (const auto &[signal, status] :
         {std::pair{SIGUSR1, 7}, {SIGTERM, 128 + SIGTERM}, {SIGKILL, 128 + SIGKILL}}) {
        Process running(line({"run", "--", "sh", "-c", script}));
        wait_until([] { return fs::exists("pid"); });
        const std::string child = "/proc/" + std::to_string(std::stoi(read_file("pid"))) + "/exe";
        fs::remove("pid");
        kill(running.pid, signal);
        CHECK_EQ(running.wait().status, status);
        std::error_code gone;
        wait_until([&] { return !fs::exists(child, gone); });
    }
    const Strings masks = {"grep", "^Sig[BI]", "/proc/self/status"};
    CHECK_EQ(oclshim(0, {"run", masks[0], masks[1], masks[2]}).out, Process(masks).succeed());
    signal(SIGHUP, SIG_IGN);
    signal(SIGPIPE, SIG_IGN);
    CHECK_EQ(oclshim(0, {"run", masks[0], masks[1], masks[2]}).out, Process(masks).succeed());
}

TEST(run_stops_and_goes_on_with_its_command, "none") {
    needs_posix("a shell and its tools");
    Process running(line({"run", "--", "sh", "-c", ": >started; until [ -e done ]; do sleep 0.05; done"}));
    wait_until([] { return fs::exists("started"); });
    kill(running.pid, SIGTSTP);
    int status;
    CHECK(waitpid(running.pid, &status, WUNTRACED) == running.pid && WIFSTOPPED(status));
    write_file("done", "");
    kill(running.pid, SIGCONT);
    CHECK_EQ(running.wait().status, 0);
}

TEST(run_needs_no_temporary_folder, "mock") {
    needs_posix("TMPDIR");
    skip_under_valgrind("needs a temporary folder itself");
    write_file("k.cl", K);
    const Ended ended = oclshim(0, application({"run", "--"}, "-DV=3", {"k.cl"}), {{"TMPDIR", "/no/such"}});
    CHECK_EQ(ended.out, "3 ");
    CHECK_HAS(ended.err, "there will be no summary");
    CHECK_EQ(list_files("cache/entries").size(), 1);
}

TEST(run_says_how_to_install_a_missing_library, "mock") {
    needs_posix("a shell and its tools");
    fs::copy_file(line({})[0], "oclshim");
    const Ended ended = Process({"./oclshim", "run", "true"}, {{"LD_LIBRARY_PATH", ""}}).wait();
    if (ended.status == 0)
        skip("liboclshim is installed on this machine");
    CHECK_EQ(ended.status, 125);
    CHECK_HAS(ended.err, "make install");
    Process({"./oclshim", "run", "true"}, {{"LD_LIBRARY_PATH", project_path("build/stage/lib")}}).succeed();
    Process({"./oclshim", "run", "true"},
            {{"OCLSHIM_LIBRARY", project_path("build/stage/lib/liboclshim.so")}})
        .succeed();
    write_file("k.cl", K);
    CHECK_EQ(
        from_json(Process({"./oclshim", "build", "--json", "k.cl", "--", "-DV"}).succeed(), "j['workers']"),
        "1");
}

// Records on the test driver, so that the real one has never seen these programs.
TEST(warm_leaves_the_application_nothing_to_compile, CACHED_DRIVERS " pocl-two") {
    const std::string flags = "-I inc -I " + fs::absolute("absolute").string();
    write_file("app/plain.cl", "#define V 1\n" + K);
    write_file("app/nested.cl", "#include \"outer.h\"\n" + K);
    write_file("app/inc/outer.h", "#include \"../../up.h\"\n#include \"far.h\"\n#define V UP + FAR\n");
    write_file("up.h", "#define UP 20\n");
    write_file("absolute/far.h", "#define FAR 2\n");
    write_file("mock/mock.icd", project_path("build/tests/libmock_icd.so") + "\n");
    const Strings files = {"plain.cl", "nested.cl"};
    fs::current_path("app");
    CHECK_HAS(oclshim(0, application({"run", "--record", "../new/récording", "--"}, flags, files),
                      {{"OCL_ICD_VENDORS", fs::absolute("../mock")}, {"OCLSHIM_CACHE", "off"}})
                  .err,
              "2 recorded");
    fs::current_path("..");

    // As on a machine that has only the recording.
    for (const std::string path : {"app", "up.h", "absolute"})
        fs::rename(path, path + ".away");
    CHECK_HAS(oclshim(0, {"warm", "-j2", "new/récording"}, {{"OCLSHIM_CACHE_DIR", "shipped"}}).err, " built");
    CHECK_EQ(count_of(oclshim(0, {"warm", "new/récording"}, {{"OCLSHIM_CACHE_DIR", "shipped"}}).err, "built"),
             0);
    for (const std::string path : {"app", "up.h", "absolute"})
        fs::rename(path + ".away", path);

    const Variables shipped = {{"OCLSHIM_CACHE_PATH", fs::absolute("shipped")}};
    fs::current_path("app");
    const Ended ended = oclshim(0, application({"run", "--"}, flags, files), shipped);
    CHECK_EQ(ended.out, "1 22 ");
    CHECK_HAS(ended.err, "2 hits, 0 misses, 0 bypasses");
}

TEST(run_warns_of_what_it_could_not_record, "mock") {
    write_file("v.h", "#define V 1\n");
    write_file("k.cl", "#ifdef __OTHER\n#include __OTHER\n#endif\n#include \"v.h\"\n" + K);
    CHECK_HAS(oclshim(0, application({"run", "--record", "r", "--"}, "", {"k.cl"})).err,
              "not recorded: a macro names an included file");
    CHECK_HAS(oclshim(0, application({"run", "--record", "r", "--"}, "", {})).err,
              "built nothing from source");
}

TEST(warm_names_what_is_wrong_and_builds_the_rest, "mock") {
    write_file("k.cl", K);
    refuses(2, {"warm", "r"}, "cannot read the recording r: " + per_system("No such file", "Path not found"));
    refuses(2, {"warm", "home"}, "holds no recorded program");
    oclshim(0, application({"run", "--record", "r", "--"}, "-DV=1", {"k.cl"}), {{"OCLSHIM_CACHE", "off"}});
    refuses(2, {"warm", "r", "--device", "Voodoo"}, "no device matches");
    refuses(2, {"warm", "r"}, "readonly", {{"OCLSHIM_CACHE", "readonly"}});
    CHECK_HAS(oclshim(1, {"warm", "r"}, {{"OCLSHIM_CACHE_SIZE", "10"}}).err, "is not cached, because");
    CHECK_HAS(oclshim(1, {"warm", "r"}, {{"MOCK_PRAGMA", "fail 0 no luck"}}).err, "no luck");

    write_file("r/._hidden.oclrec", "");
    oclshim(0, {"warm", "r"});
    CHECK_HAS(oclshim(0, {"warm", "r"}, {{"OCLSHIM_CACHE_PATH", "cache"}, {"OCLSHIM_CACHE_DIR", "new"}}).err,
              "1 built");
    CHECK_HAS(oclshim(1, {"warm", "r"}, {{"OCLSHIM_CACHE_DIR", "new"}, {"OCLSHIM_CACHE_SIZE", "10"}}).err,
              "too small");
    fs::remove("r/._hidden.oclrec");

    write_file("r/cut.oclrec", read_file(list_files("r").at(0)).substr(0, 50));
    refuses(1, {"warm", "-q", "r"}, per_system("r/", "r\\") + "cut.oclrec: the recording is damaged");
    const Ended both = oclshim(1, {"warm", "--json", "r"}, {{"MOCK_DEVICES", "Toy|Other|Toy"}});
    CHECK_EQ(
        from_json(both.out,
                  "[(d['device'], d['programs'][0]['outcome']) for d in j['devices']], len(j['unreadable'])"),
        "[('Toy', 'cached'), ('Other', 'built')] 1");
}
