// Part of <oclshim/ocl.hpp>: beside OpenCV, throw cv::Exception.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OCL_OPENCV_EXCEPTION_HPP
#define OCLSHIM_OCL_OPENCV_EXCEPTION_HPP

#include "error.hpp"

#include <opencv2/core.hpp>

#if OCLSHIM_HAS_EXCEPTIONS

namespace oclshim {
namespace ocl {
namespace detail {

// Each translation unit has one of these. The first installs the function that throws cv::Exception,
// and removes it again before its code can be unloaded.
class OpenCVExceptions {
public:
    OpenCVExceptions() noexcept {
        Thrower none = nullptr;
        installed_ = opencvThrower().compare_exchange_strong(none, thrower);
    }
    OpenCVExceptions(const OpenCVExceptions &) = delete;
    OpenCVExceptions &operator=(const OpenCVExceptions &) = delete;
    ~OpenCVExceptions() {
        if (installed_)
            opencvThrower().store(nullptr);
    }

private:
    static void thrower(oclshim_status status, const String &message, const char *function) {
        const cv::Error::Code code = status < 0 ? cv::Error::OpenCLApiCallError : cv::Error::StsAssert;
        throw Thrown<cv::Exception>(cv::Exception(code, message, function, "oclshim", 0), status);
    }

    bool installed_;
};

static const OpenCVExceptions opencvExceptions;

} // namespace detail
} // namespace ocl
} // namespace oclshim

#endif

#endif
