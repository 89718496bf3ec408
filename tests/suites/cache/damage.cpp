// A bad entry never reaches the driver, or the caller, and is replaced.
#include "cache.hpp"

TEST(failed_build_stores_nothing, "pocl rusticl " GPU_DRIVERS) {
    for (int round = 0; round < 2; round++)
        FAILS(try_get(K), CL_BUILD_PROGRAM_FAILURE, "'V'");
    CHECK_EQ(counter(OCLSHIM_COUNTER_MISSES), 2);
    CHECK(entries().empty());
    CHECK(strays().empty());
}

static void check_repaired(const std::string &damaged) {
    const uint64_t before = counter(OCLSHIM_COUNTER_DAMAGED);
    write_file(only_entry(), damaged);
    CHECK_EQ(ask_afresh(K, "-DV=7"), "7 built");
    CHECK_EQ(counter(OCLSHIM_COUNTER_DAMAGED), before + 1);
}

static std::string flipped(std::string content, size_t at) {
    content.at(at) ^= 1 << at % 8;
    return content;
}

// These two crash on a damaged binary.
TEST(damaged_entry_is_rebuilt_and_replaced, "pocl rusticl") {
    CHECK_EQ(ask(K, "-DV=7"), "7 built");
    const std::string good = read_file(only_entry());
    for (const auto &damaged :
         {std::string(), good.substr(0, good.size() / 2), flipped(good, good.size() / 2)}) {
        check_repaired(damaged);
        CHECK_EQ(ask_afresh(K, "-DV=7"), "7 disk");
    }
}

TEST(damage_at_any_byte_is_caught_before_the_driver, "mock") {
    mock::keep_journal();
    CHECK_EQ(ask(K, "-DV=7"), "7 built");
    const std::string good = read_file(only_entry());
    for (size_t at = 0; at < good.size(); at++) {
        check_repaired(flipped(good, at));
        check_repaired(good.substr(0, at));
    }
    check_repaired(good + '\0');
    CHECK_EQ(mock::binaries_received(), 0);
}

TEST(damage_includes_another_programs_entry, "mock") {
    CHECK_EQ(ask(K, "-DV=6"), "6 built");
    const std::string other = read_file(only_entry());
    OK(oclshim_cache_clear());
    CHECK_EQ(ask(K, "-DV=7"), "7 built");
    check_repaired(other);
}

TEST(junk_in_an_entrys_place_is_replaced, "mock") {
    const auto binary = [] {
        return bytes(oclshim_program_binary, get(usual_context(), K, "-DV=7"), oclshim_device{});
    };
    const std::string built = binary(), path = only_entry();
    CHECK_HAS(built, std::string("\x0A\x0D\x00\x1A", 4));
    write_file("precious", "mine");
    const std::function<void()> kinds_of_junk[] = {
        [&] { write_file(path, "junk"); },
        [&] { fs::create_directory(path); },
        [&] { CHECK_EQ(mkfifo(path.c_str(), 0600), 0); },
        [&] { fs::create_symlink(fs::absolute("precious"), path); },
        [&] { fs::create_symlink("nowhere", path); },
        [&] { write_file(path, ""), fs::resize_file(path, OCLSHIM_MAX_BLOB_SIZE + 1); },
    };
    for (const auto &make_junk : kinds_of_junk) {
        fs::remove(path);
        make_junk();
        for (const char *expected : {"7 built", "7 disk", "7 disk"})
            CHECK_EQ(ask_afresh(K, "-DV=7"), expected);
        CHECK(binary() == built);
        CHECK_EQ(only_entry(), path);
        CHECK(strays().empty());
    }
    CHECK_EQ(read_file("precious"), "mine");
}

TEST(refused_entry_is_built_from_source_and_replaced, "mock") {
    mock::keep_journal();
    CHECK_EQ(ask(K, "-DV=7"), "7 built");
    mock::set("MOCK_REFUSE_BINARIES", "1");
    size_t size = 1000;
    for (const char *stage : {"create", "build"}) {
        mock::set("MOCK_REFUSE_AT", stage);
        mock::set("MOCK_BINARY_SIZE", to_string(size *= 2));
        CHECK_EQ(ask_afresh(K, "-DV=7"), "7 built");
        CHECK(fs::file_size(only_entry()) > size);
    }
    CHECK_EQ(counter(OCLSHIM_COUNTER_REFUSED), 2);
    CHECK_EQ(mock::live("program"), 1);
    unsetenv("MOCK_REFUSE_BINARIES");
    CHECK_EQ(ask_afresh(K, "-DV=7"), "7 disk");
}

TEST(refusals_among_threads_reach_no_caller, "mock") {
    mock::set("MOCK_REFUSE_BINARIES", "10");
    in_threads(8, [](int) {
        for (int number = 0; number < 200; number++) {
            const auto program = get(usual_context(), K, flag_v(number), OCLSHIM_PROGRAM_UNSHARED);
            CHECK_EQ(run(program), number);
            OK(oclshim_program_release(program));
        }
    });
    CHECK(counter(OCLSHIM_COUNTER_REFUSED) >= 100);
    CHECK_EQ(entries().size(), 200);
}

TEST(binary_that_is_refused_at_a_later_load_is_replaced_from_the_same_headers, "mock") {
    write_file("v.h", define_v(1));
    CHECK_EQ(ask(INCLUDING), "1 built");
    OK(oclshim_cache_clear_memory());
    const auto later = get(usual_context(), INCLUDING, "", OCLSHIM_PROGRAM_LOAD_LATER);
    write_file(only_entry(), "to be replaced");
    mock::set("MOCK_REFUSE_BINARIES", "1");
    CHECK_EQ(run(later), 1);
    mock::set("MOCK_REFUSE_BINARIES", "0");
    CHECK_EQ(ask_elsewhere(INCLUDING, ""), "1 disk");

    // It is of the header that was there when it was asked for.
    write_file("inc/w.h", define_v(2));
    const std::string other = "#include \"w.h\"\n" + K;
    CHECK_EQ(ask_elsewhere(other, "-I inc"), "2 built");
    const auto before_edit = get(usual_context(), other, "-I inc", OCLSHIM_PROGRAM_LOAD_LATER);
    write_file("inc/w.h", define_v(3));
    mock::set("MOCK_REFUSE_BINARIES", "1");
    CHECK_EQ(run(before_edit), 2);
    CHECK_EQ(ask(other, "-I inc"), "3 built");
}
