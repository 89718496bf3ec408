// What an application sizes its launches by is the same after a hit.
#include "cache.hpp"

static const std::string WITH_LOCAL_MEMORY =
    K + "kernel void declares(global int *o) {\n"
        "    local int t[64], u[3];\n"
        "    t[get_local_id(0)] = u[o[2]] = o[1];\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    o[0] = t[1] + u[1];\n"
        "}\n"
        "__attribute__((reqd_work_group_size(4, 2, 1))) kernel void fixed(global int *o, local int *p) {\n"
        "    local int t[8];\n"
        "    t[get_local_id(0)] = p[get_local_id(0)] = o[1];\n"
        "    barrier(CLK_LOCAL_MEM_FENCE);\n"
        "    o[0] = t[1] + p[1];\n"
        "}\n";

static std::string work_group_answers(oclshim_program program) {
    const auto device = value<cl_device_id>(
        oclshim_device_native, items<oclshim_device>(oclshim_context_devices, usual_context()).at(0));
    std::string all;
    for (const char *name : {"k", "declares", "fixed"}) {
        const auto kernel = value<cl_kernel>(oclshim_program_create_kernel, program, name);
        for (cl_uint query = CL_KERNEL_WORK_GROUP_SIZE; query <= CL_KERNEL_PRIVATE_MEM_SIZE; query++) {
            uint64_t answer[3] = {};
            OK(clGetKernelWorkGroupInfo(kernel, device, query, sizeof answer, answer, nullptr));
            all += to_string(answer[0]) + " ";
        }
        OK(clReleaseKernel(kernel));
    }
    return all;
}

STEP(work_group_answers_of_a_hit) {
    const auto program = get(usual_context(), WITH_LOCAL_MEMORY, "-DV=8");
    printf("%s %s", account(program).c_str(), work_group_answers(program).c_str());
}

TEST(hit_answers_work_group_queries_as_the_build_did, CACHED_DRIVERS) {
    const auto built = get(usual_context(), WITH_LOCAL_MEMORY, "-DV=8");
    CHECK_EQ(account(built), "8 built");
    CHECK_EQ(Process::step("work_group_answers_of_a_hit", {}).succeed(),
             "8 disk " + work_group_answers(built));
}
