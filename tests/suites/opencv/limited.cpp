// Uses only what OpenCV 3.4 has, and no exceptions. With an argument, it builds an empty source.
#include <oclshim/opencv.hpp>

#include <iostream>

using namespace oclshim::opencv::unqualified;

static int value_from(Kernel kernel) {
    cv::UMat out(1, 1, CV_32S);
    if (kernel.empty() || !kernel.args(KernelArg::PtrWriteOnly(out)).runTask(true))
        return -1;
    return out.getMat(cv::ACCESS_READ).at<int>(0);
}

int main(int argc, char **) {
    if (argc > 1)
        return Kernel("k", ProgramSource()).empty();
    const std::string text = "kernel void k(global int *o) { o[0] = V; }";
    const ProgramSource source(text);
    const cv::String &kept = source.source();
    cv::String errmsg, blob;
    Program built = Context::getDefault().getProg(source, "-D V=7", errmsg), read;
    if (kept != cv::String(text) || Program(source, "-D V=7", errmsg).ptr() != built.ptr() ||
        !built.write(blob) || !read.read(blob, "-D V=7"))
        return 1;
    Context::getDefault().unloadProg(built);
    std::cout << "values " << value_from(Kernel("k", built)) << " " << value_from(Kernel("k", read)) << " "
              << value_from(Kernel("k", source, "-D V=8", &errmsg));
    uint64_t misses = 0;
    oclshim_cache_counter(OCLSHIM_COUNTER_MISSES, &misses);
    std::cout << ", compiled " << misses << "\n";
}
