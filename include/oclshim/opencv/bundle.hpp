// Part of <oclshim/opencv.hpp>: Bundle.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OPENCV_BUNDLE_HPP
#define OCLSHIM_OPENCV_BUNDLE_HPP

#include "../ocl/bundle.hpp"
#include "program.hpp"

#include <memory>
#include <string>

namespace oclshim {
namespace opencv {

/// An `ocl::Bundle` whose programs are in OpenCV's current context, for OpenCV's `Kernel`.
class Bundle : public ocl::Bundle {
public:
    using ocl::Bundle::Bundle;

    /// As `ocl::Bundle::getProg`. A failure is also printed, as a failed build is.
    Program getProg(const cv::String &name, const cv::String &flags, cv::String &errmsg) const {
        const std::shared_ptr<detail::ContextPrograms> programs = detail::ContextPrograms::current();
        if (!programs)
            return Program(detail::noContext(&errmsg));
        ocl::detail::ProgramHandle program;
        std::string log;
        const oclshim_status status = request(programs->context.handle(), name, flags, program, log);
        if (status != OCLSHIM_OK)
            return Program(
                programs->reportFailure([&] { return std::string(name); }, flags, status, log, &errmsg));
        return Program(programs->shareBundled(ocl::Program(program.get()), errmsg));
    }
};

} // namespace opencv
} // namespace oclshim

#endif
