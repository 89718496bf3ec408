// An application that knows nothing of oclshim or OpenCL, and loads a plug-in that does.
// Usage: host PLUGIN ROUNDS. Every round but the last ends by unloading the plug-in.
#include <stdio.h>
#include <stdlib.h>

#ifdef _WIN32
#include <fcntl.h>
#include <windows.h>
#define dlopen(name, how) (_setmode(1, _O_BINARY), LoadLibraryA(name))
#define dlsym(library, name) (void *)GetProcAddress(library, name)
#define dlclose(library) !FreeLibrary(library)
#define dlerror() "the plug-in cannot be used"
#else
#include <dlfcn.h>
#endif

int main(int argc, char **argv) {
    for (int left = argc == 3 ? atoi(argv[2]) : 0; left > 0; left--) {
        void *plugin = dlopen(argv[1], RTLD_NOW);
        void (*use)(void) = plugin ? dlsym(plugin, "use") : NULL;
        if (use)
            use();
        if (!use || (left > 1 && dlclose(plugin))) {
            fprintf(stderr, "%s\n", dlerror());
            return 1;
        }
    }
    puts("leaving main");
    return 0;
}
