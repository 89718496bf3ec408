// The Linux half of loader.c, preloaded into Wine. It leaves the address of dlsym where Windows code can find
// it.
#define _GNU_SOURCE
#include "dlsym_slot.h"

#include <dlfcn.h>
#include <sys/mman.h>

__attribute__((constructor)) static void leave_dlsym(void) {
    const int how = MAP_PRIVATE | MAP_ANONYMOUS | MAP_FIXED_NOREPLACE;
    if (mmap(DLSYM_SLOT, sizeof(void *), PROT_READ | PROT_WRITE, how, -1, 0) == DLSYM_SLOT)
        *DLSYM_SLOT = dlsym;
}
