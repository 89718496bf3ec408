// Part of <oclshim/opencv.hpp>: Program.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OPENCV_PROGRAM_HPP
#define OCLSHIM_OPENCV_PROGRAM_HPP

#include "source.hpp"
#include "twins.hpp"

#include <memory>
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
        : Program(detail::Twins::get(src, buildflags, &errmsg)) {}
    /// OpenCV's program.
    Program(const cv::ocl::Program &prog) : Theirs(prog) {}

    /// Becomes the built program: from memory, from the disk cache, or by building it. On failure it
    /// is empty, and `errmsg` has the log or the cause; otherwise `errmsg` is untouched.
    bool create(const ProgramSource &src, const cv::String &buildflags, cv::String &errmsg) {
        *this = Program(src, buildflags, errmsg);
        return !empty();
    }

    /// As `ocl::Program::write`.
    bool write(cv::String &buf) const { return ours().write(buf); }
    /// As `ocl::Program::read`, in OpenCV's current context.
    bool read(const cv::String &buf, const cv::String &buildflags) {
        const std::shared_ptr<detail::Twins> twins = detail::Twins::current();
        *this = Program(twins ? twins->read(buf, buildflags) : nullptr);
        return !empty();
    }

    /// As `ocl::Program::source`.
    const ProgramSource &source() const {
        const Described &described =
            source_.get([this] { return Described(*this, ProgramSource(ours().source())); });
        return described.first.getImpl() == getImpl() ? described.second
                                                      : ocl::detail::immortal<ProgramSource>();
    }

    /// As `ocl::Program::getPrefix`.
    cv::String getPrefix() const { return ours().getPrefix(); }
    /// That text for OpenCV's current context and just these flags. Throws if there is no context,
    /// or the flags are malformed.
    static cv::String getPrefix(const cv::String &buildflags) {
        const char *const function = "Program::getPrefix";
        const std::shared_ptr<detail::Twins> twins = detail::Twins::current();
        ocl::detail::require(twins != nullptr, "OpenCV has no OpenCL context", function);
        return ocl::detail::textOrThrow(function, oclshim_context_opencv_prefix, twins->context.handle(),
                                        buildflags.c_str());
    }

private:
    typedef cv::ocl::Program Theirs;
    // Like `twin_`, it names its program, since another can be assigned through a reference to the base.
    typedef std::pair<Theirs, ProgramSource> Described;

    explicit Program(detail::SharedTwin twin)
        : Theirs(twin ? twin->theirs : Theirs()), twin_(std::move(twin)) {}

    ocl::Program ours() const {
        if (empty())
            return ocl::Program();
        if (twin_ && twin_->theirs.getImpl() == getImpl() && !twin_->ours.empty())
            return twin_->ours;
        const std::shared_ptr<detail::Twins> twins = detail::Twins::current();
        const ocl::Program known = twins ? twins->find(*this) : ocl::Program();
        if (!known.empty())
            return known;
        ocl::detail::ProgramHandle adopted;
        ocl::detail::check(
            oclshim_program_adopt(static_cast<_cl_program *>(ptr()), OCLSHIM_ADOPT_RETAIN, adopted.out()),
            "Program");
        return ocl::Program(adopted.get());
    }

    detail::SharedTwin twin_;
    ocl::detail::Lazy<Described> source_;
};

} // namespace opencv
} // namespace oclshim

#endif
