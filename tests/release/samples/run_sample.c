/* Gets sample.cl from the working folder, writing it to BLOB if there is one, or reads BLOB or BUNDLE.
 * Runs it, and prints what it knows of it. */
#include "common.h"

#include <string.h>

#define FLAGS "-I include -D V=40"

int main(int argc, char **argv) {
    if (argc < 2) {
        fprintf(stderr, "usage: %s get [BLOB] | read BLOB | unpack BUNDLE\n", argv[0]);
        return 2;
    }
    oclshim_context context;
    oclshim_source source;
    oclshim_program program;
    check(oclshim_context_default(&context));
    if (strcmp(argv[1], "read") == 0) {
        check(oclshim_program_read_file(context, argv[2], FLAGS, NULL, &program));
    } else if (strcmp(argv[1], "unpack") == 0) {
        oclshim_bundle bundle;
        check(oclshim_bundle_open_file(argv[2], &bundle));
        check(oclshim_bundle_program(bundle, context, "sample.cl", FLAGS, NULL, &program));
    } else {
        check(oclshim_source_create_from_file(OCLSHIM_SOURCE_TEXT, "sample.cl", &source));
        check(oclshim_program_get(context, source, FLAGS, NULL, &program));
        if (argv[2])
            check(oclshim_program_write_file(program, argv[2]));
    }

    cl_kernel kernel;
    char text[4096], log[4096];
    check(oclshim_program_create_kernel(program, "k", &kernel));
    check(oclshim_program_text(program, text, sizeof text, NULL));
    check(oclshim_program_build_log(program, (oclshim_device){0}, log, sizeof log, NULL));
    printf("value: %d\nlog: %s\nsource: %s", launch(kernel, 0), log, text);
    return 0;
}
