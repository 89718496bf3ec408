#include "app_kernels.h"
#include "common.h"

int main(void) {
    oclshim_context context;
    oclshim_bundle bundle;
    oclshim_program program;
    cl_kernel kernel;
    uint32_t origin;
    check(oclshim_context_default(&context));
    check(oclshim_bundle_open(app_kernels, app_kernels_size, &bundle));
    check(oclshim_bundle_program(bundle, context, "scale.cl", NULL, NULL, &program));
    check(oclshim_program_origin(program, &origin));
    check(oclshim_program_create_kernel(program, "scale", &kernel));
    printf("%d, %s\n", launch(kernel, 7), origin == OCLSHIM_ORIGIN_BUNDLE ? "from the bundle" : "built");
    return 0;
}
