/* Builds a kernel in a batch, which shows whether the oclshim command came with the library. */
#include "common.h"

int main(void) {
    static const char text[] = "kernel void scale(global int *value) { *value *= 6; }";
    oclshim_context context;
    oclshim_source source;
    oclshim_batch batch;
    oclshim_program program;
    cl_kernel kernel;
    size_t workers;

    check(oclshim_context_default(&context));
    check(oclshim_source_create(OCLSHIM_SOURCE_TEXT, text, sizeof text, NULL, &source));
    check(oclshim_batch_build(context, &source, NULL, 1, NULL, &batch));
    check(oclshim_batch_worker_count(batch, &workers));
    check(oclshim_batch_program(batch, 0, &program));
    check(oclshim_program_create_kernel(program, "scale", &kernel));
    printf("scale(7) = %d, by %zu worker\n", launch(kernel, 7), workers);
    return 0;
}
