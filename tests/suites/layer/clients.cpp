// Unmodified applications: the same output under the layer, and no compile on the second run.
#include "layered.hpp"

using namespace layered;

// Gives the output.
static std::string check_client(const Strings &command, const Variables &variables = {}) {
    const Run alone = without(command, variables), cold = with(command, variables),
              warm = with(command, variables);
    CHECK(alone.from_source > 0);
    CHECK_EQ(cold.out, alone.out);
    CHECK_EQ(warm.out, alone.out);
    CHECK(cold.from_source > 0 && cold.from_source <= alone.from_source);
    CHECK_EQ(warm.from_source, 0);
    CHECK_EQ(warm.from_binary, alone.from_source + alone.from_binary);
    return alone.out;
}

TEST(client_opencv, "pocl nvidia") {
    check_client({project_path("build/tests/layer/opencv_pipeline"), driver() == "nvidia" ? "12" : "3"},
                 {{"OPENCV_OPENCL_DEVICE", driver() == "nvidia" ? ":GPU:" : ":CPU:"},
                  {"OPENCV_OPENCL_CACHE_ENABLE", "0"}});
}

TEST(client_clblast, "pocl nvidia") {
    CHECK_HAS(check_client({"clblast_test_xscal", "-q"}), " 0 test(s) failed");
}

TEST(client_boost_compute, "pocl") {
    CHECK_HAS(check_client({project_path("build/tests/layer/boost_sort")}), "sorted");
}

TEST(client_pyopencl, "pocl") {
    // Debian's packages are for Debian's Python.
    const Strings command = {"/usr/bin/python3",
                             project_path("tests/suites/layer/clients/pyopencl_squares.py")};
    CHECK_EQ(check_client(command, {{"PYOPENCL_NO_CACHE", "1"}}), "squares [0, 1, 4, 9]\n");
}
