// Every header that a source could include is part of its key.
#include "cache.hpp"

TEST(includes_are_judged_by_content, REAL_DRIVERS) {
    write_file("inc/v.h", define_v(3));
    const auto written = fs::last_write_time("inc/v.h");
    CHECK_EQ(ask(INCLUDING, "-I inc"), "3 built");
    write_file("inc/v.h", define_v(4));
    fs::last_write_time("inc/v.h", written);
    CHECK_EQ(ask(INCLUDING, "-I inc"), "4 built");
    write_file("inc/v.h", define_v(3));
    CHECK_EQ(ask(INCLUDING, "-I inc"), "3 shared");
    CHECK_EQ(ask_afresh(INCLUDING, "-I inc"), "3 disk");
    // The working directory beats -I, so the header that was absent there counted too.
    write_file("v.h", define_v(5));
    CHECK_EQ(ask(INCLUDING, "-I inc"), "5 built");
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

TEST(includes_are_found_in_every_spelling, "oclgrind") {
    for (const char *lines :
         {"#include<v.h>\n", "\t# /* a\nb */ include /**/ \"v.h\" // c\n", "#inc\\\nlude \"v\\ \r\n.h\"\r\n",
          "%:include \"v.h\"\n", "#import \"v.h\"\n", "\xEF\xBB\xBF#include \"./v.h\"\n",
          "// caf\xE9\r#include \"../inc/v.h\"\r", "#if 0\nit's /* prose\n#endif\n#include \"v.h\"\n"})
        check_followed(lines, "inc/v.h", "-I inc");
}

TEST(includes_are_followed_through_headers, "oclgrind") {
    write_file("inc/sub/outer.h", "#pragma once\n#include \"outer.h\"\n#include \"v.h\"\n");
    check_followed("#include \"sub/outer.h\"\n", "inc/sub/v.h", "-I inc");
    write_file("first/n.h", "#include_next <n.h>\n");
    check_followed("#include <n.h>\n", "second/n.h", "-I first -I second");
    check_followed("#include \"" + fs::absolute("far/v.h").string() + "\"\n", "far/v.h", "");
    check_followed("#include \"v.h\"\n", "my inc \xC3\xA9/v.h", "-I \"my inc \xC3\xA9\" -DW=1");
    fs::create_symlink("far/v.h", "link.h");
    check_followed("#include \"link.h\"\n", "far/v.h", "");
}

TEST(includes_that_are_absent_count, "oclgrind") {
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

TEST(includes_in_comments_and_false_branches_allow_caching, "oclgrind") {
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

TEST(includes_that_name_themselves_are_tied_to_their_place, "intel") {
    for (const char *project : {"a", "longer"})
        write_file(std::string(project) + "/inc/v.h", "enum { V = sizeof(__FILE__) };\n");
    for (const char *project : {"a", "../longer"}) {
        fs::current_path(project);
        const int expected = run(get(usual_context(), INCLUDING, "-I inc", OCLSHIM_PROGRAM_BYPASS_CACHE));
        CHECK_EQ(ask(INCLUDING, "-I inc"), to_string(expected) + " built");
    }
}

TEST(includes_in_memory_are_never_stale, "pocl") {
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
