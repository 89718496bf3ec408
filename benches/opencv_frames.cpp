// The time of a frame's Kernel(name, source, options): OpenCV's own, and that of <oclshim/opencv.hpp>.
// Usage: opencv_frames EMPTY_FOLDER
#include "measure.hpp"

#include <fstream>
#include <oclshim/opencv.hpp>
#include <unistd.h>

constexpr int CALLS = 2000, ROUNDS = 101, HEADERS = 12;

template <class Kernel, class Source>
double each_frame(const Source &source, const std::string &flags, bool builds) {
    return seconds([&] {
               for (int call = 0; call < CALLS; call++)
                   REQUIRE(Kernel("k", source, flags).empty() != builds);
           }) /
           CALLS;
}

template <class Theirs, class Ours>
std::string compare(const char *name, const Theirs &theirs, const Ours &ours, const std::string &flags,
                    bool builds = true) {
    const uint64_t before = counter(OCLSHIM_COUNTER_MISSES);
    std::vector<double> their_times, our_times;
    for (int round = 0; round < ROUNDS; round++) {
        their_times.push_back(each_frame<cv::ocl::Kernel>(theirs, flags, builds));
        our_times.push_back(each_frame<oclshim::opencv::Kernel>(ours, flags, builds));
    }
    REQUIRE(counter(OCLSHIM_COUNTER_MISSES) == before + 1);
    return cv::format("\"%s\": {\"opencv\": %g, \"oclshim\": %g}", name, median(their_times),
                      median(our_times));
}

static std::string compare_text(const char *name, const std::string &text, const std::string &flags,
                                bool builds = true) {
    return compare(name, cv::ocl::ProgramSource("bench", name, text, ""),
                   oclshim::opencv::ProgramSource("bench", name, text, ""), flags, builds);
}

int main(int argc, char **argv) {
    REQUIRE(argc == 2 && cv::ocl::useOpenCL());
    // OpenCV prints a failed build's log on the standard output.
    FILE *const figures = fdopen(dup(STDOUT_FILENO), "w");
    REQUIRE(dup2(STDERR_FILENO, STDOUT_FILENO) >= 0);

    const std::string folder = argv[1], flags = "-D V=1 -D T=uchar4 -D cn=4 -D DOUBLE_SUPPORT";
    std::string includes, large;
    for (int index = 0; index < HEADERS; index++) {
        std::ofstream(folder + cv::format("/%d.h", index)) << "#define H" << index << "\n";
        includes += cv::format("#include \"%d.h\"\n", index);
    }
    for (int index = 0; large.size() < 60000; index++)
        large += cv::format("inline int f%d(int x) { return x * %d + 1; }\n", index, index);
    cv::ocl::internal::ProgramEntry entry = {"bench", "generated", SMALL_KERNEL.c_str(),
                                             "0123456789abcdef0123456789abcdef", nullptr};

    std::string all = compare_text("small", SMALL_KERNEL, flags);
    all += ", " + compare_text("large", large + SMALL_KERNEL, flags);
    all += ", " + compare_text("failing", "#error no luck\n", flags, false);
    all += ", " + compare("generated", entry, entry, flags + " -D GENERATED");
    // Last, since a header that was just written is read again, and not merely checked.
    sleep(3);
    all += ", " + compare_text("headers", includes + SMALL_KERNEL, flags + " -I " + folder);
    fprintf(figures, "{%s}\n", all.c_str());
}
