// A plug-in that builds a kernel, for a case that unloads it.
#include <oclshim/opencv.hpp>

extern "C" bool use(const char *text) {
    return !oclshim::opencv::Kernel("k", oclshim::opencv::ProgramSource(text), "-D V=1").empty();
}
