// oclshim build.
#include "command.hpp"

#include <csignal>

using namespace command;

static int run_blob(const std::string &path, const char *flags) {
    return shim::run(shim::value<oclshim_program>(oclshim_program_read_file, shim::context(), path.c_str(),
                                                  flags, nullptr));
}

TEST(build_writes_blobs_and_names_the_users_file_and_line, REAL_DRIVERS) {
    write_file("my kernels/café.cl", "\xEF\xBB\xBF// caf\xE9\r\n#warning mind the gap\r\n" + K);
    write_file("bad.cl", "\nkernel void k(global int *o) { o[0] = missing; }\n");
    const Ended ended =
        oclshim(1, {"build", "my kernels/café.cl", "bad.cl", "-o", "new/out", "--", "-D", "V=3 + 4"});
    CHECK_HAS(ended.err, "\nbad.cl:2:39: error: use of undeclared identifier 'missing'");
    if (driver() != "rusticl")
        CHECK_HAS(ended.err, "\nmy kernels/café.cl:2:2: warning: mind the gap");
    CHECK_HAS(ended.err, "[2/2] ");
    CHECK_HAS(ended.err, "1 built, 1 failed");
    CHECK_EQ(ended.out, "");
    CHECK_EQ(list_files("new/out").size(), 1);
    CHECK_EQ(run_blob("new/out/café.blob", "-D \"V=3 + 4\""), 7);
}

TEST(build_writes_a_raw_binary_and_fills_the_cache, "pocl") {
    write_file("k.cl", K);
    CHECK_EQ(oclshim(0, {"build", "-q", "k.cl", "--raw", "-o", "k.bin", "--", "-DV=5"}).err, "");
    const oclshim_context context = shim::context();
    const oclshim_source binary = shim::source(read_file("k.bin"), nullptr, OCLSHIM_SOURCE_BINARY);
    CHECK_EQ(shim::run(shim::value<oclshim_program>(oclshim_program_get, context, binary, "", nullptr)), 5);
    CHECK_EQ(shim::origin(shim::get(context, K, "-D V=5")), OCLSHIM_ORIGIN_DISK);
}

TEST(build_reports_in_json, "mock") {
    const std::string odd = per_system("a \"b\"\n$(c).cl", "a 'b' %c%.cl");
    write_file(odd, K);
    write_file("crash.cl", "#pragma mock crash\n");
    const Strings arguments = {"build", "--json", odd, "crash.cl", "--", "-DV"};
    const std::string wanted = "j['flags'], [(p['outcome'], p['status_name']) for p in j['programs']]";
    const Ended cold = oclshim(1, arguments);
    CHECK_HAS(cold.err, "\ncrash.cl: error: the compiler's process died");
    CHECK_EQ(from_json(cold.out, "j['programs'][0]['file']"), odd);
    CHECK_EQ(from_json(cold.out, wanted),
             "-D V=1 [('built', 'CL_SUCCESS'), ('failed', 'OCLSHIM_ERROR_COMPILER_CRASHED')]");
    CHECK_HAS(from_json(oclshim(1, arguments).out, wanted), "('cached', 'CL_SUCCESS')");
    CHECK_HAS(oclshim(0, {"build", odd, "--", "-DV", "-g"}).err, "is not cached, because");
    CHECK_HAS(oclshim(0, {"build", "--no-cache", odd, "--", "-DV"}).err, "1 built");
}

TEST(build_refuses_bad_input_in_one_line_and_loses_nothing, "mock") {
    write_file("a/k.cl", K);
    write_file("b/k.cl", K);
    write_file("wide.cl", std::string("k\0e\0r\0", 6));
    refuses(2, {"build", "a/k.cl", "missing.cl"}, "cannot read missing.cl: " + NO_SUCH_FILE);
    refuses(2, {"build", "a"}, "cannot read a: " + per_system("Is a directory", "is a directory"));
    refuses(2, {"build", "wide.cl"}, "UTF-16");
    refuses(2, {"build", "a/k.cl", "--device", "::Voodoo"}, "no device matches `::Voodoo`; found Mock [Toy]");
    refuses(2, {"build", "a/k.cl", "--", "-D"}, "-D");
    refuses(2, {"build", "a/k.cl", "-o", "./a/k.cl"}, "is an input");
    refuses(2, {"build", "-o", "a/k.cl", "b/k.cl"}, "is source code");
    write_file("including.cl", "#include \"table\"\n");
    write_file("table", "");
    refuses(2, {"build", "including.cl", "--depfile", "table"}, "table is an input");
    refuses(2, {"build", "a/k.cl", "b/k.cl", "-o", "out"}, "k.blob would be written twice");
    refuses(2, {"build", "-q", "a/k.cl", "-o", "b/k.cl/x", "--", "-DV"}, "cannot create b/k.cl");
    CHECK_EQ(read_file("a/k.cl"), K);
    CHECK_HAS(oclshim(2, {"build", "a/k.cl", "-j", "0"}).err, "--jobs");
}

TEST(build_hints_at_a_header_beside_the_file, "oclgrind") {
    write_file("kernels/k.cl", "#include \"v.h\"\n" + K);
    write_file("kernels/v.h", "#define V 1\n");
    CHECK_HAS(oclshim(1, {"build", "kernels/k.cl"}).err, "v.h is in kernels");
    oclshim(0, {"build", "kernels/k.cl", "--", "-Ikernels"});
}

TEST(build_takes_a_folder_with_a_space_or_says_why_not, "pocl pocl7 rusticl") {
    write_file("k.cl", "#include \"v.h\"\n" + K);
    write_file("my inc/v.h", "#define V (A + FAST)\n");
    const Strings build = {"build", "k.cl", "-o", "k.blob", "--", "-DA=1 -I./my\\ inc -DFAST"};
    const std::string flags = "-DA=1 -I \"./my inc\" -DFAST";
    // `pocl` is the distribution's, and newer ones take the folder.
    const auto device = shim::value<oclshim_device>(oclshim_device_select, "");
    if (driver() != "pocl" || shim::text(oclshim_device_driver_version, device).rfind("3.", 0) != 0) {
        oclshim(0, build);
        CHECK_EQ(run_blob("k.blob", flags.c_str()), 2);
        return;
    }
    const std::string hint = "v.h is in `./my inc`, but this driver cannot search a folder with a space";
    CHECK_HAS(oclshim(1, build).err, hint);
    oclshim_program program;
    FAILS(oclshim_program_get(shim::context(), shim::source(read_file("k.cl")), flags.c_str(), nullptr,
                              &program),
          CL_BUILD_PROGRAM_FAILURE, hint);
    fs::create_directory_symlink("my inc", "inc");
    oclshim(0, {"build", "k.cl", "-o", "k.blob", "--", "-DA=1 -Iinc -DFAST"});
    CHECK_EQ(run_blob("k.blob", "-DA=1 -Iinc -DFAST"), 2);
}

TEST(build_writes_a_depfile_that_make_follows, "oclgrind") {
    const std::string inner = "my $inc#/v.h";
    write_file("k.cl", "#include \"outer.h\"\n" + K);
    write_file("outer.h", "#include \"v.h\"\n");
    write_file(inner, "#define V 1\n");
    write_file("Makefile", "k.blob:\n\t'" + line({})[0] +
                               "' build -q k.cl -o $@ --depfile k.d -- -I 'my $$inc#'\n-include k.d\n");
    const auto rebuilds = [] {
        return count_of(Process({"make"}, {{"MAKEFLAGS", ""}}).succeed(), "--depfile") == 1;
    };
    CHECK(rebuilds() && !rebuilds());
    write_file(inner, "#define V 2\n");
    fs::last_write_time("k.blob", fs::last_write_time(inner) - std::chrono::milliseconds(1));
    CHECK(rebuilds() && !rebuilds());
    CHECK_EQ(run_blob("k.blob", "-I \"my $inc#\""), 2);

    // A header that is gone does not stop make, and includes that cannot be known always count as changed.
    fs::remove("outer.h");
    write_file("k.cl", "#ifdef __OTHER\n#include __OTHER\n#endif\n#include \"v.h\"\n" + K);
    CHECK(rebuilds() && rebuilds());
}

TEST(build_stops_in_good_order_on_ctrl_c, "mock") {
    write_file("good.cl", K);
    write_file("slow.cl", "#pragma mock pause never\n" + K);
    Process building(line({"build", "-j2", "good.cl", "slow.cl", "--", "-DV=1"}));
    mock::wait_for_pause("never");
    wait_until([] { return list_files("cache/entries").size() == 1; });
    kill(building.pid, SIGINT);
    const Ended ended = building.wait();
    CHECK_EQ(ended.status, 128 + SIGINT);
    CHECK_HAS(ended.err, "interrupted");
    CHECK(workers().empty());
    CHECK_HAS(oclshim(0, {"cache", "verify"}).out, "1 entry checked, 0 damaged");
}

TEST(build_shows_a_bar_on_a_terminal, "mock") {
    write_file("k.cl", K);
    needs_posix("a terminal");
    Strings on_terminal = {"/usr/bin/python3", "-c", "import pty, sys; pty.spawn(sys.argv[1:])"};
    for (const auto &word : line({"build", "k.cl", "--", "-DV"}))
        on_terminal.push_back(word);
    const std::string shown = Process(on_terminal, {{"TERM", "xterm"}}).succeed();
    CHECK_HAS(shown, "░");
    CHECK_EQ(count_of(shown, "[1/1]"), 0);
}
