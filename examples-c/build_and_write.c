/* Builds a kernel file, runs it, and writes the built program for read_and_run.c. */
#include "common.h"

int main(int argc, char **argv) {
    if (argc != 3) {
        fprintf(stderr, "usage: %s kernels/scale.cl OUTPUT\n", argv[0]);
        return 2;
    }
    oclshim_context context;
    oclshim_source source;
    oclshim_program program;
    cl_kernel kernel;

    check(oclshim_context_default(&context));
    check(oclshim_source_create_from_file(OCLSHIM_SOURCE_TEXT, argv[1], &source));
    check(oclshim_program_get(context, source, "-D FACTOR=6", NULL, &program));
    check(oclshim_program_create_kernel(program, "scale", &kernel));
    printf("scale(7) = %d\n", launch(kernel, 7));
    check(oclshim_program_write_file(program, argv[2]));

    clReleaseKernel(kernel);
    oclshim_program_release(program);
    oclshim_source_release(source);
    oclshim_context_release(context);
    return 0;
}
