// What only Intel's and AMD's GPU drivers show.
#include "cache.hpp"

TEST(gpu_programs_come_from_batch_workers, GPU_DRIVERS) {
    const oclshim_source sources[] = {source(K), source(K)};
    const char *flags[] = {"-DV=1", "-DV=min(INT_MAX,2)"};
    const auto batch = value<oclshim_batch>(oclshim_batch_build, usual_context(), sources, flags, 2, nullptr);
    CHECK_EQ(text(oclshim_batch_fallback_message, batch), "");
    CHECK(value<size_t>(oclshim_batch_worker_count, batch) > 0);
    for (const int index : {0, 1}) {
        CHECK_EQ(run(value<oclshim_program>(oclshim_batch_program, batch, index)), index + 1);
        CHECK_EQ(ask_elsewhere(K, flags[index]), to_string(index + 1) + " disk");
    }
}

TEST(gpu_hit_keeps_the_kernels_and_their_attributes, GPU_DRIVERS) {
    const std::string content =
        "kernel void z() {}\n" + K + "kernel __attribute__((reqd_work_group_size(V, 2, 1))) void a() {}\n";
    const auto describe = [&](uint32_t expected_origin) {
        OK(oclshim_cache_clear_memory());
        const auto program = get(context(), content, "-DV=4");
        CHECK_EQ(origin(program), expected_origin);
        char attributes[128] = "";
        OK(clGetKernelInfo(value<cl_kernel>(oclshim_program_create_kernel, program, "a"),
                           CL_KERNEL_ATTRIBUTES, sizeof attributes, attributes, nullptr));
        return text(oclshim_program_kernel_names, program) + " " + attributes;
    };
    const std::string built = describe(OCLSHIM_ORIGIN_BUILT);
    CHECK_HAS(built, "reqd_work_group_size(4,2,1)");
    CHECK_EQ(describe(OCLSHIM_ORIGIN_DISK), built);
}
