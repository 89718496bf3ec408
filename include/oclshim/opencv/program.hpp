// Part of <oclshim/opencv.hpp>: Program.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OPENCV_PROGRAM_HPP
#define OCLSHIM_OPENCV_PROGRAM_HPP

#include "context_programs.hpp"
#include "source.hpp"

#include <memory>
#include <string>
#include <utility>

namespace oclshim {
namespace opencv {

/// OpenCV's `Program`, built by oclshim. Other callers may have the same one, so do not build it
/// again through `ptr`.
class Program : public cv::ocl::Program {
public:
    /// An empty object.
    Program() noexcept {}
    /// As `create` leaves it.
    Program(const ProgramSource &src, const cv::String &buildflags, cv::String &errmsg)
        : Program(detail::ContextPrograms::get(src, buildflags, &errmsg)) {}
    /// OpenCV's program.
    Program(const cv::ocl::Program &prog) : Theirs(prog) {}

    /// Becomes the built program: from memory, from the disk cache, or by building it. On failure it
    /// is empty, and `errmsg` has the log or the cause; otherwise `errmsg` is untouched.
    bool create(const ProgramSource &src, const cv::String &buildflags, cv::String &errmsg) {
        *this = Program(src, buildflags, errmsg);
        return getImpl() != nullptr;
    }

    /// As `ocl::Program::write`.
    bool write(cv::String &buf) const {
        std::string blob;
        if (!ours().write(blob))
            return false;
        buf = std::move(blob);
        return true;
    }
    /// As `ocl::Program::read`, in OpenCV's current context.
    bool read(const cv::String &buf, const cv::String &buildflags) {
        const std::shared_ptr<detail::ContextPrograms> programs = detail::ContextPrograms::current();
        *this = Program(programs ? programs->read(buf, buildflags) : nullptr);
        return getImpl() != nullptr;
    }

    /// As `ocl::Program::source`.
    const ProgramSource &source() const {
        const ProgramAndSource &known =
            source_.get([this] { return ProgramAndSource(*this, ProgramSource(ours().source())); });
        return known.first.getImpl() == getImpl() ? known.second
                                                  : ocl::detail::neverDestroyed<ProgramSource>();
    }

    /// As `ocl::Program::getPrefix`.
    cv::String getPrefix() const { return ours().getPrefix(); }
    /// That text for OpenCV's current context and just these flags. Throws if there is no context,
    /// or the flags are malformed.
    static cv::String getPrefix(const cv::String &buildflags) {
        const char *const function = "Program::getPrefix";
        const std::shared_ptr<detail::ContextPrograms> programs = detail::ContextPrograms::current();
        ocl::detail::require(programs != nullptr, "OpenCV has no OpenCL context", function);
        return ocl::detail::textOrThrow(function, oclshim_context_opencv_prefix, programs->context.handle(),
                                        buildflags.c_str());
    }

private:
    friend class Bundle;
    typedef cv::ocl::Program Theirs;
    // The source is kept with its program, since another can be assigned through a reference to the base
    // class.
    typedef std::pair<Theirs, ProgramSource> ProgramAndSource;

    explicit Program(detail::SharedProgram pair)
        : Theirs(pair ? pair->theirs : Theirs()), pair_(std::move(pair)) {}

    ocl::Program ours() const {
        if (!getImpl())
            return ocl::Program();
        if (pair_ && pair_->theirs.getImpl() == getImpl() && !pair_->ours.empty())
            return pair_->ours;
        const std::shared_ptr<detail::ContextPrograms> programs = detail::ContextPrograms::current();
        const ocl::Program known = programs ? programs->find(*this) : ocl::Program();
        if (!known.empty())
            return known;
        ocl::detail::ProgramHandle adopted;
        ocl::detail::check(
            oclshim_program_adopt(static_cast<_cl_program *>(ptr()), OCLSHIM_ADOPT_RETAIN, adopted.out()),
            "Program");
        return ocl::Program(adopted.get());
    }

    detail::SharedProgram pair_;
    ocl::detail::Lazy<ProgramAndSource> source_;
};

} // namespace opencv
} // namespace oclshim

#endif
