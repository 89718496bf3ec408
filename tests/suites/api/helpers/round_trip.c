// Builds each file on the default device, writes it, reads it back, and compares the kernels.
// Usage: round_trip FLAGS FILE...
#include <oclshim.h>

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum { NAMES_SIZE = 65536 };

// Gives what went wrong, or NULL.
static const char *round_trip(oclshim_context context, const char *path, const char *flags, char *names) {
    static char names_read[NAMES_SIZE];
    const oclshim_program_options options = {.size = sizeof options, .bits = OCLSHIM_PROGRAM_BYPASS_CACHE};
    oclshim_source source = {0};
    oclshim_program built = {0}, read = {0};
    size_t size = 0;
    void *blob = NULL;
    const int failed = oclshim_source_create_from_file(OCLSHIM_SOURCE_TEXT, path, &source) ||
                       oclshim_program_get(context, source, flags, &options, &built) ||
                       oclshim_program_kernel_names(built, names, NAMES_SIZE, NULL) ||
                       oclshim_program_write(built, NULL, 0, &size) ||
                       oclshim_program_write(built, blob = malloc(size), size, &size) ||
                       oclshim_program_read(context, blob, size, flags, NULL, &read) ||
                       oclshim_program_kernel_names(read, names_read, NAMES_SIZE, NULL);
    free(blob);
    oclshim_program_release(read);
    oclshim_program_release(built);
    oclshim_source_release(source);
    return failed                      ? oclshim_last_error()
           : strcmp(names, names_read) ? "it came back with other kernels"
                                       : NULL;
}

int main(int argc, char **argv) {
    static char names[NAMES_SIZE];
    oclshim_context context;
    if (argc < 3 || oclshim_context_default(&context)) {
        fprintf(stderr, "%s\n", argc < 3 ? "usage: round_trip FLAGS FILE..." : oclshim_last_error());
        return 2;
    }
    int failed = 0;
    for (int i = 2; i < argc; i++) {
        const char *fault = round_trip(context, argv[i], argv[1], names);
        int kernels = *names != 0;
        for (const char *at = names; *at; at++)
            kernels += *at == ';';
        if (fault)
            printf("FAILED %s: %s\n", argv[i], fault), failed++;
        else
            printf("%s: the same %d kernels\n", argv[i], kernels);
        fflush(stdout);
    }
    printf("%d passed, %d failed\n", argc - 2 - failed, failed);
    return failed != 0;
}
