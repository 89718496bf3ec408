// The folder keeps to its size, and loses only our own files.
#include "cache.hpp"

// Leaves room for ten entries.
static const uint64_t SMALL_CACHE = 185000;

static void use_small_cache() {
    mock::set("MOCK_BINARY_SIZE", "10000");
    OK(oclshim_cache_set_size_limit(SMALL_CACHE));
}

static uint64_t bytes_used() {
    uint64_t size = 0;
    for (const auto &entry : entries())
        size += fs::file_size(entry);
    return size;
}

TEST(eviction_takes_the_least_recently_used, "mock") {
    use_small_cache();
    for (int number = 0; number < 40; number++) {
        CHECK_EQ(ask_afresh(K, flag_v(number)), to_string(number) + " built");
        CHECK_EQ(ask_afresh(K, "-DV=0"), "0 disk");
        CHECK(bytes_used() <= SMALL_CACHE);
    }
    CHECK_EQ(counter(OCLSHIM_COUNTER_EVICTED), 40 - entries().size());
    for (int number = 32; number < 40; number++)
        CHECK_EQ(ask_afresh(K, flag_v(number)), to_string(number) + " disk");
    CHECK_EQ(ask_afresh(K, "-DV=30"), "30 built");
}

TEST(eviction_follows_a_smaller_size_and_survives_a_lost_total, "mock") {
    mock::set("MOCK_BINARY_SIZE", "10000");
    for (int number = 0; number < 30; number++)
        ask(K, flag_v(number));
    use_small_cache();
    int number = 30;
    for (const auto &total : {read_file("cache/work/oclshim.total"), std::string(), std::string(16, '\0')}) {
        for (int round = 0; round < 4; round++) {
            write_file("cache/work/oclshim.total", total);
            CHECK_HAS(ask(K, flag_v(number++)), " built");
            CHECK(bytes_used() <= SMALL_CACHE && bytes_used() > SMALL_CACHE / 2);
        }
    }
}

TEST(eviction_is_not_for_an_entry_that_cannot_fit, "mock") {
    use_small_cache();
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    mock::set("MOCK_BINARY_SIZE", to_string(SMALL_CACHE));
    CHECK_EQ(ask(K, "-DV=2"), "2 bypass store-failed");
    CHECK_HAS(bypass_message(K, "-DV=2"), "exceed the cache's size");
    CHECK_EQ(ask_afresh(K, "-DV=1"), "1 disk");
}

TEST(eviction_and_clearing_remove_only_our_files, "mock") {
    use_small_cache();
    const std::string key(64, 'a');
    const Strings theirs = {"notes.txt",           key + ".entry",
                            "entries/diary.entry", "work/draft.tmp",
                            "work/door.lock",      "entries/" + key + ".entry.bak",
                            "work/total",          "entries/" + key + ".entry/inside"};
    for (const auto &name : theirs)
        write_file("cache/" + name, std::string(SMALL_CACHE, 'x'));
    for (int number = 0; number < 15; number++)
        CHECK_HAS(ask(K, flag_v(number)), " built");
    CHECK(counter(OCLSHIM_COUNTER_EVICTED) > 0);
    OK(oclshim_cache_clear());
    for (const auto &name : theirs)
        CHECK_EQ(fs::file_size("cache/" + name), SMALL_CACHE);
    fs::remove("cache/work/oclshim.total");
    CHECK_EQ(list_files("cache").size(), theirs.size());
}
