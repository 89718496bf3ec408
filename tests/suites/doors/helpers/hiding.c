// For LD_AUDIT: no libOpenCL can be opened, even by its path.
#define _GNU_SOURCE
#include <link.h>
#include <string.h>

unsigned la_version(unsigned version) { return version; }

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned step) {
    (void)cookie, (void)step;
    return strstr(name, "libOpenCL") ? NULL : (char *)name;
}
