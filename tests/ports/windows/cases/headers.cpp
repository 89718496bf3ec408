// The C++ headers, after windows.h and its macros.
#include "windows.hpp"

#include <boost/compute/kernel.hpp>
#include <boost/compute/program.hpp>
#include <boost/compute/system.hpp>
#include <oclshim/ocl.hpp>

TEST(boost_overlay_builds_through_the_cache, "pocl") {
    namespace compute = boost::compute;
    const auto program = compute::program::build_with_source(K, compute::system::default_context(), "-DV=6");
    CHECK_EQ(run(compute::kernel(program, "k").get()), 6);
    wait_for_stores();
    CHECK_EQ(ask_elsewhere(K, "-DV=6"), "6 disk");
}

TEST(ocl_classes_build_through_the_cache, "pocl") {
    std::string error;
    const oclshim::ocl::Program program(oclshim::ocl::ProgramSource(K), "-DV=8", error);
    CHECK_EQ(error, "");
    CHECK_EQ(run(clCreateKernel(static_cast<cl_program>(program.ptr()), "k", nullptr)), 8);
    wait_for_stores();
    CHECK_EQ(entries().size(), 1);
}
