#include <boost/compute/platform.hpp>
#include <boost/compute/program.hpp>

#include "expect.h"

using namespace boost::compute;

int main() {
    cl_platform_id first;
    check_cl(clGetPlatformIDs(1, &first, nullptr));
    EXPECT(platform(first).check_version(1, 2) && platform(first).supports_extension("cl_khr_icd"));
    const context owner(platform(first).devices().at(0));

    program built = program::build_with_source(KERNEL, owner, "-DV=1");
    const program copy = built;
    built.build("-DV=5");
    EXPECT(run_native(copy, "k") == 5 && copy.source() == KERNEL);

    program loaded = program::create_with_binary(built.binary(), owner);
    loaded.build();
    EXPECT(run_native(loaded, "k") == 5);
    try {
        program::create_with_source(KERNEL, owner).build("-DV=nonsense");
    } catch (const program_build_failure &failure) {
        EXPECT(failure.build_log().find("nonsense") != std::string::npos);
        return 0;
    }
    return 1;
}
