// The time to open a bundle and get one program from it, for each of two bundles, whose programs
// are named 0.cl, 1.cl and so on. It is meant for the test driver.
// Usage: open_bundle FEW MANY
#include "measure.hpp"

int main(int argc, char **argv) {
    oclshim_context context;
    REQUIRE(argc == 3 && !oclshim_context_default(&context));
    std::vector<double> times[2];
    for (size_t round = 0; round < 2000; round++) {
        for (const int which : {0, 1}) {
            oclshim_bundle bundle;
            oclshim_program program;
            size_t count;
            times[which].push_back(seconds([&] {
                REQUIRE(!oclshim_bundle_open_file(argv[1 + which], &bundle) &&
                        !oclshim_bundle_count(bundle, &count));
                const std::string name = std::to_string(round * 7 % count) + ".cl";
                REQUIRE(!oclshim_bundle_program(bundle, context, name.c_str(), nullptr, nullptr, &program));
            }));
            REQUIRE(!oclshim_program_release(program) && !oclshim_bundle_release(bundle));
        }
    }
    REQUIRE(counter(OCLSHIM_COUNTER_MISSES) == 0);
    printf("{\"few\": %g, \"many\": %g}\n", median(times[0]), median(times[1]));
}
