// An application that knows nothing of oclshim or OpenCL, and loads a plug-in that does.
// Usage: host PLUGIN ROUNDS. Every round but the last ends by unloading the plug-in.
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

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
