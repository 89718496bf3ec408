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
    // `name` gives the program's name. It is not called for a failure that has been printed.
    template <class Name>
    void print(Name name, const std::string &flags, oclshim_status status, const std::string &log) {
        const std::hash<std::string> hash;
        const size_t id = hash(log) * 31 + hash(flags);
        const std::lock_guard<std::mutex> lock(mutex_);
        if (printed_.size() > MAX_REMEMBERED)
            printed_.clear();
        if (printed_.insert(id).second) {
            std::printf("OpenCL program build log: %s\nStatus %d: %s\n%s\n%s\n", name().c_str(), int(status),
                        oclshim_status_name(status), flags.c_str(), log.c_str());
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
