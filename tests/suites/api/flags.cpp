// Flags on their way to real drivers, and source files as people save them.
#include "steps.hpp"

static std::string canonical(const std::string &flags) {
    return text(oclshim_flags_canonicalize, flags.c_str());
}

// Builds with plain OpenCL, so that the driver gets exactly these bytes.
static int run_as_written(oclshim_context owner, const std::string &content, const std::string &flags) {
    const auto native = value<cl_program>(oclshim_program_native, created(owner, content));
    OK(clBuildProgram(native, 0, nullptr, flags.c_str(), nullptr, nullptr));
    return run(clCreateKernel(native, "k", nullptr));
}

TEST(flags_and_their_canonical_form_compute_the_same, REAL_DRIVERS) {
    write_file("a/v.h", "#define FOUND 1\n");
    write_file("b/v.h", "#define FOUND 2\n");
    const std::string content = "#include \"v.h\"\n#ifndef U\n#define U 0\n#endif\n" + K;
    // Oclgrind ignores -cl-single-precision-constant.
    const int with_float = driver() == "oclgrind" ? 118 : 114;
    std::vector<std::pair<std::string, int>> samples = {
        {" -DZ=1 -Ib  -DV=FOUND*1000+Z*100+F(A)*10+(EMPTY+M) -w -DM=A -DF(x)=x+1 -D EMPTY= -I a -DZ=7 -DA ",
         2712},
        {"-cl-std=CL1.2 -I a -D \"V=FOUND * 10  + sizeof(1.0) + B\" -cl-single-precision-constant -Ib "
         "-DB=100",
         with_float}};
    if (driver() == "rusticl" || driver() == "oclgrind" || driver() == "nvidia")
        samples.emplace_back("-UW -DV=U+W -DU=5 -Ia -DW=3 -UU", 3);
    const auto owner = context();
    for (const auto &[flags, expected] : samples) {
        CHECK(canonical(flags) != flags);
        CHECK_EQ(run_as_written(owner, content, flags), expected);
        const auto program = get(owner, content, flags);
        CHECK_EQ(text(oclshim_program_flags, program), canonical(flags));
        CHECK_EQ(run(program), expected);
    }
}

// Given as they are, these lose W on some drivers and fail on others.
TEST(flags_may_be_separated_by_any_white_space, "rusticl oclgrind intel nvidia " GPU_DRIVERS) {
    CHECK_EQ(run(built(created(context(), K), "-DV=W+X\t-DW=2\r\n-DX=3\n")), 5);
}

TEST(flags_joined_untidily_are_the_same_request, "mock") {
    mock::keep_journal();
    const auto owner = context();
    const auto tidy = get(owner, K, "-DV=1 -DW=2");
    CHECK(oclshim_program_equal(get(owner, K, "-DV=1  -DW=2\n"), tidy));
    const auto plain = source("#define V 1\n" + K);
    const auto with_null = value<oclshim_program>(oclshim_program_get, owner, plain, nullptr, nullptr);
    for (const char *nothing : {"", "\n"})
        CHECK(oclshim_program_equal(
            value<oclshim_program>(oclshim_program_get, owner, plain, nothing, nullptr), with_null));
    CHECK(mock::details("build-source") == Strings({"-D V=1 -D W=2", ""}));
    CHECK_EQ(canonical("-DW  -D \"V=1  + 2\"\n"), "-D \"V=1  + 2\" -D W=1");
}

TEST(flags_get_no_quotes_added, "mock") {
    mock::keep_journal();
    write_file("inc/v.h", "#define V 2\n");
    CHECK_EQ(run(get(context(), "#include \"v.h\"\n" + K, "-Iinc")), 2);
    CHECK_EQ(mock::details("build-source").at(0), "-I inc");
}

// PoCL 3.1 finds no folder in quotes.
TEST(flags_keep_a_quoted_folder_whole, "rusticl oclgrind pocl7 intel " GPU_DRIVERS) {
    const auto owner = context();
    for (const int wanted : {2, 3}) {
        write_file("my inc/v.h", "#define V " + std::to_string(wanted) + "\n");
        const auto program = get(owner, "#include \"v.h\"\n" + K, "-I \"my inc\" -DW=1");
        CHECK_EQ(value<uint32_t>(oclshim_program_bypass_reason, program),
                 driver() == "oclgrind" ? OCLSHIM_BYPASS_LOST_IN_BINARY : OCLSHIM_BYPASS_NONE);
        CHECK_EQ(run(program), wanted);
    }
}

TEST(flags_that_crash_a_driver_give_a_status, REAL_DRIVERS) {
    const auto owner = context();
    const auto plain = source("#define V 1\n" + K);
    const auto object = compiled(value<oclshim_program>(oclshim_program_create, owner, plain));
    oclshim_program program;
    for (const char *flags : {"-DA -D", "-I", "-DA=\"a b"}) {
        const int refused = OCLSHIM_ERROR_INVALID_FLAGS;
        FAILS(oclshim_program_get(owner, plain, flags, nullptr, &program), refused, "the flag `-");
        FAILS(oclshim_program_build(object, nullptr, 0, flags), refused, "the flag `-");
        FAILS(oclshim_program_compile(object, nullptr, 0, flags, nullptr, 0), refused, "the flag `-");
        FAILS(oclshim_program_link(owner, nullptr, 0, flags, &object, 1, &program), refused, "the flag `-");
    }
    // Drivers differ on these. Each must work, or fail with a message that shows it.
    for (const char *flags : {"stray", "-", "-x", "-include", "-DA='a b'", "-DA=\"3\"", "-DA=a\\ b",
                              "-DA=\"\\\"a b\\\"\"", "-I 'a b'", "-DA=1 -U A", "-cl-std="}) {
        printf("%s\n", flags), fflush(stdout);
        if (oclshim_program_get(owner, plain, flags, nullptr, &program) == OCLSHIM_OK)
            CHECK_EQ(text(oclshim_program_kernel_names, program), "k");
        else
            CHECK_HAS(oclshim_last_error(), "`");
    }
}

TEST(files_as_people_save_them_work_like_clean_ones, QUICK_DRIVERS) {
    const std::string mark = "\xEF\xBB\xBF";
    const std::pair<const char *, std::string> files[] = {
        {"from windows.cl", mark + "#define A \\\r\n 1\r\n"},
        {"Latin-1 \xE9.cl", "// caf\xE9\n#define B 20\n// no final newline"},
        {"dossier é/empty.cl", ""},
        {"old mac.cl", "// comment\r#define C 300\r"},
        {"padded.cl", mark + "#include \"h.h\"\r\n" + K + '\0'}};
    write_file("h.h", mark + "/* \xFC */\r\n#define V A + B + C");
    std::vector<const char *> paths;
    for (const auto &[path, content] : files)
        write_file(path, content), paths.push_back(path);
    const auto owner = context();
    auto program =
        value<oclshim_program>(oclshim_program_create_from_files, owner, paths.data(), paths.size());
    CHECK_EQ(run(built(program, "-I .")), 321);
    const auto read = read_back(owner, bytes(oclshim_program_write, program), "-I .");
    CHECK_HAS(text(oclshim_program_text, read), files[1].second);

    // Each file's own lines are counted, however they end.
    write_file("h.h", "");
    OK(oclshim_program_create_from_files(owner, paths.data(), paths.size(), &program));
    FAILS(oclshim_program_build(program, nullptr, 0, "-I ."), CL_BUILD_PROGRAM_FAILURE, "padded.cl:2:");
}

TEST(files_that_cannot_be_source_say_why, "none") {
    oclshim_source made;
    write_file("wide.cl", std::string("\xFF\xFE/\0/\0\n\0", 8));
    FAILS(oclshim_source_create_from_file(OCLSHIM_SOURCE_TEXT, "wide.cl", &made),
          OCLSHIM_ERROR_INVALID_SOURCE, "save it as UTF-8");
    CHECK_HAS(oclshim_last_error(), "wide.cl");
    FAILS(oclshim_source_create_from_file(OCLSHIM_SOURCE_TEXT, "absent.cl", &made), OCLSHIM_ERROR_IO,
          "cannot read absent.cl: " + NO_SUCH_FILE);
    FAILS(oclshim_source_create_from_file(OCLSHIM_SOURCE_TEXT, ".", &made), OCLSHIM_ERROR_IO,
          per_system("Is a directory", "is a directory"));
    FAILS(oclshim_source_create_from_file(OCLSHIM_SOURCE_TEXT, "", &made), OCLSHIM_ERROR_INVALID_ARGUMENT,
          "empty");
}
