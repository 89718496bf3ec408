// Prints a result so that two runs can be compared.
#pragma once

#include <cstdio>
#include <opencv2/core.hpp>
#include <string_view>

// A result of zeroes and NaNs alone would be equal whatever the kernel did.
inline void print_result(const char *name, cv::InputArray result) {
    const cv::Mat pixels = result.getMat().clone(), values = pixels.reshape(1);
    CV_Assert(!pixels.empty() && cv::countNonZero((values > 0) | (values < 0)) > 0);
    const std::string_view bytes(pixels.ptr<char>(), pixels.total() * pixels.elemSize());
    printf("result %s: %d x %d, %zx\n", name, pixels.cols, pixels.rows, std::hash<std::string_view>()(bytes));
}
