// The verbs that only report: info, cache, inspect, flags, explain, and the manual.
#include "command.hpp"

using namespace command;

TEST(info_names_the_default_device_and_tries_the_layer, REAL_DRIVERS) {
    const std::string report = oclshim(0, {"info", "--json"}).out;
    CHECK_EQ(from_json(report, "j['layer']['loader_runs_layers'], j['problems'], j['cache']['entries']"),
             "True [] 0");
    const Variables chosen = {
        {"OCLSHIM_DEVICE", from_json(report, "j['platforms'][0]['devices'][0]['selector']")}};
    CHECK_HAS(oclshim(0, {"info"}, chosen).out,
              "name: " + from_json(report, "j['default_device']['name']") + "\n  why: OCLSHIM_DEVICE is");
}

TEST(info_says_what_to_install, "none") {
    CHECK_HAS(oclshim(1, {"info"}).out, "apt install pocl-opencl-icd");
}

TEST(info_names_each_problem, "mock") {
    write_file("file", "");
    const std::string report =
        oclshim(1, {"info"},
                {{"OCLSHIM_CACHE_DIR", "file"}, {"OCLSHIM_DEVICE", ":TPU:"}, {"OCLSHIM_LIBRARY", "file"}})
            .out;
    for (const char *problem : {"file: not a directory", "the type `TPU`", "cannot be loaded as a layer"})
        CHECK_HAS(report, problem);
    // To the command, a layer that never answers looks like a loader that runs none.
    write_file("idle.c", "void clInitLayer(void) {}");
    Process({"cc", "-shared", "-fPIC", "idle.c", "-o", "idle.so"}).succeed();
    const std::string idle = oclshim(0, {"info"}, {{"OCLSHIM_LIBRARY", "./idle.so"}}).out;
    CHECK_HAS(idle, "loader runs layers: no");
    CHECK_HAS(idle, "use ocl-icd");
}

TEST(cache_verbs_list_verify_and_trim, "mock") {
    CHECK_EQ(oclshim(0, {"cache", "list"}).out, "");
    CHECK_HAS(oclshim(0, {"cache", "clear"}).out, "0 entries removed");
    for (const char *name : {"a.cl", "b.cl", "c.cl", "d.cl"}) {
        write_file(name, K + "// " + name);
        oclshim(0, {"build", name, "--", "-DV"});
    }
    CHECK_HAS(oclshim(0, {"cache", "stats"}).out, "entries: 4\n");
    CHECK_HAS(oclshim(0, {"cache", "list"}).out, " ago  d.cl  Toy  -D V=1\n");
    const std::string listed = oclshim(0, {"cache", "list", "--json"}).out;
    CHECK_EQ(from_json(listed, "[e['name'] for e in j]"), "['d.cl', 'c.cl', 'b.cl', 'a.cl']");

    const std::string entry = "cache/entries/" + from_json(listed, "j[0]['key']") + ".entry";
    CHECK_HAS(oclshim(0, {"inspect", entry}).out, "kernels:\n  - k\n");
    write_file(entry, read_file(entry).substr(1));
    CHECK_HAS(oclshim(1, {"cache", "verify"}).out, "4 entries checked, 1 damaged\n");
    CHECK_EQ(from_json(oclshim(1, {"cache", "verify", "--remove", "--json"}).out, "j['removed']"), "1");
    oclshim(0, {"cache", "verify"});

    CHECK_HAS(oclshim(0, {"cache", "prune"}).out, "0 entries removed, 3 left");
    oclshim(0, {"cache", "prune", "--size", "8k"});
    CHECK_EQ(from_json(oclshim(0, {"cache", "list", "--json"}).out, "[e['name'] for e in j]"), "['c.cl']");
    refuses(2, {"cache", "clear"}, "read-only", {{"OCLSHIM_CACHE", "readonly"}});
    refuses(2, {"cache", "stats"}, "OCLSHIM_CACHE_SIZE is `lots`", {{"OCLSHIM_CACHE_SIZE", "lots"}});
    write_file("cache/entries/notes.txt", "mine");
    CHECK_HAS(oclshim(0, {"cache", "clear"}).out, "1 entry removed, 0 left");
    CHECK_EQ(read_file("cache/entries/notes.txt"), "mine");
}

TEST(inspect_describes_a_blob_without_opencl, "mock") {
    write_file("k.cl", "#warning mind the gap\n" + K);
    oclshim(0, {"build", "k.cl", "-o", "k.blob", "--", "-DW", "-DV"});
    const Variables no_driver = {{"OCL_ICD_VENDORS", getenv("HOME")}};
    CHECK_HAS(oclshim(0, {"inspect", "k.blob"}, no_driver).out, "mind the gap");
    CHECK_EQ(
        from_json(
            oclshim(0, {"inspect", "--json", "k.blob"}, no_driver).out,
            "j['format'], j['format_version'], j['flags'], j['source']['name'], j['binaries'][0]['device']"),
        "program 1 -D V=1 -D W=1 k.cl Toy");
    CHECK_EQ(oclshim(0, {"inspect", "--source", "k.blob"}).out, read_file("k.cl"));
    write_file("cut.blob", read_file("k.blob").substr(0, 100));
    refuses(1, {"inspect", "cut.blob"}, "cut.blob: the program is damaged");
    refuses(1, {"inspect", "k.cl"}, "not an oclshim program");
    refuses(2, {"inspect", "missing"}, "cannot read missing");
}

TEST(flags_shows_the_canonical_form_and_the_prefix, "mock") {
    CHECK_EQ(
        oclshim(0, {"flags", "--", "-DB=2", "-DA"}).out,
        "canonical: -D A=1 -D B=2\nprefix: opencl=Toy_Works--Toy--1_0\nprefix: buildflags=-D A=1 -D B=2\n");
    refuses(2, {"flags", "--", "-DA", "-I"}, "-I");
}

TEST(flags_keep_the_spaces_that_the_shell_kept, "none") {
    const auto canonical = [](const std::string &first, const std::string &second = "") {
        return oclshim(0, {"flags", "--", first, second}).out;
    };
    CHECK_EQ(canonical("-I", "my inc"), "canonical: -I \"my inc\"\n");
    CHECK_EQ(canonical("-DA=1 - 2"), "canonical: -D \"A=1 - 2\"\n");
    CHECK_EQ(canonical("-DB=2 -D A"), "canonical: -D A=1 -D B=2\n");
    CHECK_EQ(canonical("-D \"A=a b\""), "canonical: -D \"A=a b\"\n");
    CHECK_EQ(canonical("-DA=1 -I./my\\ inc -DFAST"), "canonical: -D A=1 -D FAST=1 -I \"./my inc\"\n");
    for (const char *escaped : {"-Imy\\ inc", "-I my\\ inc"})
        CHECK_EQ(canonical(escaped), "canonical: -I \"my inc\"\n");
    CHECK_EQ(canonical("-I", "my\\ inc"), "canonical: -I \"my inc\"\n");
    CHECK_EQ(canonical("-DB=2\t-DA\r\n"), "canonical: -D A=1 -D B=2\n");
    CHECK_EQ(canonical("-DA=1 -include v.h"), "canonical: -D A=1 -include v.h\n");
    for (const char *unclear : {"-DA=1 -I./my inc -DFAST", "-DA=1 -I 'my inc'", "-I 'my inc'", "-DA=a b -w",
                                "-Iinc\\ -DA", "-DA=1 -igc_opts X=1", "-DA=1 --sysroot=x", "-Iinc -s k.cl"})
        refuses(2, {"flags", "--", unclear}, "may be one option or several");
    refuses(2, {"flags", "--", "-D", "A=1 -DB=2"}, "may be one option or several");
}

TEST(explain_takes_a_number_or_a_name, "none") {
    CHECK_HAS(oclshim(0, {"explain", "-1001"}).out, "CL_PLATFORM_NOT_FOUND_KHR (-1001): ");
    CHECK_EQ(from_json(oclshim(0, {"explain", "--json", "cl_invalid_binary"}).out, "j['status']"), "-42");
    CHECK_HAS(oclshim(0, {"explain", "-7777"}).out, "-7777 is not defined");
    CHECK_HAS(oclshim(0, {"explain", "-9999"}).out, "outside a buffer");
    for (const char *written : {"BUILD_PROGRAM_FAILURE", " build program failure\r", "4294967285",
                                "0xFFFFFFF5", "fffffff5", "18446744073709551605", "0xfffffffffffffff5",
                                "\u221211", "(-11)", "CL_BUILD_PROGRAM_FAILURE (-11).", "err=-11,"})
        CHECK_HAS(oclshim(0, {"explain", written}).out, "CL_BUILD_PROGRAM_FAILURE (-11): ");
    const Variables names = {{"platform_not_found", "(-1001)"},
                             {"INVALID_SETTING", "(17)"},
                             {"NOT_FOUND", "(16)"},
                             {"INVALID_DEVICE", "(-33)"},
                             {"OCLSHIM_OK", "(0)"}};
    for (const auto &[name, code] : names)
        CHECK_HAS(oclshim(0, {"explain", name}).out, code);
    for (const std::string unknown : {"oops", "FAILURE", "4294967296", "0x"})
        refuses(2, {"explain", unknown}, "`" + unknown + "` is neither");
}

TEST(every_verb_has_an_example_a_section_in_the_manual_and_a_completion, "none") {
    needs_posix("bash, and a manual page");
    const std::string page = read_file(project_path("build/stage/share/man/man1/oclshim.1"));
    const std::string script = project_path("build/stage/share/bash-completion/completions/oclshim");
    const std::string offered = Process({"bash", "-c",
                                         ". \"$0\"; COMP_WORDS=(oclshim ''); COMP_CWORD=1; _oclshim oclshim "
                                         "'' oclshim; echo \"${COMPREPLY[@]}\"",
                                         script})
                                    .succeed();
    for (const std::string verb : {"info", "build", "run", "warm", "cache", "inspect", "flags", "explain"}) {
        CHECK_HAS(oclshim(0, {verb, "--help"}).out, "\n  oclshim " + verb);
        CHECK_HAS(page, "Usage: oclshim " + verb);
        CHECK_HAS(offered, verb);
    }
    CHECK_HAS(page, "EXIT STATUS");
    CHECK_EQ(count_of(page + offered, "worker"), 0);
}
