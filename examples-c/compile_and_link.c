/* Step by step: compiles two programs, one with a header held in memory, and links them. */
#include "common.h"

#include <string.h>

static oclshim_program compile(oclshim_context context, const char *text, oclshim_source header) {
    oclshim_program program;
    check(oclshim_program_create_from_strings(context, &text, NULL, 1, &program));
    check(oclshim_program_compile(program, NULL, 0, NULL, &header, 1));
    return program;
}

int main(void) {
    const char *declaration = "int twice(int x);";
    oclshim_context context;
    oclshim_source header;
    oclshim_program linked;
    cl_kernel kernel;

    check(oclshim_context_default(&context));
    check(oclshim_source_create(OCLSHIM_SOURCE_TEXT, declaration, strlen(declaration), "twice.h", &header));
    oclshim_program parts[] = {
        compile(context, "#include \"twice.h\"\nint twice(int x) { return 2 * x; }", header),
        compile(context, "#include \"twice.h\"\nkernel void k(global int *v) { *v = twice(*v); }", header),
    };
    check(oclshim_program_link(context, NULL, 0, NULL, parts, 2, &linked));
    check(oclshim_program_create_kernel(linked, "k", &kernel));
    printf("twice(21) = %d\n", launch(kernel, 21));

    clReleaseKernel(kernel);
    oclshim_program_release(linked);
    oclshim_program_release(parts[0]);
    oclshim_program_release(parts[1]);
    oclshim_source_release(header);
    oclshim_context_release(context);
    return 0;
}
