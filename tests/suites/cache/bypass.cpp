// Where the cache cannot be sure, it builds every time, stores nothing and says why.
#include "cache.hpp"

static void check_bypassed(const std::string &content, const std::string &flags, uint32_t reason,
                           const std::string &detail) {
    const auto before = value<uint64_t>(oclshim_cache_bypass_count, reason);
    CHECK_EQ(ask(content, flags), "1 bypass " + text(oclshim_cache_bypass_name, reason));
    CHECK_HAS(bypass_message(content, flags), detail);
    CHECK_EQ(value<uint64_t>(oclshim_cache_bypass_count, reason), before + 2);
    CHECK(entries().empty());
}

// Only the driver knows that it skips these lines.
static std::string skipped(const std::string &lines) {
    return "#ifdef __OF_ANOTHER_DRIVER\n" + lines + "\n#endif\n" + define_v(1) + K;
}

TEST(bypass_for_a_name_that_macros_leave_open, "mock") {
    for (const char *lines : {"#include __OF_THE_DRIVER", "#define S(x) #x\n#include S(it's.h)",
                              "#define S(x) #x\n#include S(open"})
        check_bypassed(skipped(lines), "", OCLSHIM_BYPASS_MACRO_INCLUDE, "a macro names an included file: `");
    // Each level doubles the length of the expansion.
    std::string many = "#define S(x) #x\n#define A0 x\n";
    for (int level = 1; level < 40; level++)
        many +=
            "#define A" + to_string(level) + " A" + to_string(level - 1) + " A" + to_string(level - 1) + "\n";
    check_bypassed(skipped(many + "#include A39"), "", OCLSHIM_BYPASS_MACRO_INCLUDE, "`A39`");
}

TEST(bypass_for_a_forced_include, "rusticl") {
    write_file("v.h", define_v(1));
    check_bypassed(K, "-include v.h", OCLSHIM_BYPASS_FORCED_INCLUDE, "-include");
    write_file("v.h", define_v(2));
    CHECK_EQ(ask(K, "-include v.h"), "2 bypass forced-include");
}

TEST(bypass_for_flags_that_move_the_search, "rusticl") {
    write_file("inc/v.h", define_v(1));
    check_bypassed(INCLUDING, "-isystem inc", OCLSHIM_BYPASS_UNKNOWN_FLAG, "-isystem");
    check_bypassed(INCLUDING, "-working-directory=" + fs::absolute("inc").string(),
                   OCLSHIM_BYPASS_UNKNOWN_FLAG, "-working-directory");
    CHECK_EQ(ask(INCLUDING, "-I inc -w -Wall -O2 -cl-mad-enable"), "1 built");
}

TEST(bypass_for_an_option_that_quotes_do_not_hide, "pocl") {
    const std::string flags = "-D \"A=1\t-include\tv.h\t-DB\"";
    write_file("v.h", define_v(1));
    CHECK_EQ(ask(K, flags), "1 bypass forced-include");
    write_file("v.h", define_v(2));
    CHECK_EQ(ask(K, flags), "2 bypass forced-include");
    CHECK_EQ(ask(K, "-D \"V=5 - 1 -1\""), "3 built");
}

TEST(bypass_for_time_macros, "mock") {
    for (const std::string macro : {"__DATE__", "__TIME__", "__TIMESTAMP__"}) {
        check_bypassed(skipped(macro), "", OCLSHIM_BYPASS_TIME_MACRO, macro);
        check_bypassed(K, "-DV=1 -DWHEN=" + macro, OCLSHIM_BYPASS_TIME_MACRO, macro);
        write_file("when.h", macro);
        check_bypassed(skipped("#include \"when.h\""), "", OCLSHIM_BYPASS_TIME_MACRO, "in when.h");
    }
}

TEST(bypass_for_a_special_name_that_is_pasted_together, "rusticl") {
    const std::string cat = "#define CAT(a, b) a##b\n";
    const std::string probing =
        cat + "#if CAT(__has_,include)(\"a.h\")\n#define V 2\n#else\n#define V 1\n#endif\n" + K;
    check_bypassed(probing, "", OCLSHIM_BYPASS_UNCERTAIN_SOURCE, "__has_include");
    write_file("a.h", "");
    CHECK_EQ(ask(probing), "2 bypass uncertain-source");
    write_file("cat.h", cat);
    check_bypassed("#include \"cat.h\"\n#define P(a, b) CAT(a, b)\nconstant char t[] = P(A, ME__);\n" + K,
                   "-DV=1 -DA=__TI", OCLSHIM_BYPASS_TIME_MACRO, "__TIME__");
    CHECK_EQ(ask(cat + "#define V CAT(_, one)\n#define _one 1 // __TI ME__\n" + K), "1 built");
}

TEST(bypass_for_a_name_that_an_unknown_driver_may_complete, "mock") {
    check_bypassed(skipped("#define Q(x) #x\n#define S(x) Q(x)\n#include S(ARCH.h)"), "",
                   OCLSHIM_BYPASS_MACRO_INCLUDE, "ARCH.h");
}

TEST(bypass_for_uncertain_text, "mock") {
    for (const char *lines : {"#define HAS(x) __has_include(x)", "#embed \"v.h\"",
                              "R\"(/*)\"\n#include \"v.h\"", "asm(\".incbin v.h\");", "#include <a//b.h>",
                              "#include \"open", "#warning #/*\n#include \"v.h\" */"})
        check_bypassed(skipped(lines), "", OCLSHIM_BYPASS_UNCERTAIN_SOURCE, "cannot be known for sure: ");
}

TEST(bypass_for_what_is_not_a_regular_file, "mock") {
    CHECK_EQ(mkfifo("pipe.h", 0600), 0);
    fs::create_directory("folder.h");
    fs::create_symlink("loop.h", "loop.h");
    for (const std::string name : {"pipe.h", "folder.h", "loop.h", "/dev/zero", "/proc/self/status"})
        check_bypassed(skipped("#include \"" + name + "\""), "", OCLSHIM_BYPASS_UNREADABLE_INCLUDE, name);
}

TEST(bypass_for_a_binary, "mock") {
    const auto binary = bytes(oclshim_program_binary, get(usual_context(), K, "-DV=1"), oclshim_device{});
    const auto made = source(binary, nullptr, OCLSHIM_SOURCE_BINARY);
    const auto program = value<oclshim_program>(oclshim_program_get, usual_context(), made, "", nullptr);
    CHECK_EQ(account(program), "1 bypass already-binary");
    CHECK_EQ(value<oclshim_program>(oclshim_program_get, usual_context(), made, "", nullptr).id, program.id);
    CHECK_EQ(entries().size(), 1);
}

TEST(bypass_when_the_export_fails, "mock") {
    usual_context();
    mock::set("MOCK_FAIL_CALL", "clGetProgramInfo -5");
    const auto program = get(usual_context(), K, "-DV=1");
    unsetenv("MOCK_FAIL_CALL");
    CHECK_EQ(account(program), "1 bypass export-failed");
    CHECK(entries().empty());
    CHECK(strays().empty());
}
