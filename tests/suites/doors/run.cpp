// Which door `oclshim run` picks, and what it does to the application's own caches.
#include "doors.hpp"

using namespace doors;

static Strings under_run(const Strings &line) { return joined({command(), "run", "--quiet", "--"}, line); }

static std::string report(const Strings &line, const Variables &variables = {}) {
    return Process(joined({command(), "run", "--json", "--"}, line), variables).wait().err;
}

TEST(run_forwards_past_cudas_loader, "mock rusticl nvidia") {
    const Variables cuda = {{"LD_LIBRARY_PATH", path_with(folder_of("cuda"))}};
    check_cached(under_run(app("linked", {"7"})), cuda);
    CHECK_HAS(report({"true"}, cuda), "\"door\":\"forwarder\"");
    const std::string info = Process({command(), "info"}, cuda).succeed();
    CHECK_HAS(info, "loader runs layers: no");
    CHECK_HAS(info, "door: forwarder");
    CHECK_EQ(count_of(info, "problems"), 0);
}

TEST(run_reaches_each_kind_of_application, "mock") {
    for (const std::string &path : {folder_of("cuda"), std::string()})
        for (const Strings &line :
             {app("linked", {"7"}), app("forwarded", {"7"}), app("runpath", {"7"}),
              app("opening", {"open=libOpenCL.so", "7"}), app("opening", {"open=libOpenCL.so.1", "7"}),
              app("opening", {"open=" + loader("wheel"), "7"}), app("linked-static", {"library", "7"}),
              joined({"sh", "-c", "\"$0\" 7; true"}, app("linked", {}))})
            check_cached(under_run(line), {{"LD_LIBRARY_PATH", path}});
    CHECK_EQ(outcome(under_run(app("runpath", {"loader"}))), "other |");
    CHECK_EQ(outcome(under_run(app("linked", {"loader", "7"})), {{"OCLSHIM_LOADER", loader("cuda")}}),
             "other 7 | hit");
}

TEST(run_leaves_the_library_path_alone_where_layers_run, "mock") {
    const Strings show = {"sh", "-c", "echo \"$LD_LIBRARY_PATH|$LD_PRELOAD\""};
    CHECK_EQ(Process(under_run(show), {{"LD_LIBRARY_PATH", ""}}).succeed(), "|\n");
    CHECK_HAS(report({"true"}), "\"door\":\"layer\"");
    CHECK_HAS(Process({command(), "info"}).succeed(), "door: layer");
    CHECK_EQ(Process(under_run(under_run(show)), {{"LD_LIBRARY_PATH", folder_of("cuda")}}).succeed(),
             drop_in_folder() + ":" + folder_of("cuda") + "|\n");
}

TEST(run_names_the_remedy_for_a_loader_that_it_cannot_reach, "mock") {
    const std::string cuda = loader("cuda");
    const Ended ended = Process(under_run(app("rpath", {"7"}))).wait();
    CHECK_EQ(ended.out, "7 ");
    CHECK_HAS(ended.err, "RPATH names " + cuda);
    CHECK_HAS(ended.err, "LD_PRELOAD=" + forwarder());
    check_cached(under_run(app("rpath", {"7"})), {{"LD_PRELOAD", forwarder()}});
}

TEST(run_switches_off_other_caches_unless_the_user_chose, "mock") {
    unsetenv("OPENCV_OPENCL_CACHE_ENABLE");
    unsetenv("PYOPENCL_NO_CACHE");
    const Strings show = {"sh", "-c", "printf %s \"$OPENCV_OPENCL_CACHE_ENABLE|$PYOPENCL_NO_CACHE\""};
    const Ended both = Process(joined({command(), "run"}, show)).wait();
    CHECK_EQ(both.out, "0|1");
    CHECK_HAS(both.err, "switched off OpenCV's own cache (OPENCV_OPENCL_CACHE_ENABLE=0) and PyOpenCL's");
    const Variables chosen = {{"OPENCV_OPENCL_CACHE_ENABLE", "1"}}, off = {{"OCLSHIM_CACHE", "off"}};
    CHECK_EQ(Process(under_run(show), chosen).succeed(), "1|1");
    CHECK_HAS(report(show, chosen), "\"caches_switched_off\":[\"PYOPENCL_NO_CACHE\"]");
    CHECK_EQ(Process(under_run(show), off).succeed(), "|");
    CHECK_EQ(Process(joined({command(), "run", "--record", "r"}, show), off).succeed(), "0|1");
}

TEST(run_gives_pyopencl_hits, "rusticl") {
    unsetenv("PYOPENCL_NO_CACHE");
    const Strings line =
        under_run({"/usr/bin/python3", project_path("tests/suites/layer/clients/pyopencl_squares.py")});
    CHECK_HAS(outcome(line), "| miss");
    const std::string warm = outcome(line);
    CHECK_HAS(warm, "squares [0, 1, 4, 9]\n| hit");
    CHECK_EQ(count_of(warm, "miss"), 0);
}

TEST(run_tells_of_the_stores_that_it_leaves, "mock") {
    // The worker's build ends only once the summary is out.
    write_file("worker", "#!/bin/sh\nMOCK_PRAGMA='pause " + fs::absolute("go").string() + "' exec " +
                             command() + " \"$@\"\n");
    fs::permissions("worker", fs::perms::owner_all);
    const Variables later = {{"OCLSHIM_CACHE_STORE", "background"},
                             {"OCLSHIM_WORKER", fs::absolute("worker")}};
    const std::string summary = Process(joined({command(), "run"}, app("linked", {"7"})), later).wait().err;
    const std::string before = report({"true"});
    write_file("go", "");
    CHECK_HAS(summary, "1 store left to finish in the background; `oclshim cache wait`");
    CHECK_HAS(before, "\"pending_stores\":1");
    Process({command(), "cache", "wait"}).succeed();
    CHECK_HAS(report({"true"}), "\"pending_stores\":0");
    CHECK_HAS(Process(joined({command(), "run"}, app("linked", {"7"}))).wait().err,
              " s less than their first builds took (a driver's own cache");
}

TEST(run_records_an_application_that_only_compiles_and_links, "mock") {
    const Ended ended =
        Process(joined({command(), "run", "--record", "r"}, app("linked", {"link", "7"}))).wait();
    CHECK_EQ(ended.out, "7 ");
    CHECK_EQ(count_of(ended.err, "warning"), 0);
    CHECK(!list_files("r").empty());
}
