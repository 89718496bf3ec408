// A hit and a store, in a cache of 20 entries and in one of 20,000. It is meant for the test
// driver, whose builds take microseconds and so hide none of the cache's own time.
// Usage: many_entries DIR
#include "measure.hpp"

constexpr int FEW = 20, MANY = 20000, ROUNDS = 101;

int main(int argc, char **argv) {
    oclshim_context context;
    REQUIRE(argc == 2 && !oclshim_context_default(&context));
    const oclshim_source source = source_of(SMALL_KERNEL);
    const auto timed_get = [&](int value, uint32_t origin, uint32_t forget) {
        const std::string flags = "-DV=" + std::to_string(value);
        oclshim_program program;
        uint32_t found;
        const double time = seconds(
            [&] { REQUIRE(!oclshim_program_get(context, source, flags.c_str(), nullptr, &program)); });
        REQUIRE(!oclshim_program_origin(program, &found) && found == origin);
        REQUIRE(!oclshim_program_forget(program, forget) && !oclshim_program_release(program));
        return time;
    };
    const auto use = [&](int size) {
        REQUIRE(!oclshim_cache_set_dir((argv[1] + ("/" + std::to_string(size))).c_str()));
    };
    for (const int size : {FEW, MANY}) {
        use(size);
        for (int value = 0; value < size; value++)
            timed_get(value, OCLSHIM_ORIGIN_BUILT, OCLSHIM_FORGET_IN_CONTEXT);
    }
    std::vector<double> hits[2], stores[2];
    for (int round = 0; round < ROUNDS; round++) {
        for (const int size : {FEW, MANY}) {
            use(size);
            for (int index = 0; index < FEW; index++) {
                const int spread = (round * FEW + index) * 7 % size;
                hits[size == MANY].push_back(
                    timed_get(spread, OCLSHIM_ORIGIN_DISK, OCLSHIM_FORGET_IN_CONTEXT));
                stores[size == MANY].push_back(
                    timed_get(MANY + round * FEW + index, OCLSHIM_ORIGIN_BUILT, OCLSHIM_FORGET_EVERYWHERE));
            }
        }
    }
    REQUIRE(counter(OCLSHIM_COUNTER_BYPASSES) == 0);
    printf("{\"hit_few\": %g, \"hit_many\": %g, \"store_few\": %g, \"store_many\": %g}\n", median(hits[0]),
           median(hits[1]), median(stores[0]), median(stores[1]));
}
