// Part of <oclshim/opencv.hpp>: Kernel.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OPENCV_KERNEL_HPP
#define OCLSHIM_OPENCV_KERNEL_HPP

#include "context_programs.hpp"
#include "source.hpp"

namespace oclshim {
namespace opencv {

/// OpenCV's `Kernel`, which gets its program from oclshim.
class Kernel : public cv::ocl::Kernel {
public:
    /// An empty object.
    Kernel() noexcept {}
    /// As `create` leaves it.
    Kernel(const char *kname, const cv::ocl::Program &prog) : Theirs(kname, prog) {}
    /// As `create` leaves it.
    Kernel(const char *kname, const ProgramSource &prog, const cv::String &buildopts = cv::String(),
           cv::String *errmsg = nullptr) {
        create(kname, prog, buildopts, errmsg);
    }
    /// OpenCV's kernel.
    Kernel(const cv::ocl::Kernel &k) : Theirs(k) {}

    /// Becomes a kernel of a built program; empty if that has none of this name.
    bool create(const char *kname, const cv::ocl::Program &prog) { return Theirs::create(kname, prog); }
    /// The same, of the program that `Program::create` gives. It is cheap enough for every frame.
    bool create(const char *kname, const ProgramSource &prog, const cv::String &buildopts,
                cv::String *errmsg = nullptr) {
        if (const detail::SharedProgram pair = detail::ContextPrograms::get(prog, buildopts, errmsg))
            return create(kname, pair->theirs);
        if (p)
            *this = Kernel();
        return false;
    }

    /// OpenCV's `args`, returning this type.
    template <typename... Arguments> Kernel &args(const Arguments &...arguments) {
        Theirs::args(arguments...);
        return *this;
    }

private:
    typedef cv::ocl::Kernel Theirs;
};

} // namespace opencv
} // namespace oclshim

#endif
