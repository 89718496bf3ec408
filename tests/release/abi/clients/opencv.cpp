#include "expect.h"

#include <oclshim/opencv.hpp>

int main() {
    std::string errmsg;
    cv::ocl::Kernel kernel("k", oclshim::opencv::getProg(cv::ocl::ProgramSource(KERNEL), "-DV=4", errmsg));
    cv::UMat out(1, 1, CV_32S);
    size_t one = 1;
    EXPECT(kernel.args(cv::ocl::KernelArg::PtrWriteOnly(out)).run(1, &one, nullptr, true));
    EXPECT(out.getMat(cv::ACCESS_READ).at<int>(0) == 4);
}
