// What is in use outlasts a sweep, and the limit bounds the disk that the folder really takes.
#include "cache.hpp"

namespace disk {

const uint64_t LIMIT = 400 << 10;

// As `du` counts.
uint64_t used() {
    needs_posix("du");
    return std::stoull(Process({"du", "-s", "-B1", "cache"}).succeed());
}

void sweep(int from, int count, int hits = 0) {
    for (int number = from; number < from + count; number++) {
        CHECK_EQ(ask_afresh(K, flag_v(number)), to_string(number) + " built");
        for (int hit = 0; hit < hits; hit++)
            CHECK_EQ(ask_afresh(K, flag_v(number)), to_string(number) + " disk");
    }
}

void check_hits(int from, int count) {
    for (int number = from; number < from + count; number++)
        CHECK_EQ(ask_afresh(K, flag_v(number)), to_string(number) + " disk");
}

TEST(disk_keeps_what_was_hit_through_a_sweep, "mock") {
    OK(oclshim_cache_set_size_limit(LIMIT));
    sweep(0, 20, 3);
    sweep(20, 20, 1);
    sweep(100, 300);
    check_hits(0, 40);
    CHECK_EQ(ask_afresh(K, "-DV=100"), "100 built");
    // A tuner may compile in one process, and measure in another.
    sweep(1000, 200, 1);
    check_hits(0, 40);
}

TEST(disk_that_is_full_of_hits_still_takes_new_programs, "mock") {
    OK(oclshim_cache_set_size_limit(LIMIT));
    sweep(0, 100, 3);
    for (int from = 1000; from < 1030; from += 5) {
        sweep(from, 5);
        check_hits(from, 5);
    }
}

TEST(disk_forgets_hits_that_are_weeks_old, "mock") {
    needs_posix("times in nanoseconds");
    OK(oclshim_cache_set_size_limit(LIMIT));
    sweep(0, 1, 3);
    const std::string entry = only_entry();
    fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(24 * 10));
    sweep(100, 120);
    CHECK(fs::exists(entry));
    fs::last_write_time(entry, fs::last_write_time(entry) - std::chrono::hours(24 * 10));
    sweep(300, 30);
    CHECK(!fs::exists(entry));
}

TEST(disk_is_bounded_with_entries_of_any_size, "mock") {
    OK(oclshim_cache_set_size_limit(LIMIT));
    int number = 0;
    for (const char *size : {"1", "4097", "30000"}) {
        mock::set("MOCK_BINARY_SIZE", size);
        for (int round = 0; round < 20; round++, number += 7) {
            sweep(number, 7);
            CHECK(used() <= LIMIT);
        }
        CHECK(used() > LIMIT / 2);
    }
}

TEST(disk_is_bounded_with_stores_pending, "mock") {
    needs_posix("a shell");
    OK(oclshim_cache_set_size_limit(LIMIT));
    sweep(0, 30, 1);
    // Its compiler waits, so the stores pile up.
    write_file("worker", "#!/bin/sh\nMOCK_PRAGMA='pause " + fs::absolute("gate").string() + "' exec '" +
                             project_path("build/stage/bin/oclshim") + "' \"$@\"\n");
    fs::permissions("worker", fs::perms::owner_all);
    mock::set("OCLSHIM_WORKER", fs::absolute("worker"));
    OK(oclshim_cache_set_store(OCLSHIM_STORE_BACKGROUND));
    std::string last;
    for (int number = 100; number < 220; number++)
        last = ask(K, flag_v(number));
    CHECK_EQ(last, "219 bypass store-failed");
    CHECK(used() <= LIMIT);
    check_hits(0, 30);
    OK(oclshim_cache_clear());
    mock::resume("gate");
    wait_until([] { return processes_with("worker").empty(); });
}

TEST(disk_that_release_1_1_filled_is_counted_again, "mock") {
    sweep(0, 1);
    const fs::path sample = list_files(project_path("tests/release/samples/stored/entry-1")).at(0);
    const std::string old = read_file(sample);
    for (int number = 1000; number < 1400; number++)
        write_file("cache/entries/" + std::string(60, 'a') + to_string(number) + ".entry",
                   old.substr(0, 300));
    // That release added up lengths, in the first two words.
    std::string total = read_file("cache/work/oclshim.total");
    const uint64_t words[] = {400 * 300, ~uint64_t(400 * 300)};
    write_file("cache/work/oclshim.total", total.replace(0, 16, reinterpret_cast<const char *>(words), 16));
    OK(oclshim_cache_set_size_limit(LIMIT));
    sweep(1, 1);
    CHECK(used() <= LIMIT && used() > LIMIT / 2);
    OK(oclshim_cache_clear());
    CHECK(used() < 32 << 10);
}

} // namespace disk
