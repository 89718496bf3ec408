// The time to ask Context::getProg for a program that the process has: OpenCV's, and ours.
// Usage: ask_again SOURCE_FILE FLAGS [CALLS]
#include "measure.hpp"

#include <fstream>
#include <oclshim/ocl.hpp>
#include <opencv2/core/ocl.hpp>
#include <sstream>

constexpr int ROUNDS = 25;
static int calls = 200000;

template <class Context, class Source>
double each_call(Context &context, const Source &source, const std::string &flags) {
    std::string log;
    return seconds([&] {
               for (int call = 0; call < calls; call++)
                   REQUIRE(!context.getProg(source, flags, log).empty());
           }) /
           calls;
}

int main(int argc, char **argv) {
    REQUIRE(argc >= 3);
    calls = argc > 3 ? std::stoi(argv[3]) : calls;
    std::ostringstream text;
    text << std::ifstream(argv[1]).rdbuf();
    auto &their_context = cv::ocl::Context::getDefault();
    auto our_context = oclshim::ocl::Context::fromHandle(their_context.ptr());
    const cv::ocl::ProgramSource their_source("bench", "again", text.str(), "");
    const oclshim::ocl::ProgramSource our_source("bench", "again", text.str(), "");
    std::vector<double> theirs, ours;
    for (int round = 0; round < ROUNDS; round++) {
        theirs.push_back(each_call(their_context, their_source, argv[2]));
        ours.push_back(each_call(our_context, our_source, argv[2]));
    }
    printf("{\"opencv\": %g, \"oclshim\": %g}\n", median(theirs), median(ours));
}
