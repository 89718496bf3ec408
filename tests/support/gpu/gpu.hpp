// Intel's and AMD's GPU drivers on a machine with no GPU.
//
// The loader opens this adapter as a driver. It opens the real one, and replaces a few entries of its
// table, so it serves any process, loader or layer. Programs, kernels and queries stay the driver's own.
// Queues and buffers are stand-ins. A launch reads the kernel's machine code: if that stores one
// constant, the constant is written to the first argument. Any other launch gives CL_INVALID_OPERATION.
#pragma once

#include <CL/cl_icd.h>

#include <cstring>
#include <string>
#include <vector>

namespace gpu {

// The driver's dispatch table, before the adapter changed it.
extern cl_icd_dispatch real;

// POSIX extended expressions for the instructions that matter.
struct Syntax {
    // Captures a register, and the constant that it gets.
    const char *assignment;
    // Captures the register whose value goes to memory.
    const char *store;
    const char *load_or_branch;
};

// intel.cpp and amd.cpp each define these three.
extern const Syntax SYNTAX;
void adapt(cl_icd_dispatch &table);
std::vector<std::string> instructions_of(cl_kernel kernel);

void replace_queues_and_buffers(cl_icd_dispatch &table);

// The answer to a query of any size; empty if it fails.
template <class Query, class... Args> std::string ask(Query query, Args... args) {
    size_t size = 0;
    query(args..., 0, nullptr, &size);
    std::string answer(size, '\0');
    return query(args..., size, answer.data(), nullptr) == CL_SUCCESS ? answer : "";
}

template <class Value> cl_int answer(Value value, size_t capacity, void *to, size_t *needed) {
    if (to && capacity < sizeof value)
        return CL_INVALID_VALUE;
    if (to)
        memcpy(to, &value, sizeof value);
    if (needed)
        *needed = sizeof value;
    return CL_SUCCESS;
}

} // namespace gpu
