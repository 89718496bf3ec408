/* Prints why OpenCL cannot be used. It fails if it can. */
#include <oclshim.h>
#include <stdio.h>

int main(void) {
    oclshim_context context;
    const oclshim_status status = oclshim_context_default(&context);
    puts(oclshim_last_error());
    return status != OCLSHIM_ERROR_NO_LOADER;
}
