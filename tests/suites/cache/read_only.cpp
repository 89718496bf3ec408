// Caches that are only read: the read-only mode, and those shipped with an application.
#include "cache.hpp"

TEST(readonly_mode_changes_nothing, "mock") {
    CHECK_EQ(ask_elsewhere(K, "-DV=1", {{"OCLSHIM_CACHE", "readonly"}}), "1 built");
    CHECK(!fs::exists("cache"));
    CHECK_EQ(ask(K, "-DV=2"), "2 built");
    write_file(only_entry(), "damaged");
    CHECK_EQ(ask(K, "-DV=1"), "1 built");

    const std::string before = snapshot("cache");
    OK(oclshim_cache_set_mode(OCLSHIM_CACHE_READONLY));
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 disk");
    CHECK_EQ(ask(K, "-DV=2"), "2 built");
    CHECK_EQ(ask(K, "-DV=3"), "3 built");
    CHECK_EQ(ask(K, "-DV=3"), "3 shared");
    FAILS(oclshim_program_forget(get(usual_context(), K, "-DV=1"), OCLSHIM_FORGET_EVERYWHERE),
          CL_INVALID_OPERATION, "read-only");
    FAILS(oclshim_cache_clear(), CL_INVALID_OPERATION, "read-only");
    CHECK(snapshot("cache") == before);
}

TEST(shipped_caches_are_searched_and_never_changed, "rusticl " GPU_DRIVERS) {
    for (const int number : {1, 2}) {
        OK(oclshim_cache_set_dir("made"));
        CHECK_EQ(ask(K, flag_v(number)), to_string(number) + " built");
        fs::create_directory("app");
        fs::rename("made", "app/" + to_string(number));
    }
    OK(oclshim_cache_set_dir(nullptr));
    const std::string before = snapshot("app");
    mock::set("OCLSHIM_CACHE_PATH", per_system("missing:app/1::app/2", "missing;app/1;;app/2"));
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 path");
    CHECK_EQ(ask(K, "-DV=2"), "2 path");
    CHECK_EQ(counter(OCLSHIM_COUNTER_CACHE_PATH_HITS), 2);
    CHECK(!fs::exists("cache"));
    FAILS(oclshim_cache_check(), OCLSHIM_ERROR_IO, "missing");
    CHECK_EQ(ask(K, "-DV=3"), "3 built");
    OK(oclshim_cache_clear());
    CHECK(snapshot("app") == before);
}

TEST(shipped_entry_that_is_damaged_or_exposed_is_passed_over, "mock") {
    CHECK_EQ(ask_elsewhere(K, "-DV=1", {{"OCLSHIM_CACHE_DIR", "app"}}), "1 built");
    OK(oclshim_cache_set_search_path("app"));
    chmod("app", 0777);
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    FAILS(oclshim_cache_check(), OCLSHIM_ERROR_INVALID_SETTING, "app can be written by other users");
    chmod("app", 0755);
    OK(oclshim_cache_clear());

    write_file(entries("app").at(0), "damaged");
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    CHECK_EQ(counter(OCLSHIM_COUNTER_DAMAGED), 1);
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 disk");
    CHECK_EQ(read_file(entries("app").at(0)), "damaged");
}
