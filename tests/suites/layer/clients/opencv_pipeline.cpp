// Common image operations on a UMat, each with a checksum of its result.
// Usage: opencv_pipeline [HOW_MANY [all-types]]
#include <cstdio>
#include <cstdlib>
#include <functional>
#include <opencv2/core/ocl.hpp>
#include <opencv2/imgproc.hpp>

static void process(int depth, int channels, int how_many) {
    cv::Mat photo(240, 320, CV_MAKETYPE(depth, 3));
    cv::RNG(1).fill(photo, cv::RNG::UNIFORM, 0, 256);
    cv::UMat colour, in, out;
    photo.copyTo(colour);
    const bool is_bytes = depth == CV_8U;
    const int conversion = channels == 1   ? cv::COLOR_BGR2GRAY
                           : channels == 3 ? cv::COLOR_BGR2RGB
                                           : cv::COLOR_BGR2RGBA;
    const std::pair<const char *, std::function<void()>> steps[] = {
        {"convert", [&] { cv::cvtColor(colour, in, conversion), in.copyTo(out); }},
        {"resize",
         [&] {
             cv::resize(in, out, {200, 150});
         }},
        {"threshold", [&] { cv::threshold(in, out, 128, 255, cv::THRESH_BINARY); }},
        {"gaussian",
         [&] {
             cv::GaussianBlur(in, out, {7, 7}, 1.5);
         }},
        {"sobel", [&] { cv::Sobel(in, out, is_bytes ? CV_16S : CV_32F, 1, 0); }},
        {"canny", [&] { is_bytes ? cv::Canny(in, out, 50, 150) : cv::flip(in, out, 1); }},
        {"erode", [&] { cv::erode(in, out, cv::Mat()); }},
        {"median", [&] { cv::medianBlur(in, out, 3); }},
        {"rotate",
         [&] {
             cv::warpAffine(in, out, cv::getRotationMatrix2D({160, 120}, 30, 1), in.size());
         }},
        {"equalize", [&] { in.type() == CV_8UC1 ? cv::equalizeHist(in, out) : cv::transpose(in, out); }},
        {"blend", [&] { cv::addWeighted(in, 0.3, in, 0.5, 10, out); }},
        {"pyramid", [&] { cv::pyrDown(in, out); }},
    };
    for (const auto &[name, step] : steps) {
        if (how_many-- == 0)
            break;
        out = cv::UMat();
        step();
        // OpenCV's Canny kernel has a race, so its result varies from run to run in the fourth digit.
        const int digits = std::string(name) == "canny" ? 1 : 15;
        printf("%s %.*g\n", name, digits, cv::norm(out.getMat(cv::ACCESS_READ), cv::NORM_L1));
    }
}

int main(int argc, char **argv) {
    if (!cv::ocl::useOpenCL()) {
        fputs("OpenCV found no device; on a CPU driver, set OPENCV_OPENCL_DEVICE=:CPU:\n", stderr);
        return 1;
    }
    for (const int depth : {CV_8U, CV_16U, CV_32F})
        for (const int channels : {1, 3, 4})
            if (argc > 2 || (depth == CV_8U && channels == 1))
                process(depth, channels, argc > 1 ? atoi(argv[1]) : 12);
}
