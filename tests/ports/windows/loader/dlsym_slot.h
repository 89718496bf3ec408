// preload.c writes the address of Linux's dlsym here, and loader.c reads it. Linux and Wine map nothing
// nearby.
#define DLSYM_SLOT ((void **)0x200000000000)
