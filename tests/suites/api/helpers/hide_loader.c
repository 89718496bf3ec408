// For LD_AUDIT: the dynamic linker finds no libOpenCL, as on a machine without one.
#define _GNU_SOURCE
#include <link.h>
#include <string.h>

unsigned la_version(unsigned version) { return version; }

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned step) {
    (void)cookie;
    return step != LA_SER_ORIG && strstr(name, "libOpenCL") ? NULL : (char *)name;
}
