// Every miss says why.
#include "cache.hpp"

namespace miss_causes {

// Such as "7 flags: the flag `-D V` changed", or "7 none: " for a hit.
std::string why(const std::string &content, const std::string &flags = "", const char *name = nullptr) {
    OK(oclshim_cache_clear_memory());
    const auto program = value<oclshim_program>(oclshim_program_get, usual_context(), source(content, name),
                                                flags.c_str(), nullptr);
    const auto cause = value<uint32_t>(oclshim_program_miss_cause, program);
    return to_string(run(program)) + " " + text(oclshim_cache_miss_name, cause) + ": " +
           text(oclshim_program_miss_message, program);
}

STEP(why) { printf("%s", why(args.at(0), args.at(1)).c_str()); }

std::string why_elsewhere(const std::string &content, const std::string &flags,
                          const Variables &variables = {}) {
    return Process::step("why", {content, flags}, variables).succeed();
}

std::string kernel_named(const std::string &name) {
    return "kernel void " + name + "(global int *o) { o[0] = 0; }\n";
}

TEST(miss_names_the_header_or_flag_or_source_that_differs, "mock rusticl") {
    mock::set("OCLSHIM_LOG", "log");
    write_file("inc/v.h", "#include \"w.h\"\n#define V (W + A)\n");
    write_file("inc/w.h", "#define W 10\n");
    CHECK_EQ(why(INCLUDING, "-Iinc -DA=1"), "11 new: the cache knows no program like it");
    CHECK_EQ(why(INCLUDING, "-Iinc -DA=1"), "11 none: ");
    CHECK_EQ(why(INCLUDING, "-Iinc -DA=2"), "12 flags: the flag `-D A` changed");
    CHECK_EQ(why(INCLUDING, "-w -Iinc -D A=2"), "12 flags: the flag `-w` was added");
    write_file("inc/w.h", "#define W 20\n");
    // Each variant is compared with its own earlier build, and not with the latest.
    CHECK_EQ(why(INCLUDING, "-Iinc -DA=1"), "21 header: the header `w.h` changed");
    CHECK_EQ(why(INCLUDING, "-Iinc -DA=2"), "22 header: the header `w.h` changed");
    CHECK_EQ(why(INCLUDING + "\n\n", "-Iinc -DA=1"), "21 source: the source changed");
    write_file("other/v.h", "#define V (30 + A)\n");
    CHECK_EQ(why(INCLUDING, "-Iother -DA=2"), "32 header: the header `v.h` changed");
    write_file("other/v.h", "#define V (40 + A)\n");
    CHECK_EQ(why(INCLUDING, "-Iother -DA=3"), "43 flags: the flag `-D A` changed; the header `v.h` changed");
    CHECK_EQ(count_of(read_file("log"), "` (header: the header `w.h` changed)\n"), 2);
    CHECK_EQ(value<uint64_t>(oclshim_cache_miss_count, OCLSHIM_MISS_HEADER), 3);
    uint64_t count;
    FAILS(oclshim_cache_miss_count(99, &count), OCLSHIM_ERROR_INVALID_ARGUMENT, "99 is not an OCLSHIM_MISS_");
}

TEST(miss_tells_an_edited_program_from_another, "mock") {
    const std::string first = kernel_named("first"), last = kernel_named("last");
    CHECK_HAS(why(first + K + last, "-DV=1"), "1 new");
    CHECK_HAS(why(kernel_named("added") + first + K + last, "-DV=1"), "1 source");
    CHECK_HAS(why(first + K, "-DV=1"), "1 source");
    CHECK_HAS(why(kernel_named("a") + K + kernel_named("b"), "-DV=1"), "1 new");
    OK(oclshim_cache_clear());
    CHECK_HAS(why(K, "-DV=1", "one/a.cl"), "1 new");
    CHECK_HAS(why(K + "//", "-DV=1", "one/b.cl"), "1 new");
    CHECK_HAS(why(first + K + last, "-DV=1", "two/a.cl"), "1 source");
}

TEST(miss_names_the_driver_and_the_device, "mock") {
    CHECK_HAS(why_elsewhere(K, "-DV=1"), "1 new");
    CHECK_EQ(why_elsewhere(K, "-DV=1", {{"MOCK_DRIVER_VERSION", "2.5"}}),
             "1 driver: the driver version changed from `1.0` to `2.5`");
    CHECK_EQ(why_elsewhere(K, "-DV=1", {{"MOCK_DEVICES", "Big"}}),
             "1 device: the device changed from `Toy` to `Big`");
    // So does a cache that was made for an image.
    Process({project_path("build/stage/bin/oclshim"), "cache", "export", "copy"}).succeed();
    const Variables updated = {
        {"MOCK_DRIVER_VERSION", "3"}, {"OCLSHIM_CACHE_DIR", "new"}, {"OCLSHIM_CACHE_PATH", "copy"}};
    CHECK_HAS(why_elsewhere(K, "-DV=1", updated), "from `2.5` to `3`");
}

TEST(miss_names_a_variable_and_stores_no_value_or_source, "rusticl") {
    const std::string content = "// quixotic\n" + K;
    CHECK_HAS(why_elsewhere(content, "-DV=1 -DP=zephyr"), "1 new");
    CHECK_EQ(why_elsewhere(content, "-DV=1 -DP=zephyr", {{"RUSTICL_TEST", "marzipan"}}),
             "1 variable: the driver's setting `RUSTICL_TEST` was added");
    CHECK_EQ(why_elsewhere(content, "-DV=1 -DP=zephyr", {{"RUSTICL_TEST", "nougat"}}).substr(0, 47),
             "1 variable: the driver's setting `RUSTICL_TEST`");
    const std::string stored = snapshot("cache/history");
    CHECK_HAS(stored, "RUSTICL_TEST");
    for (const char *secret : {"marzipan", "nougat", "quixotic", "zephyr", "o[0]"})
        CHECK_EQ(count_of(stored, secret), 0);
}

TEST(miss_says_what_became_of_its_entry, "mock") {
    CHECK_HAS(why(K, "-DV=1"), "1 new");
    write_file(only_entry(), "damaged");
    CHECK_HAS(why(K, "-DV=1"), "1 damaged: ");
    CHECK_HAS(why_elsewhere(K, "-DV=1", {{"MOCK_REFUSE_BINARIES", "1"}}), "1 refused: the driver refused");
    fs::remove(only_entry());
    CHECK_HAS(why(K, "-DV=1"), "1 removed: ");
    OK(oclshim_cache_set_size_limit(300 << 10));
    for (int number = 0; number < 200; number++)
        ask_afresh(kernel_named("a" + to_string(number)) + K + kernel_named("b" + to_string(number)),
                   "-DV=2");
    CHECK_HAS(why(K, "-DV=1"), "1 evicted: ");
    CHECK(list_files("cache/history").size() < 60);
    OK(oclshim_cache_clear());
    CHECK(list_files("cache/history").empty());
    CHECK_HAS(why(K, "-DV=1"), "1 new");
}

TEST(miss_says_that_a_store_is_pending, "mock") {
    needs_posix("a shell");
    write_file("worker", "#!/bin/sh\nMOCK_PRAGMA='pause " + fs::absolute("gate").string() + "' exec '" +
                             project_path("build/stage/bin/oclshim") + "' \"$@\"\n");
    fs::permissions("worker", fs::perms::owner_all);
    const Variables slow = {{"OCLSHIM_WORKER", fs::absolute("worker")},
                            {"OCLSHIM_CACHE_STORE", "background"}};
    CHECK_HAS(why_elsewhere(K, "-DV=1", slow), "1 new");
    CHECK_HAS(why_elsewhere(K, "-DV=1", slow), "1 pending: ");
    mock::resume("gate");
    Process({project_path("build/stage/bin/oclshim"), "cache", "wait"}).succeed();
    CHECK_EQ(why_elsewhere(K, "-DV=1", slow), "1 none: ");
}

TEST(miss_history_is_bounded_and_optional_and_costs_a_hit_nothing, "mock") {
    for (int number = 0; number < 100; number++)
        ask(K, flag_v(number));
    CHECK_EQ(list_files("cache/history").size(), 1);
    const std::string file = list_files("cache/history")[0], before = snapshot("cache/history");
    CHECK(fs::file_size(file) <= 17 << 10);
    CHECK_EQ(why(K, "-DV=1"), "1 none: ");
    CHECK_HAS(why_elsewhere(K, "-DV=200", {{"OCLSHIM_CACHE", "readonly"}}), "200 flags");
    CHECK(snapshot("cache/history") == before);

    write_file(file, read_file(file).substr(0, 500));
    CHECK_HAS(why(K, "-DV=200"), "200 new");
    CHECK_HAS(why(K, "-DV=201"), "201 flags");
    fs::remove_all("cache/history");
    write_file("cache/history", "mine");
    CHECK_HAS(why(K, "-DV=202"), "202 new");
    CHECK_EQ(why(K, "-DV=202"), "202 none: ");
}

} // namespace miss_causes
