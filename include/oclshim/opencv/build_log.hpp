// Part of <oclshim/opencv.hpp>: printing the log of a failed build, as OpenCV does.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OPENCV_BUILD_LOG_HPP
#define OCLSHIM_OPENCV_BUILD_LOG_HPP

#include "../ocl/error.hpp"

#include <cstdio>
#include <functional>
#include <mutex>
#include <string>
#include <unordered_set>

namespace oclshim {
namespace opencv {
namespace detail {

// Code that passes no `errmsg` relies on this output. It may ask on every frame, so each failure is
// printed only once.
class BuildLogPrinter {
public:
    void print(const std::string &name, const std::string &flags, oclshim_status status,
               const std::string &log) {
        const std::string text = "OpenCL program build log: " + name + "\nStatus " + std::to_string(status) +
                                 ": " + oclshim_status_name(status) + "\n" + flags + "\n" + log + "\n";
        const std::lock_guard<std::mutex> lock(mutex_);
        if (printed_.size() > MAX_REMEMBERED)
            printed_.clear();
        if (printed_.insert(std::hash<std::string>()(text)).second) {
            std::fputs(text.c_str(), stdout);
            std::fflush(stdout);
        }
    }

private:
    enum { MAX_REMEMBERED = 1024 };

    std::mutex mutex_;
    std::unordered_set<size_t> printed_;
};

} // namespace detail
} // namespace opencv
} // namespace oclshim

#endif
