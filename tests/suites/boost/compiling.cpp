// What the compiler and the linker make of the overlay.
#include "harness.hpp"

#include <filesystem>

using namespace harness;

// Runs a shell command in which `boost_cxx` compiles with Boost's headers and `overlay_cxx` with ours.
static Ended shell(const std::string &command) {
    const std::string prelude = R"sh(set -e
        boost_cxx() { ${CXX:-g++} -Wall -Wextra -Wpedantic -Werror -DCL_TARGET_OPENCL_VERSION=${CL:-300} "$@"; }
        overlay_cxx() { eval 'boost_cxx "$@"' "$(pkg-config --cflags oclshim-boost)"; }
        link() { eval 'g++ "$@"' "$(pkg-config --libs oclshim-boost)" -lOpenCL; }
    )sh";
    return Process({"sh", "-c", prelude + command},
                   {{"PKG_CONFIG_PATH", project_path("build/stage/lib/pkgconfig")},
                    {"LD_LIBRARY_PATH", project_path("build/stage/lib")},
                    {"SIGNATURES", project_path("tests/suites/boost/probe/signatures.cpp")}})
        .wait();
}

static Ended succeed(const std::string &command) {
    const Ended ended = shell(command);
    if (ended.status != 0)
        fail(__FILE__, __LINE__, command + "\n" + ended.out + ended.err);
    return ended;
}

#define SIGNATURES " -fsyntax-only \"$SIGNATURES\""

TEST(the_signatures_are_those_of_boost, "none") { succeed("boost_cxx -std=c++11" SIGNATURES); }
TEST(signatures_in_cxx11, "none") { succeed("overlay_cxx -std=c++11" SIGNATURES); }
TEST(signatures_in_cxx14_for_opencl_1_1, "none") { succeed("CL=110 overlay_cxx -std=c++14" SIGNATURES); }
TEST(signatures_in_cxx17_with_clang, "none") { succeed("CXX=clang++-15 overlay_cxx -std=c++17" SIGNATURES); }
TEST(signatures_in_cxx20_for_opencl_1_2, "none") { succeed("CL=120 overlay_cxx -std=c++20" SIGNATURES); }

TEST(boosts_folder_ahead_of_the_overlay_fails_to_compile, "none") {
    std::filesystem::create_directory("own");
    std::filesystem::create_directory_symlink("/usr/include/boost", "own/boost");
    write_file("main.cpp", "#include <boost/compute/platform.hpp>\nboost::compute::platform *first;\n");
    const Ended ended = shell("overlay_cxx -Iown -fsyntax-only main.cpp");
    CHECK(ended.status != 0);
    CHECK_HAS(ended.err, "does not name a type");
    succeed("overlay_cxx -isystem own -fsyntax-only main.cpp");
}

static const std::string PRELUDE = R"(
    #include <boost/compute/system.hpp>
    using namespace boost::compute;
    #define K "kernel void k(global int *o) { o[0] = V; }"
)";

TEST(a_program_crosses_to_stock_code_only_if_untagged, "rusticl") {
    write_file("stock.cpp",
               PRELUDE + "size_t kernels(program p) { return p.get_info<CL_PROGRAM_NUM_KERNELS>(); }");
    write_file("main.cpp", R"(
        #ifdef OCLSHIM_BOOST_UNTAGGED
        namespace boost { namespace compute { class program; } }
        #endif
    )" + PRELUDE + R"(
        size_t kernels(program);
        int main() { return kernels(program::build_with_source(K, system::default_context(), "-DV=1")) != 1; }
    )");
    succeed("boost_cxx -c stock.cpp; overlay_cxx -c main.cpp");
    const Ended tagged = shell("link main.o stock.o");
    CHECK(tagged.status != 0);
    CHECK_HAS(tagged.err, "kernels(boost::compute::program[abi:oclshim])");
    succeed("overlay_cxx -DOCLSHIM_BOOST_UNTAGGED -c main.cpp; link main.o stock.o; ./a.out");
    CHECK(!list_files("cache").empty());
}

TEST(the_debugging_and_offline_cache_macros, "rusticl") {
    write_file("main.cpp", PRELUDE + R"(
        int main() {
            program::build_with_source(K, system::default_context(), "-DV=1");
            try {
                program::build_with_source(K, system::default_context(), "-DV=nonsense");
            } catch (const program_build_failure &) {
                return 0;
            }
            return 1;
        }
    )");
    const Ended ended = succeed("overlay_cxx -DBOOST_COMPUTE_DEBUG_KERNEL_COMPILATION "
                                "-DBOOST_COMPUTE_USE_OFFLINE_CACHE -c main.cpp; link main.o; ./a.out");
    CHECK_HAS(ended.err, "undeclared identifier 'nonsense'");
    CHECK_HAS(ended.err, "The source was:\nkernel void k(");
    CHECK(!std::filesystem::exists("home/.boost_compute"));
    CHECK(!list_files("cache").empty());
}
