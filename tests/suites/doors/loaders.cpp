// The layer under each kind of loader.
#include "doors.hpp"

#include <CL/cl_icd.h>

using namespace doors;

static void check_loader(const std::string &file) {
    const std::string open = "open=" + file;
    const Variables named = {{"OPENCL_LAYERS", layer()}};
    check_cached(app("opening", {open, "7"}), named);
    // A hidden program is still there as the loader shuts down.
    CHECK_EQ(outcome(app("opening", {open, "leak", "7"}), named), "7 | hit");
    CHECK_EQ(
        outcome(app("opening", {open, "leak", "7", "close", open, "8", "close", open, "8", "close"}), named),
        "7 8 8 | hit miss hit");

    write_file("layers/oclshim.lay", layer() + "\n");
    check_cached(app("opening", {open, "7"}), {{"OPENCL_LAYER_PATH", fs::absolute("layers")}});
}

TEST(layer_under_ocl_icd_2_3_5, "mock rusticl") { check_loader(loader("wheel")); }
TEST(layer_under_khronos, "mock") { check_loader(loader("khronos")); }

TEST(layer_under_ocl_icd_2_3_5_in_its_older_manner, "mock") {
    setenv("OCL_ICD_FORCE_LEGACY_TERMINATION", "1", 1);
    check_loader(loader("wheel"));
}

TEST(layer_under_the_systems_loader_closed_and_opened, "mock") {
    const std::string open = "open=libOpenCL.so.1";
    // Another library takes the addresses that the loader would have left.
    const Strings line = app("opening", {open, "7", "close", "open=" + loader("wheel"), open, "7"});
    CHECK_EQ(outcome(line, {{"OPENCL_LAYERS", layer()}}), "7 7 | miss hit");
}

TEST(library_finds_a_layer_that_no_variable_names, "mock") {
    write_file("layers/oclshim.lay", layer() + "\n");
    for (const char *kind : {"linked-shared", "linked-static"}) {
        check_cached(app(kind, {"unset", "library", "7"}), {{"OPENCL_LAYERS", layer()}});
        check_cached(app(kind, {"library", "7"}), {{"OPENCL_LAYER_PATH", fs::absolute("layers")},
                                                   {"LD_PRELOAD", loader("wheel")},
                                                   {"OCLSHIM_LOADER", loader("wheel")}});
    }
}

TEST(second_loader_in_a_process_works_uncached, "mock rusticl") {
    const std::string first = "open=libOpenCL.so.1", second = "open=" + loader("wheel");
    const Variables named = {{"OPENCL_LAYERS", layer()}};
    CHECK_EQ(outcome(app("opening", {first, "7", second, "8", "close", first, "7"}), named),
             "7 8 7 | miss hit");
    CHECK_EQ(outcome(app("opening", {second, "7", first, "8", "close", second, "7"}), named),
             "7 8 7 | hit hit");
}

// The calls of the newest Khronos loader, of which no build can be had.
TEST(layer_takes_properties_and_shuts_down, "mock") {
    void *const below = dlopen(loader("cuda").c_str(), RTLD_NOW), *const ours =
                                                                      dlopen(layer().c_str(), RTLD_NOW);
    CHECK(below && ours);
    cl_icd_dispatch target = {};
#define X(name) target.name = decltype(target.name)(dlsym(below, #name));
#include "functions.inc"
#undef X
    using Init =
        cl_int(cl_uint, const cl_icd_dispatch *, cl_uint *, const cl_icd_dispatch **, const cl_ulong *);
    const auto init = reinterpret_cast<Init *>(dlsym(ours, "clInitLayerWithProperties"));
    const auto deinit = reinterpret_cast<cl_int (*)()>(dlsym(ours, "clDeinitLayer"));
    const cl_uint slots = sizeof target / sizeof(void *);
    const cl_ulong unknown[] = {0x4242, 1, 0}, empty[] = {0};
    const cl_icd_dispatch *own = nullptr;
    cl_uint count = 0;
    CHECK_EQ(init(slots, &target, &count, &own, unknown), CL_INVALID_PROPERTY);
    CHECK_EQ(init(slots, nullptr, &count, &own, empty), CL_INVALID_VALUE);
    for (const cl_ulong *properties : {empty, static_cast<const cl_ulong *>(nullptr)}) {
        CHECK_EQ(init(slots, &target, &count, &own, properties), CL_SUCCESS);
        CHECK(count == slots && own->clBuildProgram && !own->clEnqueueNDRangeKernel);
        CHECK_EQ(deinit(), CL_SUCCESS);
    }
}
