// Bundles: `oclshim pack`, and getting programs out of what it makes.
#include "command.hpp"

namespace bundles {

using namespace command;
using namespace shim;

oclshim_bundle opened(const char *path) { return value<oclshim_bundle>(oclshim_bundle_open_file, path); }

oclshim_program named(oclshim_bundle bundle, const char *name, const char *flags = nullptr) {
    return value<oclshim_program>(oclshim_bundle_program, bundle, context(), name, flags, nullptr);
}

// The kernel's value and the program's origin, or the status and the last error.
STEP(from_bundle) {
    oclshim_program program;
    if (const int status = oclshim_bundle_program(opened(args.at(0).c_str()), context(), args.at(1).c_str(),
                                                  nullptr, nullptr, &program))
        printf("%s %s", oclshim_status_name(status), oclshim_last_error());
    else
        printf("%d %s", run(program),
               Strings{"", "built", "", "disk", "", "", "", "bundle"}.at(origin(program)).c_str());
}

std::string elsewhere(const std::string &bundle, const std::string &name, const Variables &variables = {}) {
    return Process::step("from_bundle", {bundle, name}, variables).succeed();
}

void write_project() {
    write_file("src/inc/v.h", "#define V 7 /* a trade secret */\n");
    write_file("src/seven.cl", "#include \"v.h\"\n#warning a trade secret\n" + K);
    write_file("src/two.cl", "#define V 2\n" + K);
}

TEST(bundle_gives_programs_by_name_from_a_file_or_from_memory, CACHED_DRIVERS " pocl-two") {
    write_project();
    oclshim(0, {"pack", "src/two.cl", "src/seven.cl", "-o", "app é.bundle", "--", "-Isrc/inc"});
    const std::string packed = read_file("app é.bundle");
    const Ended again =
        oclshim(0, {"pack", "src/seven.cl", "src/two.cl", "-o", "again.bundle", "--", "-I", "src/inc"});
    CHECK(count_of(again.err, "built") == 0 && read_file("again.bundle") == packed);
    fs::remove_all("src");
    fs::remove_all("cache");

    for (const auto bundle :
         {opened("app é.bundle"), value<oclshim_bundle>(oclshim_bundle_open, packed.data(), packed.size())}) {
        CHECK_EQ(value<size_t>(oclshim_bundle_count, bundle), 2);
        CHECK_EQ(text(oclshim_bundle_name, bundle, 1) + " " + text(oclshim_bundle_flags, bundle, 1),
                 "two.cl -I src/inc");
        const auto seven = named(bundle, "seven.cl"), two = named(bundle, "two.cl", "-Isrc/inc");
        OK(oclshim_bundle_release(bundle));
        CHECK(run(seven) == 7 && run(two) == 2 && origin(two) == OCLSHIM_ORIGIN_BUNDLE);
        CHECK_HAS(text(oclshim_program_text, two), "#define V 2");
    }
    CHECK(!fs::exists("cache"));
}

TEST(bundle_merges_machines_and_says_what_it_holds, "mock") {
    write_project();
    oclshim(0, {"pack", "src/seven.cl", "-o", "a.bundle", "--", "-Isrc/inc"}, {{"MOCK_DEVICES", "Alpha"}});
    oclshim(0, {"pack", "src/seven.cl", "-o", "b.bundle", "--", "-Isrc/inc"}, {{"MOCK_DEVICES", "Beta"}});
    oclshim(0, {"pack", "a.bundle", "b.bundle", "--strip-source", "-o", "ab.bundle"},
            {{"MOCK_DEVICES", "none"}});
    oclshim(0, {"pack", "b.bundle", "a.bundle", "--strip-source", "-o", "a.bundle"});
    CHECK(read_file("a.bundle") == read_file("ab.bundle"));
    CHECK(count_of(read_file("b.bundle"), "trade secret") == 3 &&
          count_of(read_file("ab.bundle"), "trade secret") == 0);
    CHECK_EQ(from_json(oclshim(0, {"inspect", "--json", "ab.bundle"}).out,
                       "[(p['name'], p['has_source'], sorted(b['device'] for b in p['binaries'])) for p in "
                       "j['programs']]"),
             "[('seven.cl', False, ['Alpha', 'Beta'])]");

    CHECK_EQ(elsewhere("ab.bundle", "seven.cl", {{"MOCK_DEVICES", "Beta|Alpha"}}), "7 bundle");
    const std::string refusal = elsewhere("ab.bundle", "seven.cl");
    for (const char *part :
         {"DEVICE_MISMATCH", "no binary for `Toy`", "`Alpha` (Mock, driver 1.0)", "`Beta`"})
        CHECK_HAS(refusal, part);
    CHECK_HAS(elsewhere("ab.bundle", "seven.cl", {{"MOCK_DEVICES", "Beta"}, {"MOCK_DRIVER_VERSION", "2.0"}}),
              "DRIVER_MISMATCH");
    CHECK_HAS(
        elsewhere("ab.bundle", "seven.cl", {{"MOCK_DEVICES", "Beta"}, {"MOCK_PLATFORM_VERSION", "2.1"}}),
        "other extensions or OpenCL versions");
    CHECK_HAS(elsewhere("ab.bundle", "eight.cl"), "NOT_FOUND the bundle has no program `eight.cl`");

    write_file("src/inc/v.h", "#define V 8\n");
    oclshim(0, {"pack", "src/seven.cl", "-o", "c.bundle", "--", "-Isrc/inc"});
    refuses(2, {"pack", "ab.bundle", "c.bundle", "-o", "abc.bundle"}, "not the same source");
    refuses(2, {"pack", "src/seven.cl", "-o", "src/inc/v.h", "--", "-Isrc/inc"}, "is an input");
    write_file("src/bad.cl", "#error oh\n");
    oclshim(1, {"pack", "src/two.cl", "src/bad.cl", "-o", "abc.bundle"});
    CHECK(!fs::exists("abc.bundle"));
}

TEST(bundle_builds_its_source_where_no_binary_fits, "pocl rusticl mock " GPU_DRIVERS) {
    write_project();
    write_file("src/inc/v.h", "#include \"far.h\"\n");
    write_file("far/far.h", "#define V 9\n");
    oclshim(0, {"pack", "--source-only", "src/seven.cl", "-o", "app.bundle", "--", "-Isrc/inc",
                "-I" + fs::absolute("far").string()});
    fs::remove_all("src");
    fs::remove_all("far");
    CHECK_EQ(elsewhere("app.bundle", "seven.cl"), "9 built");
    shim::wait_for_stores();
    CHECK_EQ(elsewhere("app.bundle", "seven.cl", {{"OCLSHIM_LOG", "log"}}), "9 disk");
    CHECK_HAS(read_file("log"), "no binary for");

    // Drivers look in the working directory first.
    write_file("far.h", "#define V 1\n");
    CHECK_HAS(elsewhere("app.bundle", "seven.cl"), "far.h in the working directory");
}

TEST(bundle_takes_one_program_from_checkouts_in_different_places_as_one, "mock") {
    write_project();
    const auto pack_on = [](const std::string &device) {
        oclshim(0,
                {"pack", device + "/seven.cl", "--strip-source", "-o", device + ".bundle", "--",
                 "-I" + fs::absolute(device + "/inc").generic_string()},
                {{"MOCK_DEVICES", device}});
    };
    for (const char *device : {"Alpha", "Beta", "Gamma"})
        fs::copy("src", device, fs::copy_options::recursive);
    write_file("Gamma/inc/v.h", "#define V 8\n");
    for (const char *device : {"Alpha", "Beta", "Gamma"})
        pack_on(device);
    oclshim(0, {"pack", "Alpha.bundle", "Beta.bundle", "-o", "same.bundle"});
    for (const char *device : {"Alpha", "Beta"})
        CHECK_EQ(elsewhere("same.bundle", "seven.cl", {{"MOCK_DEVICES", device}}), "7 bundle");
    oclshim(0, {"pack", "same.bundle", "Gamma.bundle", "-o", "mixed.bundle"});
    CHECK_HAS(elsewhere("mixed.bundle", "seven.cl", {{"MOCK_DEVICES", "Alpha"}}), "FLAGS_MISMATCH");
}

TEST(bundle_holds_only_headers_that_a_compiler_could_read, "mock pocl") {
    write_project();
    write_file("src/inc/host.h", "// for the host alone\n");
    write_file("src/k.cl", "#ifndef __OPENCL_VERSION__\n#include \"host.h\"\n#endif\n#include \"v.h\"\n" + K);
    const std::string flags = "-I" + fs::absolute("src/inc").generic_string();
    oclshim(0, application({"run", "--record", "recording", "--"}, flags, {"src/k.cl"}));
    for (const auto &file : list_files("recording"))
        CHECK_EQ(count_of(read_file(file), "the host alone"), 0);
    CHECK_HAS(oclshim(0, {"pack", "src/k.cl", "-o", "app.bundle", "--", "-Isrc/inc"}).out,
              "header src/inc/v.h");
    CHECK_EQ(count_of(read_file("app.bundle"), "the host alone"), 0);
    CHECK_EQ(from_json(oclshim(0, {"inspect", "--json", "app.bundle"}).out, "j['programs'][0]['headers']"),
             "['src/inc/v.h']");

    // The installed application has its headers elsewhere, and lacks that one.
    fs::remove("src/inc/host.h");
    fs::rename("src/inc", "installed");
    oclshim(0, application({"run", "--"}, "-I" + fs::absolute("installed").generic_string(), {"src/k.cl"}),
            {{"OCLSHIM_CACHE_PATH", "app.bundle"},
             {"OCLSHIM_CACHE_DIR", fs::absolute("empty").string()},
             {"OCLSHIM_LOG", "log"}});
    CHECK_HAS(read_file("log"), "hit path");
}

TEST(bundle_without_source_has_no_path_of_its_builders, "mock pocl pocl7 rusticl intel") {
    if (driver() == "pocl")
        needs_posix("a neutral path for the worker's cache, without which `pack` refuses");
    write_project();
    const std::string here = fs::current_path().generic_string(), flags = "-I" + here + "/src/inc";
    // An entry that the application exported itself may have the path of the driver's cache.
    oclshim(0, application({"run", "--"}, flags, {"src/seven.cl"}), {{"OCLSHIM_CACHE_STORE", "now"}});
    oclshim(0, {"pack", here + "/src/seven.cl", "--strip-source", "-o", "app.bundle", "--", flags});
    CHECK_EQ(count_of(read_file("app.bundle"), here), 0);
    CHECK_EQ(run(named(opened("app.bundle"), "seven.cl", flags.c_str())), 7);
    refuses(2, {"pack", "-q", "src/two.cl", "--strip-source", "-o", "other.bundle", "--", "-DHOME=" + here},
            "holds the path");
}

TEST(bundle_without_source_refuses_a_binary_that_holds_it, "mock") {
    write_project();
    refuses(2, {"pack", "-q", "src/two.cl", "--strip-source", "-o", "app.bundle"}, "holds the source's text",
            {{"MOCK_BINARY_TEXT", K}});
    CHECK(!fs::exists("app.bundle"));
}

TEST(bundle_keeps_a_binary_for_each_generation_of_one_name, "mock") {
    write_project();
    const auto machine = [](const std::string &version) {
        return Variables{{"MOCK_DEVICE_TYPE", "gpu"}, {"MOCK_IP_VERSION", version}};
    };
    for (const std::string version : {"12", "20"})
        oclshim(0, {"pack", "src/two.cl", "--strip-source", "-o", version + ".bundle"}, machine(version));
    CHECK_HAS(oclshim(0, {"pack", "12.bundle", "20.bundle", "-o", "both.bundle"}).out, "2 binaries");
    for (const char *version : {"12", "20"})
        CHECK_EQ(elsewhere("both.bundle", "two.cl", machine(version)), "2 bundle");
    CHECK_HAS(elsewhere("both.bundle", "two.cl", machine("30")), "other hardware");
}

TEST(bundle_of_a_cache_is_never_short_of_programs_in_silence, "mock") {
    write_project();
    oclshim(0, {"build", "src/two.cl"});
    oclshim(0, {"cache", "clear"});
    refuses(2, {"pack", "cache", "-o", "app.bundle"}, "holds no entry");
    refuses(2, {"pack", "src", "-o", "app.bundle"}, "name each source file");
    CHECK(!fs::exists("app.bundle"));
}

TEST(bundle_tells_one_name_apart_by_its_flags, "mock") {
    write_file("k.cl", K);
    oclshim(0, {"pack", "k.cl", "-o", "1.bundle", "--", "-DV=1"});
    oclshim(0, {"pack", "k.cl", "1.bundle", "-o", "both.bundle", "--", "-DV=2"});
    const auto bundle = opened("both.bundle");
    CHECK(run(named(bundle, "k.cl", "-D V=1")) == 1 && run(named(bundle, "k.cl", "-DV=2")) == 2);
    oclshim_program none;
    for (const char *flags : {"", "-DV=3"})
        FAILS(oclshim_bundle_program(bundle, context(), "k.cl", flags, nullptr, &none),
              OCLSHIM_ERROR_FLAGS_MISMATCH, "`-D V=1`");
}

TEST(bundle_in_a_file_serves_threads_at_once, "mock") {
    const Strings names = {"0.cl", "1.cl", "2.cl", "3.cl"};
    for (const auto &name : names)
        write_file(name, K);
    oclshim(0, {"pack", names[0], names[1], names[2], names[3], "--source-only", "-o", "app.bundle"});
    const auto bundle = opened("app.bundle");
    in_threads(names.size(), [&](int index) {
        for (int round = 0; round < 200; round++)
            CHECK_EQ(text(oclshim_bundle_name, bundle, index), names[index]);
    });
}

TEST(bundle_that_is_damaged_never_reaches_the_driver, "mock") {
    write_file("k.cl", K);
    oclshim(0, {"pack", "k.cl", "--strip-source", "-o", "k.bundle", "--", "-DV=5"});
    const std::string whole = read_file("k.bundle");
    const auto owner = context();
    mock::keep_journal();
    const oclshim_program_options unshared = {sizeof unshared, nullptr, 0, OCLSHIM_PROGRAM_UNSHARED};
    size_t whole_reads = 0;
    for (size_t at = 0; at < 2 * whole.size(); at++) {
        std::string damaged = whole;
        at < whole.size() ? void(damaged[at] ^= 4) : damaged.resize(at - whole.size());
        oclshim_bundle bundle;
        oclshim_program program;
        int status = oclshim_bundle_open(damaged.data(), damaged.size(), &bundle);
        status =
            status ? status : oclshim_bundle_program(bundle, owner, "k.cl", nullptr, &unshared, &program);
        // A slot of the index that the search does not pass may hold the damage.
        CHECK(status == OCLSHIM_ERROR_DAMAGED ||
              (status == OCLSHIM_OK && run(program) == 5 && ++whole_reads));
        OK(oclshim_bundle_release(bundle));
    }
    CHECK(mock::binaries_received() == whole_reads && whole_reads < 8 * 32);
    write_file("cut.bundle", whole.substr(0, whole.size() - 1));
    refuses(1, {"inspect", "cut.bundle"}, "damaged");
}

TEST(bundle_by_name_obeys_the_options_the_counters_and_the_memory_of_any_request, "mock") {
    write_project();
    oclshim(0, {"pack", "src/two.cl", "-o", "app.bundle"});
    mock::keep_journal();
    const auto bundle = opened("app.bundle");
    const auto owner = context();
    const auto by_name = [&](uint64_t bits) {
        const oclshim_program_options options = {sizeof options, nullptr, 0, bits};
        return value<oclshim_program>(oclshim_bundle_program, bundle, owner, "two.cl", nullptr, &options);
    };
    CHECK_EQ(by_name(0).id, by_name(0).id);
    CHECK(mock::binaries_received() == 1 && mock::source_builds() == 0);
    CHECK(counter(OCLSHIM_COUNTER_CACHE_PATH_HITS) == 1 && counter(OCLSHIM_COUNTER_MEMORY_HITS) == 1);
    const auto bypassing = by_name(OCLSHIM_PROGRAM_BYPASS_CACHE);
    CHECK(run(bypassing) == 2 && origin(bypassing) == OCLSHIM_ORIGIN_BUILT);
    CHECK(mock::binaries_received() == 1 && mock::source_builds() == 1);
}

TEST(bundle_that_is_copied_over_while_open_never_gives_programs_of_both, "mock") {
    needs_posix("an open file to be overwritten");
    for (const std::string number : {"1", "2"}) {
        write_file("a.cl", "#define V " + number + "\n" + K);
        write_file("b.cl", "#define V " + number + "0\n" + K);
        oclshim(0, {"pack", "a.cl", "b.cl", "-o", number + ".bundle"});
    }
    // A file that was written a moment ago is read whole, since its stamp might not show the next change.
    for (const char *pause : {"0", "0.1"}) {
        Process({"/bin/cp", "1.bundle", "app.bundle"}).succeed();
        Process({"/bin/sleep", pause}).succeed();
        const auto bundle = opened("app.bundle");
        CHECK_EQ(run(named(bundle, "a.cl")), 1);
        Process({"/bin/cp", "2.bundle", "app.bundle"}).succeed();
        oclshim_program program;
        if (oclshim_bundle_program(bundle, context(), "b.cl", nullptr, nullptr, &program) == OCLSHIM_OK)
            CHECK_EQ(run(program), 10);
        else
            CHECK_HAS(oclshim_last_error(), "changed");
    }
}

TEST(bundle_of_a_recording_or_a_cache_serves_an_unmodified_application, "pocl mock") {
    write_project();
    const Strings files = {"src/seven.cl", "src/two.cl"};
    oclshim(0, application({"run", "--record", "recording", "--"}, "-Isrc/inc", files),
            {{"OCLSHIM_CACHE", "readonly"}});
    oclshim(0, {"pack", "recording", "-o", "recorded.bundle"});
    oclshim(0, {"pack", "cache", "-o", "cached.bundle"});
    CHECK_HAS(oclshim(0, {"pack", list_files("recording").at(0), "-o", "one.bundle"}).out, "1 binary");
    const std::string beside_executable =
        fs::relative(".", project_path("build/tests/command")).generic_string();
    // On Windows the two are on different drives.
    const std::string folder = ON_WINDOWS ? "." : "$ORIGIN/../command/" + beside_executable;
    for (const std::string &path : {std::string("recorded.bundle"), folder + "/cached.bundle"}) {
        fs::remove_all("cache");
        const Ended ended = oclshim(0, application({"run", "--"}, "-Isrc/inc", files),
                                    {{"OCLSHIM_CACHE_PATH", path}, {"OCLSHIM_LOG", "stderr"}});
        CHECK(ended.out == "7 2 " && count_of(ended.err, "hit path") == 2 &&
              count_of(ended.err, "warning") == 0);
    }
}

TEST(context_with_its_own_folder_and_log_leaves_the_process_alone, "mock") {
    const auto own = context(), other = context();
    std::string heard;
    const auto listen = [](const char *line, void *to) {
        *static_cast<std::string *>(to) += std::string(line, 10) + "|";
    };
    const oclshim_cache_options options = {sizeof options, "own é", listen, &heard};
    OK(oclshim_context_set_cache(own, &options));
    const auto program = get(own, K, "-DV=1");
    get(own, K, "-DV=1");
    get(other, K, "-DV=2");
    const oclshim_source three = source("#define V 3\n" + K);
    OK(oclshim_batch_release(value<oclshim_batch>(oclshim_batch_build, own, &three, nullptr, 1, nullptr)));
    CHECK_EQ(heard, "miss built|hit memory|miss built|");
    CHECK(list_files("own é/entries").size() == 2 && list_files("cache/entries").size() == 1);
    OK(oclshim_program_forget(program, OCLSHIM_FORGET_EVERYWHERE));
    CHECK_EQ(list_files("own é/entries").size(), 1);
    OK(oclshim_context_set_cache(own, nullptr));
    CHECK_EQ(origin(get(own, K, "-DV=2")), OCLSHIM_ORIGIN_DISK);
    CHECK_EQ(count_of(heard, "|"), 3);
}

} // namespace bundles
