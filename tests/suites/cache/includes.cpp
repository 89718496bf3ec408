// Every header that a source could include is part of its key.
#include "cache.hpp"

TEST(includes_are_judged_by_content, CACHED_DRIVERS) {
    write_file("inc/v.h", define_v(3));
    const auto written = fs::last_write_time("inc/v.h");
    CHECK_EQ(ask(INCLUDING, "-I inc"), "3 built");
    write_file("inc/v.h", define_v(4));
    fs::last_write_time("inc/v.h", written);
    CHECK_EQ(ask(INCLUDING, "-I inc"), "4 built");
    write_file("inc/v.h", define_v(3));
    CHECK_EQ(ask(INCLUDING, "-I inc"), "3 shared");
    CHECK_EQ(ask_afresh(INCLUDING, "-I inc"), "3 disk");
    // The working directory beats -I, so the header that was absent there counted too. AMD ignores it.
    write_file("v.h", define_v(5));
    CHECK_EQ(ask(INCLUDING, "-I inc"), driver() == "amd-gpu" ? "3 built" : "5 built");
    fs::remove("v.h");
    fs::remove("inc/v.h");
    FAILS(try_get(INCLUDING, "-I inc"), CL_BUILD_PROGRAM_FAILURE, "v.h");
}

// Editing `header` changes the program, and editing it back finds the first entry.
static void check_followed(const std::string &lines, const std::string &header, const std::string &flags) {
    const auto ask_with = [&](int number) {
        write_file(header, define_v(number));
        return lines + ask_afresh(lines + K, flags);
    };
    CHECK_EQ(ask_with(1), lines + "1 built");
    CHECK_EQ(ask_with(2), lines + "2 built");
    CHECK_EQ(ask_with(1), lines + "1 disk");
}

TEST(includes_are_found_in_every_spelling, "rusticl " GPU_DRIVERS) {
    // `..` must not be the temporary folder, where other files come and go during a build.
    fs::create_directory("project");
    fs::current_path("project");
    for (const char *lines :
         {"#include<v.h>\n", "\t# /* a\nb */ include /**/ \"v.h\" // c\n", "#inc\\\nlude \"v\\ \r\n.h\"\r\n",
          "%:include \"v.h\"\n", "#import \"v.h\"\n", "\xEF\xBB\xBF#include \"./v.h\"\n",
          "// caf\xE9\r#include \"../inc/v.h\"\r", "#if 0\nit's /* prose\n#endif\n#include \"v.h\"\n"})
        check_followed(lines, "inc/v.h", "-I inc");
}

TEST(includes_are_followed_through_headers, "rusticl intel-gpu") {
    write_file("inc/sub/outer.h", "#pragma once\n#include \"outer.h\"\n#include \"v.h\"\n");
    check_followed("#include \"sub/outer.h\"\n", "inc/sub/v.h", "-I inc");
    write_file("first/n.h", "#include_next <n.h>\n");
    check_followed("#include <n.h>\n", "second/n.h", "-I first -I second");
    check_followed("#include \"" + fs::absolute("far/v.h").string() + "\"\n", "far/v.h", "");
    check_followed("#include \"v.h\"\n", "my inc \xC3\xA9/v.h", "-I \"my inc \xC3\xA9\" -DW=1");
    fs::create_symlink("far/v.h", "link.h");
    check_followed("#include \"link.h\"\n", "far/v.h", "");
}

TEST(includes_named_by_macros_are_followed, "rusticl " GPU_DRIVERS) {
    check_followed("#include STR(DIR/v.h)\n", "inc/v.h", "-I . -D DIR=inc -D STR2(x)=#x -D STR(x)=STR2(x)");
    // The definition that applies comes from a header that a macro names too.
    write_file("inc/choice.h", "#if 0\n#define NAME <x.h>\n#else\n#define NAME <CAT(v, 2).h>\n#endif\n");
    check_followed("#define CAT(a, b) a##b\n#include CHOICE\n#include NAME\n", "inc/v2.h",
                   "-I inc -DCHOICE=<choice.h>");
}

TEST(includes_named_by_macros_may_be_absent, "rusticl") {
    const std::string content = "#ifdef EXTRA\n#include EXTRA\n#endif\n#define NAME \"v.h\"\n"
                                "#if __has_include(NAME)\n#define V 2\n#else\n#define V 1\n#endif\n" +
                                K;
    CHECK_EQ(ask(content), "1 built");
    CHECK_EQ(ask_afresh(content), "1 disk");
    write_file("v.h", "");
    CHECK_EQ(ask(content), "2 built");
}

TEST(includes_named_by_macros_allow_for_the_drivers_own, "pocl") {
    check_followed("#define Q(x) #x\n#define S(x) Q(x)\n#include S(step.h)\n", "_cl_step.h", "");
}

TEST(includes_beside_odd_flags_are_followed, "rusticl intel") {
    check_followed("#include \"v.h\"\n", "inc/v.h", "-I inc -DC='\\n'");
    if (driver() == "intel")
        check_followed("#include \"v.h\"\n", "my inc/v.h", "-I my\\ inc");
}

TEST(includes_named_by_an_escaped_string_are_followed, "intel") {
    check_followed("#include NAME\n", "inc/v.h", "-I inc -DNAME=\\\"v.h\\\"");
    check_followed("#include NAME\n", "inc/utils.h", "-I inc -D NAME=\"\\\"utils.h\\\"\"");
}

TEST(includes_in_a_folder_named_include_are_followed_unasked, "intel intel-gpu") {
    check_followed("#include \"v.h\"\n", "include/v.h", "");
}

TEST(includes_are_keyed_alike_whether_or_not_their_folder_is_named_include, "mock") {
    write_file("include/v.h", "#include \"w.h\"\n");
    write_file("include/w.h", define_v(1));
    fs::create_directory_symlink("include", "inc");
    CHECK_EQ(ask(INCLUDING, "-I inc"), "1 built");
    fs::remove("inc");
    fs::rename("include", "inc");
    CHECK_EQ(ask_afresh(INCLUDING, "-I inc"), "1 disk");
}

TEST(includes_beside_a_header_in_memory_are_followed, "intel intel-gpu") {
    const oclshim_source header = source("#include \"v.h\"\n", "sub/outer.h");
    oclshim_part part = {};
    part.size = sizeof part;
    part.source = source("#include \"sub/outer.h\"\n" + K);
    part.headers = &header, part.header_count = 1;
    for (const int number : {1, 2}) {
        write_file("sub/v.h", define_v(number));
        CHECK_EQ(account(value<oclshim_program>(oclshim_program_get_linked, usual_context(), &part, 1,
                                                nullptr, nullptr)),
                 to_string(number) + " built");
    }
}

TEST(includes_that_replace_the_drivers_own_are_followed, "rusticl") {
    check_followed("", "inc/opencl-c-base.h", "-I inc");
    check_followed("", "opencl-c-base.h", "");
}

TEST(includes_beside_the_drivers_copy_of_the_source_are_not_stored, "pocl pocl7 amd-gpu") {
    fs::create_directories("work/of/driver");
    const Variables variables = {
        {driver() == "amd-gpu" ? "TMPDIR" : "POCL_CACHE_DIR", fs::absolute("work/of/driver")}};
    const std::string content =
        (driver() == "amd-gpu" ? "#include \"../../v.h\"\n" : "#include \"v.h\"\n") + K;
    for (const int number : {1, 2}) {
        write_file("work/of/driver/v.h", define_v(number));
        CHECK_EQ(ask_elsewhere(content, "", variables), to_string(number) + " bypass uncertain-source");
    }
    // While no header is there, that folder is no part of the key.
    fs::remove("work/of/driver/v.h");
    write_file("inc/v.h", define_v(3));
    CHECK_EQ(ask_elsewhere(INCLUDING, "-I inc", variables), "3 built");
    CHECK_EQ(ask_elsewhere(INCLUDING, "-I inc"), "3 disk");
}

TEST(includes_found_through_amds_variables_and_options_are_followed, "amd-gpu") {
    check_followed("#include \"v.h\"\n", "inc/v.h", "-Wf,-Iinc");
    for (const std::string variable : {"CPATH", "C_INCLUDE_PATH"}) {
        for (const char *how : {" built", " disk"}) {
            for (const int number : {1, 2}) {
                write_file("inc/v.h", define_v(number));
                CHECK_EQ(ask_elsewhere(INCLUDING, "", {{variable, "none:inc"}}), to_string(number) + how);
            }
        }
    }
    CHECK_EQ(ask(K, "-Wf,-includeinc/v.h"), "2 bypass forced-include");
}

TEST(includes_that_are_absent_count, "rusticl intel-gpu") {
    const std::string probing = "#if __has_include(\"v.h\")\n#define V 2\n#else\n#define V 1\n#endif\n" + K;
    CHECK_EQ(ask(probing), "1 built");
    write_file("v.h", "");
    CHECK_EQ(ask(probing), "2 built");
    fs::remove("v.h");

    write_file("second/v.h", define_v(3));
    CHECK_EQ(ask(INCLUDING, "-I first -I second"), "3 built");
    write_file("first/v.h", define_v(4));
    CHECK_EQ(ask(INCLUDING, "-I first -I second"), "4 built");
}

TEST(includes_in_comments_and_false_branches_allow_caching, "rusticl") {
    const std::string content = "// #include NAME\n/*\n#include __DATE__\n*/\n#if 0\n#include <missing.h>\n"
                                "#endif\nconstant char text[] = \"#include NAME __TIME__\";\n" +
                                K;
    CHECK_EQ(ask(content, "-DV=1"), "1 built");
    CHECK_EQ(ask_afresh(content, "-DV=1"), "1 disk");
}

TEST(includes_may_move_with_their_project, "mock") {
    write_file("here/inc/v.h", define_v(1));
    write_file("other/inc/v.h", define_v(2));
    fs::copy("here", "there", fs::copy_options::recursive);
    fs::current_path("here");
    CHECK_EQ(ask(INCLUDING, "-I inc"), "1 built");
    fs::current_path("../other");
    CHECK_EQ(ask(INCLUDING, "-I inc"), "2 built");
    fs::current_path("../there");
    CHECK_EQ(ask_afresh(INCLUDING, "-I inc"), "1 disk");
}

TEST(includes_that_name_themselves_are_tied_to_their_place, "intel " GPU_DRIVERS) {
    for (const char *project : {"a", "longer"})
        write_file(std::string(project) + "/inc/v.h", "enum { V = sizeof(__FILE__) };\n");
    for (const char *project : {"a", "../longer"}) {
        fs::current_path(project);
        const int expected = run(get(usual_context(), INCLUDING, "-I inc", OCLSHIM_PROGRAM_BYPASS_CACHE));
        CHECK_EQ(ask(INCLUDING, "-I inc"), to_string(expected) + " built");
    }
}

TEST(includes_in_memory_are_never_stale, "pocl " GPU_DRIVERS) {
    for (const int number : {5, 6, 5}) {
        const auto header = source(define_v(number), "v.h");
        const auto object =
            value<oclshim_program>(oclshim_program_create, usual_context(), source(INCLUDING));
        OK(oclshim_program_compile(object, nullptr, 0, "", &header, 1));
        CHECK_EQ(
            run(value<oclshim_program>(oclshim_program_link, usual_context(), nullptr, 0, "", &object, 1)),
            number);
    }
}

TEST(includes_edited_during_the_build_are_not_stored, "mock") {
    write_file("v.h", define_v(1));
    mock::set("MOCK_PRAGMA", "pause gate");
    std::thread builder([] { CHECK_EQ(ask(INCLUDING), "2 bypass inputs-changed"); });
    mock::wait_for_pause("gate");
    write_file("v.h", define_v(2));
    mock::resume("gate");
    builder.join();
    CHECK(entries().empty());
    write_file("v.h", define_v(1));
    CHECK_EQ(ask(INCLUDING), "1 built");
}

// The compiler sees 2, and the scans before and after it see 1.
TEST(includes_edited_and_restored_during_the_build_are_not_stored, "mock") {
    write_file("v.h", define_v(1));
    const std::string content = "#pragma mock pause before\n#include \"v.h\"\n#pragma mock pause after\n" + K;
    auto builder = start_asking(content, "");
    mock::wait_for_pause("before");
    // The clock that stamps files ticks only every few milliseconds.
    usleep(20000);
    write_file("v.h", define_v(2));
    mock::resume("before");
    mock::wait_for_pause("after");
    write_file("v.h", define_v(1));
    mock::resume("after");
    CHECK_EQ(builder.succeed(), "2 bypass inputs-changed");
    CHECK_EQ(ask(content), "1 built");
}

TEST(includes_count_wherever_their_folder_is, CACHED_DRIVERS) {
    mock::set("OCLSHIM_CACHE_STORE", "now");
    const auto flags_for = [](const std::string &place, int number) {
        write_file(place + "/inc/v.h", "#include \"w.h\"\n");
        write_file(place + "/inc/w.h", "#warning mind\n" + define_v(number));
        return "-I " + fs::absolute(place + "/inc").generic_string();
    };
    const auto log_with = [](const std::string &flags) {
        return text(oclshim_program_build_log, get(usual_context(), INCLUDING, flags), oclshim_device{});
    };
    const std::string first = flags_for("first", 1), second = flags_for("second", 1);
    CHECK_EQ(ask(INCLUDING, first), "1 built");
    CHECK_EQ(ask(INCLUDING, second), "1 disk");
    // Under Wine the driver is Linux's, and its log has the host's paths.
    if (!ON_WINDOWS) {
        CHECK_EQ(count_of(log_with(second), "/second/inc/"), count_of(log_with(first), "/first/inc/"));
        CHECK_EQ(count_of(log_with(second), "/first/"), 0);
        CHECK(driver() == "rusticl" || count_of(log_with(second), "/second/inc/w.h:1") > 0);
    }
    CHECK_EQ(ask(INCLUDING, flags_for("third", 2)), "2 built");
    fs::current_path("second/inc");
    CHECK_EQ(ask(INCLUDING, "-I ."), "1 disk");
}

TEST(includes_in_a_quoted_folder_may_move, "rusticl") {
    for (const char *place : {"one place", "another place"})
        write_file(place + std::string("/v.h"), define_v(1));
    CHECK_EQ(ask(INCLUDING, "-I\"one place\""), "1 built");
    CHECK_EQ(ask(INCLUDING, "-I\"another place\""), "1 disk");
}

TEST(includes_whose_path_reaches_the_code_may_not_move, "rusticl") {
    for (const std::string macro : {"__FILE__", "CAT(__FI, LE__)"}) {
        for (const std::string place : {"a", "longer"}) {
            write_file(place + "/v.h", "#define CAT(a, b) a##b\nenum { V = sizeof(" + macro + ") };\n");
            CHECK_EQ(ask(INCLUDING, "-I " + place), to_string(place.size() + sizeof "/v.h") + " built");
        }
    }
}

TEST(includes_whose_path_is_in_the_name_of_a_type_may_not_move, "rusticl") {
    const auto size_from = [](const std::string &place) {
        write_file(place + "/v.h", "__attribute__((overloadable)) int f(struct { int a; } *unnamed) {\n"
                                   "    return sizeof(__PRETTY_FUNCTION__);\n"
                                   "}\n#define V f(0)\n");
        return std::stoi(ask(INCLUDING, "-I " + place));
    };
    CHECK_EQ(size_from("abcd") - size_from("a"), 3);
}

TEST(includes_that_no_compiler_reads_do_not_count, "rusticl pocl pocl7 intel " GPU_DRIVERS) {
    mock::set("OCLSHIM_CACHE_STORE", "now");
    const std::string content =
        "#ifndef __OPENCL_VERSION__\n#define ON_HOST\n#endif\n"
        "#if defined(ON_HOST) || defined __cplusplus || !defined(__OPENCL_C_VERSION__)\n"
        "#include \"host.h\"\n#elif MODE == 2\n#include \"two.h\"\n#endif\n"
        "#ifndef V\n#define V 1\n#endif\n" +
        K;
    for (const int number : {2, 3}) {
        write_file("inc/host.h", "#error " + to_string(number));
        write_file("inc/two.h", define_v(number));
        CHECK_EQ(ask_afresh(content, "-I inc -DMODE=1"), number == 2 ? "1 built" : "1 disk");
        CHECK_EQ(ask_afresh(content, "-I inc -DMODE=2"), to_string(number) + " built");
    }
}

TEST(includes_in_a_branch_that_a_header_or_the_driver_opens_are_followed, "rusticl") {
    write_file("inc/config.h", "#define WANTED\n");
    check_followed("#include \"config.h\"\n#ifdef WANTED\n#include \"v.h\"\n#endif\n", "inc/v.h", "-I inc");
    check_followed("#undef A\n#ifndef A\n#include \"v.h\"\n#endif\n", "inc/v.h", "-I inc -DA");
    check_followed("#ifdef M_PI_F\n#include \"v.h\"\n#endif\n", "inc/v.h", "-I inc");
}

TEST(includes_under_any_macro_count_on_an_unknown_driver, "mock") {
    for (const char *contents : {"// one", "// two"}) {
        write_file("vendor.h", contents);
        CHECK_EQ(ask("#ifdef VENDOR\n#include \"vendor.h\"\n#endif\n" + K, "-DV=1"), "1 built");
    }
}

// The compiler sees 2, and the scans before and after it see only the header that has 1.
TEST(includes_that_hide_another_only_during_the_build_are_not_stored, "mock") {
    needs_posix("the test driver to take an absolute path");
    write_file("project/inc/v.h", define_v(1));
    const std::string before = fs::absolute("before").string(), after = fs::absolute("after").string();
    const std::string content =
        "#pragma mock pause " + before + "\n#include \"v.h\"\n#pragma mock pause " + after + "\n" + K;
    fs::current_path("project");
    auto builder = start_asking(content, "-I inc");
    mock::wait_for_pause(before);
    usleep(20000);
    write_file("v.h", define_v(2));
    mock::resume(before);
    mock::wait_for_pause(after);
    fs::remove("v.h");
    mock::resume(after);
    CHECK_EQ(builder.succeed(), "2 bypass inputs-changed");
    // A worker has built it again.
    Process({project_path("build/stage/bin/oclshim"), "cache", "wait"}).succeed();
    CHECK_EQ(ask(content, "-I inc"), "1 disk");
}
