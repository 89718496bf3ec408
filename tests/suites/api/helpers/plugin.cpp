// Holds a program in a static, and reports what it sees on standard output.
#include <oclshim.h>

#include <cstdio>
#include <cstring>

static struct Held {
    oclshim_context context;
    oclshim_source source;
    oclshim_program program;

    ~Held() {
        const int failures = oclshim_program_release(program) | oclshim_source_release(source) |
                             oclshim_context_release(context);
        oclshim_flags_canonicalize("-D", nullptr, 0, nullptr);
        printf("released with %d; last error: %s\n", failures, oclshim_last_error());
    }
} held;

extern "C" void use() {
    const char *text = "kernel void k(global int *o) { o[0] = V; }";
    char flags[32] = "", names[32] = "";
    size_t platforms = 99;
    oclshim_flags_canonicalize("-DV", flags, sizeof flags, nullptr);
    const oclshim_status listed = oclshim_platform_list(nullptr, 0, &platforms);
    printf("flags %s; listed %zu with %d\n", flags, platforms, listed);

    oclshim_source_create(OCLSHIM_SOURCE_TEXT, text, strlen(text), nullptr, &held.source);
    if (const oclshim_status status = oclshim_context_default(&held.context)) {
        printf("%s: %s\n", oclshim_status_name(status), oclshim_last_error());
        return;
    }
    oclshim_program_get(held.context, held.source, flags, nullptr, &held.program);
    oclshim_program_kernel_names(held.program, names, sizeof names, nullptr);
    printf("kernels %s\n", names);
}
