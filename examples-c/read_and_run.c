/* Runs the program that build_and_write.c wrote, without compiling it. */
#include "common.h"

int main(int argc, char **argv) {
    if (argc != 2) {
        fprintf(stderr, "usage: %s WRITTEN_PROGRAM\n", argv[0]);
        return 2;
    }
    oclshim_context context;
    oclshim_program program;
    cl_kernel kernel;

    check(oclshim_context_default(&context));
    /* Any spelling of the same flags will do. */
    check(oclshim_program_read_file(context, argv[1], "-DFACTOR=6", NULL, &program));
    check(oclshim_program_create_kernel(program, "scale", &kernel));
    printf("scale(7) = %d\n", launch(kernel, 7));

    clReleaseKernel(kernel);
    oclshim_program_release(program);
    oclshim_context_release(context);
    return 0;
}
