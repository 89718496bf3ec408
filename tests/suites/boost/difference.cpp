// Runs the probe with Boost's headers and with the overlay, and compares what they print.
#include "shim.hpp"

using namespace harness;

static Ended attempt(const std::string &headers, const std::string &scenario) {
    return Process({project_path("build/tests/boost/probe-" + headers), scenario}).wait();
}

static Ended probe(const std::string &headers, const std::string &scenario) {
    const Ended ended = attempt(headers, scenario);
    if (ended.status != 0)
        fail(__FILE__, __LINE__,
             headers + " gave " + std::to_string(ended.status) + ":\n" + ended.out + ended.err);
    shim::wait_for_stores();
    return ended;
}

static int count(const Ended &ended, const std::string &label) {
    CHECK_HAS(ended.err, label + ": ");
    return std::stoi(ended.err.substr(ended.err.find(label + ": ") + label.size() + 2));
}

struct Runs {
    Ended stock, cold, warm;
};

// `part` shows that the three agree on a right answer.
static Runs check_same(const std::string &scenario, const std::string &part) {
    // A build that NVIDIA's own cache answers has no log, so the first run would differ from the rest.
    setenv("CUDA_CACHE_DISABLE", "1", 1);
    const Runs runs = {probe("stock", scenario), probe("overlay", scenario), probe("overlay", scenario)};
    CHECK_HAS(runs.stock.out, part);
    for (const Ended &overlay : {runs.cold, runs.warm}) {
        CHECK_EQ(overlay.out, runs.stock.out);
        CHECK_EQ(count(overlay, "direct builds"), 0);
    }
    return runs;
}

// Each build that Boost would make reaches the core, and the second time none is compiled.
static void check_all_cached(const Runs &runs) {
    // Its reports quote the source, so it gets no binary.
    if (driver() == "oclgrind") {
        CHECK_EQ(count(runs.cold, "misses") + count(runs.warm, "misses"), 0);
        return;
    }
    const int builds = count(runs.stock, "direct builds");
    CHECK(count(runs.cold, "misses") > 0);
    CHECK_EQ(count(runs.cold, "misses") + count(runs.cold, "hits"), builds);
    CHECK_EQ(count(runs.warm, "misses"), 0);
    CHECK_EQ(count(runs.warm, "hits"), builds);
}

TEST(same_platform, REAL_DRIVERS " pocl-two") { check_same("platform_queries", "all devices: 1\n"); }
TEST(same_ownership, "pocl rusticl oclgrind nvidia " GPU_DRIVERS) {
    check_same("ownership", "references at the end: 1\nvalue: 2\n");
}
TEST(same_queries, REAL_DRIVERS) { check_all_cached(check_same("cached_queries", "value: 5\nsource: 1\n")); }
TEST(same_algorithms, "pocl oclgrind nvidia") { check_all_cached(check_same("algorithms", "14 9 8 4 3 \n")); }
TEST(same_rebuilds, "pocl rusticl oclgrind intel nvidia " GPU_DRIVERS) {
    check_same("rebuilding", "an earlier copy: 2\nanother request: 1\n");
}
TEST(same_sources, "rusticl oclgrind nvidia " GPU_DRIVERS) { check_same("sources", "built file: 8\n"); }
TEST(same_failures, "pocl rusticl oclgrind intel nvidia " GPU_DRIVERS) {
    check_same("failures", "code: -11\nlog: 1\n");
}
TEST(same_unknown_option, "pocl rusticl oclgrind intel nvidia intel-gpu") {
    check_same("unknown_option", "program_build_failure");
}
TEST(same_binaries, "pocl rusticl oclgrind intel nvidia " GPU_DRIVERS) {
    check_same("binaries", "loaded: 9\n");
}
TEST(same_linking, "pocl oclgrind intel nvidia " GPU_DRIVERS) { check_same("linking", "linked: 10\n"); }
TEST(same_built_in_kernels, "pocl") { check_same("built_in", "known: 1\nunknown: opencl_error -30\n"); }
TEST(a_global_program_at_exit, "pocl rusticl intel nvidia " GPU_DRIVERS) {
    check_same("global_at_exit", "value: 11\n");
}

TEST(same_il, "pocl7 intel intel-gpu") {
    write_file("k.cl", "kernel void k(global int *o) { o[0] = 12; }");
    Process({"clang-15", "-c", "-target", "spir64", "-emit-llvm", "-cl-std=CL1.2", "k.cl", "-o", "k.bc"})
        .succeed();
    Process({"llvm-spirv-15", "k.bc", "-o", "k.spv"}).succeed();
    check_same("il", "value: 12\n");
}

TEST(an_edited_header_is_noticed, "rusticl " GPU_DRIVERS) {
    check_same("edited_header", "value: 1\nvalue: 2\n");
}

// Oclgrind is not safe to call at exit, and with Boost's headers the last release is made then.
TEST(a_global_program_at_exit_on_oclgrind, "oclgrind") {
    CHECK_EQ(probe("overlay", "global_at_exit").out, "value: 11\n");
}

TEST(differences_after_a_hit, "pocl rusticl") {
    CHECK_EQ(probe("stock", "loaded_program").out, "the driver has the source: 1\n"
                                                   "a kernel alone leads to the source: 1\n"
                                                   "rebuild with a live kernel: program_build_failure -59\n"
                                                   "that kernel: 1\nthe same cl_program: 1\nvalue: 3\n");
    // The first run stores the program.
    probe("overlay", "loaded_program");
    CHECK_EQ(probe("overlay", "loaded_program").out, "the driver has the source: 0\n"
                                                     "a kernel alone leads to the source: 0\n"
                                                     "rebuild with a live kernel: ok\n"
                                                     "that kernel: 1\nthe same cl_program: 0\nvalue: 3\n");
}

TEST(differences_in_reports, "rusticl") {
    CHECK_EQ(probe("stock", "reports").out, "options: -DW -DV=1\nreferences: 1\n"
                                            "a newline between files: 0\nbuild: program_build_failure -11\n"
                                            "the log names the file: 0\nUTF-16: ok\nnull platform: 1\n");
    CHECK_EQ(probe("overlay", "reports").out, "options: -D V=1 -D W=1\nreferences: 2\n"
                                              "a newline between files: 1\nbuild: program_build_failure -11\n"
                                              "the log names the file: 1\nUTF-16: opencl_error -30\n"
                                              "null platform: opencl_error -32\n");
}

TEST(errors_do_not_depend_on_the_driver, "pocl rusticl intel") {
    CHECK_EQ(probe("overlay", "uniform_errors").out,
             "unresolved symbol: opencl_error -17\nnothing to link: opencl_error -30\n"
             "unknown built-in kernel: opencl_error -30\n"
             "empty binary: opencl_error -42\nbinary before a build: opencl_error -45\n");
    CHECK_HAS(attempt("stock", "uniform_errors").out,
              driver() == "pocl" ? "empty binary: opencl_error -30\n" : "unresolved symbol: ok\n");
}

TEST(a_binary_from_two_devices, "pocl-two") {
    CHECK_EQ(probe("stock", "two_device_binary").out, "binary: opencl_error -30\n");
    CHECK_EQ(probe("overlay", "two_device_binary").out, "binary: 1\n");
}

TEST(options_that_crash_the_driver_are_refused, "pocl") {
    CHECK(attempt("stock", "dangling_option").status > 128);
    CHECK_EQ(probe("overlay", "dangling_option").out,
             "compile: opencl_error -66\nlink: opencl_error -67\nbuild: -43\nthe log says why: 1\n");
}

// The program then lists no devices, and Boost asks for the log of the first.
TEST(an_unknown_option_is_an_exception_on_amd, "amd-gpu") {
    CHECK(attempt("stock", "unknown_option").status > 128);
    CHECK_EQ(probe("overlay", "unknown_option").out, "unknown option: program_build_failure -66\n");
}

TEST(extension_names_are_never_empty, "mock") {
    CHECK_EQ(probe("stock", "empty_extensions").out, "empty names: 1\n");
    CHECK_EQ(probe("overlay", "empty_extensions").out, "empty names: 0\n");
}
