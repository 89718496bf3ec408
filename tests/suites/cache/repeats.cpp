// The options for code that asks on every frame, and for code that loads binaries itself.
#include "cache.hpp"

static oclshim_status try_remembering(const std::string &content, const std::string &flags = "") {
    const oclshim_program_options options = {sizeof options, nullptr, 0, OCLSHIM_PROGRAM_REMEMBER};
    oclshim_program program;
    return oclshim_program_get(usual_context(), source(content), flags.c_str(), &options, &program);
}

TEST(remembering_a_failure_lasts_until_a_header_is_edited, "mock") {
    mock::keep_journal();
    write_file("v.h", "#error not yet\n");
    for (int frame = 0; frame < 3; frame++) {
        FAILS(try_remembering(INCLUDING), CL_BUILD_PROGRAM_FAILURE, "not yet");
        CHECK_HAS(oclshim_last_build_log(), "not yet");
    }
    CHECK_EQ(mock::source_builds(), 1);
    CHECK_EQ(try_get(INCLUDING), CL_BUILD_PROGRAM_FAILURE);
    CHECK_EQ(mock::source_builds(), 2);
    write_file("v.h", define_v(3));
    CHECK_EQ(ask(INCLUDING, "", OCLSHIM_PROGRAM_REMEMBER), "3 built");
}

TEST(remembering_spares_no_failure_that_may_pass, "mock") {
    mock::keep_journal();
    usual_context();
    mock::set("MOCK_FAIL_CALL", "clBuildProgram -6");
    CHECK_EQ(try_remembering(K, "-DV=1"), CL_OUT_OF_HOST_MEMORY);
    mock::set("MOCK_FAIL_CALL", "");
    OK(try_remembering(K, "-DV=1"));
    for (int frame = 0; frame < 2; frame++)
        CHECK_EQ(try_remembering("#error LLVM ERROR: out of memory\n"), CL_BUILD_PROGRAM_FAILURE);
    CHECK_EQ(mock::source_builds(), 3);
}

TEST(remembering_keeps_what_the_cache_cannot_and_notices_an_edit, "pocl") {
    const std::string dated = "constant char date[] = __DATE__;\n" + INCLUDING;
    for (const std::string &content : {dated, INCLUDING}) {
        OK(oclshim_cache_set_mode(content == dated ? OCLSHIM_CACHE_ON : OCLSHIM_CACHE_OFF));
        write_file("v.h", define_v(1));
        const auto first = get(usual_context(), content, "", OCLSHIM_PROGRAM_REMEMBER);
        CHECK_EQ(get(usual_context(), content, "", OCLSHIM_PROGRAM_REMEMBER).id, first.id);
        CHECK(get(usual_context(), content, "").id != first.id);
        write_file("v.h", define_v(2));
        const auto second = get(usual_context(), content, "", OCLSHIM_PROGRAM_REMEMBER);
        CHECK_EQ(run(second), 2);
        OK(oclshim_program_forget(second, OCLSHIM_FORGET_IN_CONTEXT));
        CHECK(get(usual_context(), content, "", OCLSHIM_PROGRAM_REMEMBER).id != second.id);
    }
    CHECK(entries().empty());
}

TEST(loading_later_gives_the_driver_nothing_until_it_must, "mock") {
    mock::keep_journal();
    CHECK_EQ(ask_elsewhere("#warning mind\n" + K, "-DV=4"), "4 built");
    const auto program = get(usual_context(), "#warning mind\n" + K, "-DV=4", OCLSHIM_PROGRAM_LOAD_LATER);
    CHECK_HAS(read_file(only_entry()), bytes(oclshim_program_binary, program, oclshim_device{}));
    CHECK_EQ(text(oclshim_program_binary_flags, program), "-D V=4");
    CHECK_HAS(text(oclshim_program_build_log, program, oclshim_device{}), "mind");
    const std::string blob = bytes(oclshim_program_write, program);
    CHECK_EQ(mock::binaries_received(), 0);
    CHECK_EQ(account(program), "4 disk");
    const auto native = value<cl_program>(oclshim_program_native, program);
    CHECK_EQ(value<oclshim_program>(oclshim_program_find, usual_context(), native).id, program.id);
    CHECK_EQ(mock::binaries_received(), 1);
    CHECK_EQ(run(value<oclshim_program>(oclshim_program_read, usual_context(), blob.data(), blob.size(),
                                        "-DV=4", nullptr)),
             4);
}

TEST(loading_later_builds_what_the_driver_refuses, "mock") {
    CHECK_EQ(ask_elsewhere(K, "-DV=4"), "4 built");
    mock::set("MOCK_REFUSE_BINARIES", "1");
    CHECK_EQ(run(get(usual_context(), K, "-DV=4", OCLSHIM_PROGRAM_LOAD_LATER)), 4);
}

TEST(building_a_loaded_program_again_sees_a_forced_include, "rusticl") {
    write_file("v.h", define_v(1));
    const std::string flags = "-I . -include v.h",
                      blob = bytes(oclshim_program_write, get(usual_context(), K, flags));
    const oclshim_program_options own = {sizeof own, nullptr, 0, OCLSHIM_PROGRAM_UNSHARED};
    const auto program = value<oclshim_program>(oclshim_program_read, usual_context(), blob.data(),
                                                blob.size(), flags.c_str(), &own);
    write_file("v.h", define_v(2));
    OK(oclshim_program_build(program, nullptr, 0, flags.c_str()));
    CHECK_EQ(run(program), 2);
}
