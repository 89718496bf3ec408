// Stands in for OpenCV's windows and image files, so that the sample runs with no screen.
#include "result.hpp"

#include <opencv2/highgui.hpp>
#include <opencv2/imgcodecs.hpp>

void cv::imshow(const String &title, InputArray image) { print_result(title.c_str(), image); }

int cv::waitKey(int) { return 'q'; }

cv::Mat cv::imread(const String &, int) {
    CV_Error(Error::StsNotImplemented, "the sample draws its own image");
}
