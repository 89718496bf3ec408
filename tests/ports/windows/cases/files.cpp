// Paths, rights and open files.
#include "windows.hpp"

TEST(flags_take_a_windows_path_as_any_other, "pocl") {
    const std::string folder = fs::absolute("work\\inc").string();
    CHECK_EQ(text(oclshim_flags_canonicalize, "-IC:\\work\\inc  -DW"), "-D W=1 -I C:\\work\\inc");
    write_file("work/inc/v.h", define_v(3));
    CHECK_EQ(ask(INCLUDING, "-I " + folder + " -DW"), "3 built");
    CHECK_EQ(ask_afresh(INCLUDING, "-DW -I" + folder), "3 disk");
    write_file("work/inc/v.h", define_v(4));
    CHECK_EQ(ask(INCLUDING, "-I " + folder + " -DW"), "4 built");
}

// The driver is Linux's, and would find no header by such a name, so it is kept from looking.
TEST(header_names_ignore_case_and_take_backslashes, "mock") {
    const std::string content = "#if 1 - 1\n#include \"SUB\\Table.H\"\n#endif\n" + K;
    for (const char *how : {"1 built", "1 disk"}) {
        for (const char *table : {"// old\n", "// new\n"}) {
            write_file("inc/sub/table.h", table);
            CHECK_EQ(ask_afresh(content, "-DV=1 -I INC"), how);
        }
    }
}

TEST(paths_may_be_long_and_in_any_script, "mock") {
    std::string folder = fs::absolute("caf").string() + "é 日本";
    while (folder.size() < 400)
        folder += "\\" + std::string(50, 'x');
    for (const char *how : {"1 built", "1 disk"})
        CHECK_EQ(ask_elsewhere(K, "-DV=1", {{"OCLSHIM_CACHE_DIR", folder}}), how);
    const std::string blob = folder + "\\ядро.blob";
    for (const char *flags : {"-DV=2", "-DV=3"})
        OK(oclshim_program_write_file(get(usual_context(), K, flags), blob.c_str()));
    CHECK_EQ(run(value<oclshim_program>(oclshim_program_read_file, usual_context(), blob.c_str(), "-DV=3",
                                        nullptr)),
             3);
    CHECK_EQ(command({"cache", "clear"}, {{"OCLSHIM_CACHE_DIR", folder}}).status, 0);
    CHECK_EQ(ask_elsewhere(K, "-DV=1", {{"OCLSHIM_CACHE_DIR", folder}}), "1 built");
}

TEST(paths_may_be_in_the_code_page_as_a_c_program_gets_them, "mock") {
    CHECK_EQ(GetACP(), 1252);
    OK(oclshim_program_write_file(get(usual_context(), K, "-DV=1"), "caf\xE9.blob"));
    CHECK(fs::exists(L"caf\u00E9.blob"));
}

TEST(search_path_has_semicolons_between_its_folders, "mock") {
    const std::string shipped = fs::absolute("shipped").string();
    CHECK_EQ(ask_elsewhere(K, "-DV=1", {{"OCLSHIM_CACHE_DIR", shipped}}), "1 built");
    CHECK_EQ(ask_elsewhere(K, "-DV=1", {{"OCLSHIM_CACHE_PATH", "D:\\missing;" + shipped}}), "1 path");
}

static std::string rights_to(const std::string &path) {
    PSECURITY_DESCRIPTOR rights;
    char *written;
    CHECK_EQ(GetNamedSecurityInfoA(path.c_str(), SE_FILE_OBJECT, DACL_SECURITY_INFORMATION, nullptr, nullptr,
                                   nullptr, nullptr, &rights),
             0);
    CHECK(ConvertSecurityDescriptorToStringSecurityDescriptorA(rights, SDDL_REVISION_1,
                                                               DACL_SECURITY_INFORMATION, &written, nullptr));
    return written;
}

static void set_rights(const std::string &path, const std::string &written) {
    PSECURITY_DESCRIPTOR rights;
    CHECK(ConvertStringSecurityDescriptorToSecurityDescriptorA(written.c_str(), SDDL_REVISION_1, &rights,
                                                               nullptr));
    CHECK(SetFileSecurityA(path.c_str(), DACL_SECURITY_INFORMATION, rights));
}

TEST(folder_is_private_and_is_not_used_once_others_can_write_it, "mock") {
    const std::string everyone = ";WD)";
    fs::create_directory("usual");
    CHECK_HAS(rights_to("usual"), everyone);
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    const std::string own = rights_to("cache");
    CHECK_EQ(count_of(own, everyone), 0);
    set_rights("cache", own + "(A;;FR;;;WD)");
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 disk");
    set_rights("cache", own + "(A;;FA;;;WD)");
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 bypass unusable-dir");
    CHECK_HAS(bypass_message(K, "-DV=1"), "can be written by other users");
}

TEST(entry_that_another_has_open_is_replaced_and_evicted, "mock") {
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    const std::string entry = only_entry();
    write_file(entry, "damaged");
    const HANDLE damaged = hold(entry, ANYTHING);
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 built");
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 disk");
    const HANDLE whole = hold(entry, ANYTHING);
    OK(oclshim_cache_clear());
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    CloseHandle(damaged), CloseHandle(whole);
    CHECK_EQ(only_entry(), entry);
    CHECK(strays().empty());
}

TEST(entry_that_another_will_not_let_go_of_costs_only_time, "mock") {
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    write_file(only_entry(), "damaged");
    const HANDLE held = hold(only_entry(), FILE_SHARE_READ);
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 bypass store-failed");
    CHECK(strays().empty());
    CloseHandle(held);
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 built");
}

TEST(depfile_has_paths_as_build_tools_read_them, "mock") {
    write_file("k.cl", INCLUDING);
    write_file("inc/v.h", define_v(1));
    CHECK_EQ(command({"build", "k.cl", "-o", "out\\", "--depfile", "k.d", "--", "-I", ".\\inc"}).status, 0);
    CHECK_HAS(read_file("k.d"), "out/k.blob: " + fs::absolute("inc/v.h").generic_string());
}
