// A whole miss in a cache of 100,000 entries, whose histories and list of evictions are full. It is meant for
// the test driver, whose builds take microseconds. The read-only mode explains a miss and stores nothing.
// Usage: explain_misses DIR
#include "measure.hpp"

#include <filesystem>

namespace fs = std::filesystem;

constexpr int PROGRAMS = 20, VARIANTS = 40, ROUNDS = 301;

int main(int argc, char **argv) {
    oclshim_context context;
    REQUIRE(argc == 2 && !oclshim_context_default(&context) && !oclshim_cache_set_dir(argv[1]));
    const auto timed_miss = [&](int number, int variant) {
        const oclshim_source source =
            source_of("kernel void k" + std::to_string(number) + "(global int *o) { o[0] = V; }\n");
        const std::string flags = "-DA -DB -DC -DV=" + std::to_string(variant);
        oclshim_program program;
        uint32_t cause;
        const double time = seconds(
            [&] { REQUIRE(!oclshim_program_get(context, source, flags.c_str(), nullptr, &program)); });
        REQUIRE(!oclshim_program_miss_cause(program, &cause));
        REQUIRE(cause == (variant ? OCLSHIM_MISS_FLAGS : OCLSHIM_MISS_NEW));
        REQUIRE(!oclshim_program_forget(program, OCLSHIM_FORGET_IN_CONTEXT));
        REQUIRE(!oclshim_program_release(program) && !oclshim_source_release(source));
        return time;
    };
    for (int number = 0; number < PROGRAMS; number++)
        for (int variant = 0; variant < VARIANTS; variant++)
            timed_miss(number, variant);
    // The rest are further names for those files, which is much quicker than building them.
    for (const auto &[folder, count] : {std::pair{"entries", 125000}, {"history", 1000}}) {
        const std::vector<fs::path> files(fs::directory_iterator(fs::path(argv[1]) / folder), {});
        for (int number = 0; number < count; number++) {
            const fs::path &file = files[number % files.size()];
            const std::string name = std::string(57, 'a') + std::to_string(1000000 + number);
            fs::create_hard_link(file, file.parent_path() / (name + file.extension().string()));
        }
    }
    fs::remove(fs::path(argv[1]) / "work/oclshim.total");
    REQUIRE(!oclshim_cache_set_size_limit(490 << 20));
    timed_miss(PROGRAMS, 0);
    uint64_t entries, bytes;
    REQUIRE(!oclshim_cache_usage(&entries, &bytes) && entries >= 100000);
    REQUIRE(counter(OCLSHIM_COUNTER_EVICTED) >= 16000);

    const auto usual_miss = [&](uint32_t mode) {
        REQUIRE(!oclshim_cache_set_mode(mode));
        std::vector<double> times;
        for (int round = 0; round < ROUNDS; round++)
            times.push_back(timed_miss(round * 7 % PROGRAMS, VARIANTS + round));
        return median(times);
    };
    const double explained = usual_miss(OCLSHIM_CACHE_READONLY), stored = usual_miss(OCLSHIM_CACHE_ON);
    printf("{\"explained\": %g, \"stored\": %g}\n", explained, stored);
}
