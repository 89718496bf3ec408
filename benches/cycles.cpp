// Resident memory after a hundred thousand, and after a million, cycles of making and releasing
// a source, a program from the cache, a kernel of it, and a program that is not built.
#include "measure.hpp"

#include <CL/cl.h>
#include <fstream>
#include <unistd.h>

static long resident_bytes() {
    long pages;
    REQUIRE(std::ifstream("/proc/self/statm") >> pages >> pages);
    return pages * sysconf(_SC_PAGESIZE);
}

static void cycle(oclshim_context context) {
    const oclshim_source source = source_of(SMALL_KERNEL);
    oclshim_program cached, unbuilt;
    cl_kernel kernel;
    REQUIRE(!oclshim_program_get(context, source, "-DV=1", nullptr, &cached));
    REQUIRE(!oclshim_program_create_kernel(cached, "k", &kernel));
    REQUIRE(!oclshim_program_create(context, source, &unbuilt));
    REQUIRE(!clReleaseKernel(kernel) && !oclshim_program_release(cached) &&
            !oclshim_program_release(unbuilt));
    REQUIRE(!oclshim_source_release(source));
}

int main() {
    oclshim_context context;
    REQUIRE(!oclshim_context_default(&context));
    long early = 0;
    for (int done = 1; done <= 1000000; done++) {
        cycle(context);
        if (done == 100000)
            early = resident_bytes();
    }
    printf("{\"early\": %ld, \"late\": %ld}\n", early, resident_bytes());
}
