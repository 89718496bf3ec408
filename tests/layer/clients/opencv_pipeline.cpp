// Common image operations on a UMat, each with a checksum of its result.
// Usage: opencv_pipeline [HOW_MANY]
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>

int main(int argc, char **argv) {
    if (!cv::ocl::useOpenCL()) {
        fputs("OpenCV found no device; on a CPU driver, set OPENCV_OPENCL_DEVICE=:CPU:\n", stderr);
        return 1;
    }
    cv::Mat photo(240, 320, CV_8UC3);
    cv::RNG(1).fill(photo, cv::RNG::UNIFORM, 0, 256);
    cv::UMat colour, grey, out;
    photo.copyTo(colour);
    const std::pair<const char *, std::function<void()>> steps[] = {
        {"grey", [&] { cv::cvtColor(colour, grey, cv::COLOR_BGR2GRAY), grey.copyTo(out); }},
        {"resize", [&] { cv::resize(grey, out, {200, 150}); }},
        {"threshold", [&] { cv::threshold(grey, out, 128, 255, cv::THRESH_BINARY); }},
        {"gaussian", [&] { cv::GaussianBlur(grey, out, {7, 7}, 1.5); }},
        {"sobel", [&] { cv::Sobel(grey, out, CV_16S, 1, 0); }},
        {"canny", [&] { cv::Canny(grey, out, 50, 150); }},
        {"erode", [&] { cv::erode(grey, out, cv::Mat()); }},
        {"median", [&] { cv::medianBlur(grey, out, 3); }},
        {"rotate", [&] { cv::warpAffine(grey, out, cv::getRotationMatrix2D({160, 120}, 30, 1), grey.size()); }},
        {"equalize", [&] { cv::equalizeHist(grey, out); }},
        {"blend", [&] { cv::addWeighted(grey, 0.3, grey, 0.5, 10, out); }},
        {"pyramid", [&] { cv::pyrDown(grey, out); }},
    };
    int left = argc > 1 ? atoi(argv[1]) : 12;
    for (const auto &[name, step] : steps) {
        if (left-- == 0)
            break;
        out = cv::UMat();
        step();
        printf("%s %.0f\n", name, cv::norm(out.getMat(cv::ACCESS_READ), cv::NORM_L1));
    }
}
