// Bypassing, forgetting, clearing and counting, from C.
#include "cache.hpp"

TEST(control_bypasses_one_call, "mock") {
    CHECK_EQ(ask(K, "-DV=1", OCLSHIM_PROGRAM_BYPASS_CACHE), "1 bypass requested");
    CHECK(!fs::exists("cache"));
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    CHECK_EQ(ask(K, "-DV=1", OCLSHIM_PROGRAM_BYPASS_CACHE), "1 bypass requested");
    CHECK_EQ(ask(K, "-DV=1"), "1 shared");
}

TEST(control_forgets_one_program, "rusticl " GPU_DRIVERS) {
    const auto other_context = context();
    const auto program = get(usual_context(), K, "-DV=1");
    CHECK_EQ(ask(K, "-DV=2"), "2 built");
    OK(oclshim_program_forget(program, OCLSHIM_FORGET_IN_CONTEXT));
    CHECK_EQ(ask(K, "-DV=1"), "1 disk");
    CHECK_EQ(ask(K, "-DV=1", OCLSHIM_PROGRAM_UNSHARED), "1 disk");
    const auto in_other = get(other_context, K, "-DV=1");

    OK(oclshim_program_forget(program, OCLSHIM_FORGET_EVERYWHERE));
    CHECK_EQ(entries().size(), 1);
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    CHECK(get(other_context, K, "-DV=1").id != in_other.id);
    CHECK_EQ(ask(K, "-DV=2"), "2 shared");
    CHECK_EQ(run(program), 1);
    FAILS(oclshim_program_forget(program, 9), OCLSHIM_ERROR_INVALID_ARGUMENT, "9");
}

TEST(control_measures_and_clears, "mock") {
    uint64_t count = 9, size = 9;
    OK(oclshim_cache_clear());
    OK(oclshim_cache_usage(&count, &size));
    CHECK(count == 0 && size == 0 && !fs::exists("cache"));
    const auto held = get(usual_context(), K, "-DV=1");
    CHECK_EQ(ask(K, "-DV=2", OCLSHIM_PROGRAM_UNSHARED), "2 built");
    OK(oclshim_cache_usage(&count, &size));
    CHECK_EQ(count, 2);
    CHECK_EQ(size, fs::file_size(entries()[0]) + fs::file_size(entries()[1]));

    OK(oclshim_cache_clear());
    CHECK(entries().empty());
    CHECK_EQ(run(held), 1);
    CHECK_EQ(ask(K, "-DV=1"), "1 built");
    CHECK_EQ(ask(K, "-DV=2"), "2 built");
}

static std::string all_counts() {
    std::string counts;
    for (uint32_t which = OCLSHIM_COUNTER_MEMORY_HITS; which <= OCLSHIM_COUNTER_EVICTED; which++)
        counts += to_string(counter(which));
    return counts;
}

TEST(control_counts_each_request_once, "mock") {
    // A build that takes a while, so that there is time to save.
    const std::string slow = "#pragma mock pause gate\n" + K;
    auto builder = start_asking(slow, "-DV=1");
    mock::wait_for_pause("gate");
    usleep(300000);
    mock::resume("gate");
    builder.succeed();

    const auto start = std::chrono::steady_clock::now();
    for (int round = 0; round < 4; round++)
        ask(slow, "-DV=1");
    const uint64_t loading = (std::chrono::steady_clock::now() - start) / std::chrono::microseconds(1);
    ask(K, "-DV=2");
    FAILS(try_get("#error no\n"), CL_BUILD_PROGRAM_FAILURE, "");
    ask(K, "-DV=2", OCLSHIM_PROGRAM_BYPASS_CACHE);
    CHECK_EQ(all_counts(), "31021000");
    CHECK(counter(OCLSHIM_COUNTER_MICROSECONDS_SAVED) + loading >= 300000);
    CHECK_EQ(value<uint64_t>(oclshim_cache_bypass_count, OCLSHIM_BYPASS_REQUESTED), 1);

    OK(oclshim_cache_reset_counters());
    CHECK_EQ(all_counts(), "00000000");
    CHECK_EQ(counter(OCLSHIM_COUNTER_MICROSECONDS_SAVED), 0);
    CHECK_EQ(value<uint64_t>(oclshim_cache_bypass_count, OCLSHIM_BYPASS_REQUESTED), 0);
}

TEST(control_refuses_unknown_numbers, "none") {
    uint64_t count;
    size_t needed;
    FAILS(oclshim_cache_counter(99, &count), OCLSHIM_ERROR_INVALID_ARGUMENT, "OCLSHIM_COUNTER_");
    FAILS(oclshim_cache_bypass_count(99, &count), OCLSHIM_ERROR_INVALID_ARGUMENT, "OCLSHIM_BYPASS_");
    FAILS(oclshim_cache_bypass_name(99, nullptr, 0, &needed), OCLSHIM_ERROR_INVALID_ARGUMENT,
          "OCLSHIM_BYPASS_");
    FAILS(oclshim_cache_set_mode(99), OCLSHIM_ERROR_INVALID_ARGUMENT, "OCLSHIM_CACHE_");
}

TEST(control_manual_lists_every_bypass_reason, "none") {
    std::string manual = read_file(project_path("docs/cache.md"));
    manual.erase(0, manual.find("| Reason | Cause |"));
    size_t needed;
    uint32_t reason = 1;
    for (; oclshim_cache_bypass_name(reason, nullptr, 0, &needed) == OCLSHIM_OK; reason++)
        CHECK_HAS(manual, " `" + text(oclshim_cache_bypass_name, reason) + "`");
    CHECK(reason > OCLSHIM_BYPASS_SOME_DEVICES);
}
