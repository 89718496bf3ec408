/* What the clients share. They stand for programs that users have shipped: add to them, under
 * `#if OCLSHIM_VERSION >= ...`, and never change what they expect. */
#pragma once

#include "common.h"

#define KERNEL "kernel void k(global int *o) { o[0] = V; }"

#define EXPECT(fact)                                                                                         \
    do {                                                                                                     \
        if (!(fact)) {                                                                                       \
            fprintf(stderr, "%s:%d: not so: %s\n%s\n", __FILE__, __LINE__, #fact, oclshim_last_error());     \
            exit(1);                                                                                         \
        }                                                                                                    \
    } while (0)

static inline int run_native(cl_program program, const char *name) {
    cl_int code;
    cl_kernel kernel = clCreateKernel(program, name, &code);
    check_cl(code);
    const int value = launch(kernel, 0);
    clReleaseKernel(kernel);
    return value;
}
