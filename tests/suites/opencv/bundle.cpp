// `oclshim pack --opencv`, and the Bundle classes of both namespaces.
#include <oclshim/opencv.hpp>

#include "mock.hpp"
#include "programs.hpp"

using namespace harness;

namespace {

const std::string BY_VENDOR = R"(
#ifdef INTEL_DEVICE
#include "intel.h"
#endif
#ifdef AMD_DEVICE
#define V 2
#endif
#ifndef V
#define V 1
#endif
)" + shim::K;

// Packs by_vendor.cl, and leaves neither its files nor a cache.
void pack(const std::string &bundle, const Strings &options, const std::string &vendor = "") {
    write_file("src/by_vendor.cl", BY_VENDOR);
    write_file("src/intel.h", "#define V 3\n");
    Strings command = {project_path("build/stage/bin/oclshim"), "pack", "src/by_vendor.cl", "-o", bundle};
    command.insert(command.end(), options.begin(), options.end());
    command.insert(command.end(), {"--", "-I", "src", "-D", "W=1"});
    Process(command, {{"MOCK_VENDOR", vendor}}).succeed();
    std::filesystem::remove_all("src");
    std::filesystem::remove_all("cache");
}

// For each namespace, the kernel's value and whether anything was compiled; or else the error.
std::string from_bundle(const std::string &bundle, const std::string &vendor = "",
                        const std::string &flags = "") {
    const Variables variables = {
        {"MOCK_VENDOR", vendor}, {"OPENCV_OPENCL_DEVICE", ":GPU|CPU:"}, {"OCLSHIM_CACHE", "off"}};
    const std::string without = Process::step("without_opencv", {bundle, flags}, variables).succeed();
    CHECK_HAS(Process::step("with_opencv", {bundle, flags}, variables).succeed(), without);
    return without;
}

template <class Bundle> void report(const Bundle &bundle, const std::string &flags) {
    std::string errmsg;
    const auto program = bundle.getProg("by_vendor.cl", flags, errmsg);
    if (program.empty()) {
        printf("%s", errmsg.c_str());
        return;
    }
    CHECK(bundle.getProg("by_vendor.cl", flags, errmsg).ptr() == program.ptr() && errmsg.empty());
    const bool compiled = core_builds() + shim::counter(OCLSHIM_COUNTER_BYPASSES) > 0;
    printf("%d %s", value_of(program), compiled ? "compiled" : "loaded");
}

} // namespace

STEP(without_opencv) { report(oclshim::ocl::Bundle(args[0]), args[1]); }

STEP(with_opencv) {
    const std::string bytes = read_file(args[0]);
    report(oclshim::opencv::Bundle(bytes.data(), bytes.size()), args[1]);
}

STEP(from_its_source) {
    const oclshim::opencv::Kernel kernel("k", oclshim::opencv::ProgramSource(BY_VENDOR), "-I src -D W=1");
    printf("%d, %d compiled", shim::run(static_cast<cl_kernel>(kernel.ptr())), int(core_builds()));
}

TEST(a_bundle_for_opencv_serves_by_name_and_as_a_cache, "pocl rusticl intel nvidia mock") {
    const std::string vendor = driver() == "mock" ? "Intel" : "", value = driver_is("intel mock") ? "3" : "1";
    pack("app.bundle", {"--opencv"}, vendor);
    CHECK_EQ(from_bundle("app.bundle", vendor), value + " loaded");
    write_file("src/intel.h", "#define V 3\n");
    const Variables variables = {
        {"MOCK_VENDOR", vendor}, {"OPENCV_OPENCL_DEVICE", ":GPU|CPU:"}, {"OCLSHIM_CACHE_PATH", "app.bundle"}};
    CHECK_EQ(Process::step("from_its_source", {}, variables).succeed(), value + ", 0 compiled");
}

TEST(each_vendor_gets_its_own_branch_of_a_bundle, "mock") {
    pack("amd.bundle", {"--opencv"}, "AMD");
    CHECK_EQ(from_bundle("amd.bundle", "AMD", "-DW -Isrc"), "2 loaded");
    CHECK_EQ(from_bundle("amd.bundle", "Intel"), "3 compiled");
    CHECK_EQ(from_bundle("amd.bundle"), "1 compiled");
    CHECK_HAS(from_bundle("amd.bundle", "AMD", "-D W=2"), "W=2");

    pack("intel.bundle", {"--opencv", "--strip-source"}, "Intel");
    CHECK_HAS(from_bundle("intel.bundle"), "pack it for this device with --opencv");
    Process(
        {project_path("build/stage/bin/oclshim"), "pack", "amd.bundle", "intel.bundle", "-o", "both.bundle"})
        .succeed();
    CHECK_EQ(from_bundle("both.bundle", "AMD"), "2 loaded");
    CHECK_EQ(from_bundle("both.bundle", "Intel"), "3 loaded");
}

TEST(a_binary_without_opencvs_flags_is_never_used, "mock") {
    pack("plain.bundle", {}, "AMD");
    CHECK_EQ(from_bundle("plain.bundle", "AMD"), "2 compiled");
    pack("stripped.bundle", {"--strip-source"}, "AMD");
    CHECK_HAS(from_bundle("stripped.bundle", "AMD"), "pack it for this device with --opencv");

    pack("other.bundle", {});
    CHECK_EQ(from_bundle("other.bundle"), "1 loaded");
    setenv("OPENCV_OPENCL_BUILD_EXTRA_OPTIONS", "-D EXTRA", 1);
    CHECK_EQ(from_bundle("other.bundle"), "1 compiled");
}

TEST(a_bundle_of_source_alone_builds_with_its_headers, "pocl intel") {
    pack("source.bundle", {"--opencv", "--source-only"});
    CHECK_EQ(from_bundle("source.bundle"), driver() == "intel" ? "3 compiled" : "1 compiled");
}

TEST(a_bundle_that_cannot_be_opened_says_why, "mock") {
    write_file("junk.bundle", "junk");
    CHECK_HAS(
        Process::step("with_opencv", {"junk.bundle", ""}, {{"OPENCV_OPENCL_DEVICE", ":CPU:"}}).succeed(),
        "bundle");
    std::string errmsg;
    const oclshim::ocl::Bundle missing("missing.bundle");
    CHECK(missing.empty() && missing.getProg("k.cl", "", errmsg).empty());
    CHECK_HAS(errmsg, "missing.bundle");
    CHECK(oclshim::ocl::Bundle().getProg("k.cl", "", errmsg).empty());
    CHECK_EQ(errmsg, "the Bundle is empty");
}
