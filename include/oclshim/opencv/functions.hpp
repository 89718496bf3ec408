// Part of <oclshim/opencv.hpp>: passing between OpenCV's classes and those of <oclshim/ocl.hpp>.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OPENCV_FUNCTIONS_HPP
#define OCLSHIM_OPENCV_FUNCTIONS_HPP

#include "context_programs.hpp"
#include "source.hpp"

#include <memory>

namespace oclshim {
namespace opencv {
namespace detail {

inline cv::ocl::Program theirsOf(const SharedProgram &pair) {
    return pair ? pair->theirs : cv::ocl::Program();
}

} // namespace detail

/// OpenCV's current context; empty if it has none.
inline ocl::Context currentContext() {
    const std::shared_ptr<detail::ContextPrograms> programs = detail::ContextPrograms::current();
    return programs ? programs->context : ocl::Context();
}

/// A copy of OpenCV's source. OpenCV throws unless that was made from a string, or by our `ProgramSource`.
inline ocl::ProgramSource fromOpenCV(const cv::ocl::ProgramSource &source) {
    const detail::SharedSource pair = detail::SourcePairs::all().of(source);
    return pair && !pair->ours.empty() ? pair->ours : ocl::ProgramSource(source.source());
}

/// A copy of a source that OpenCV's build generated.
inline ocl::ProgramSource fromOpenCV(const cv::ocl::internal::ProgramEntry &entry) {
    return detail::SourcePairs::all().of(entry)->ours;
}

/// Loads the binary of `program` into OpenCV's current context, for `cv::ocl::Kernel`. On failure,
/// as when it was not built for that context's devices, the result is empty and `errmsg` has the
/// cause. Throws if `program` is empty.
inline cv::ocl::Program toOpenCV(const ocl::Program &program, cv::String &errmsg) {
    ocl::detail::require(!program.empty(), "the Program is empty", "opencv::toOpenCV");
    const std::shared_ptr<detail::ContextPrograms> programs = detail::ContextPrograms::current();
    return detail::theirsOf(programs ? programs->load(program, errmsg) : detail::noContext(&errmsg));
}

/// `Context::getDefault().getProg`, for a source of <oclshim/ocl.hpp>.
inline cv::ocl::Program getProg(const ocl::ProgramSource &source, const cv::String &flags,
                                cv::String &errmsg) {
    return detail::theirsOf(detail::ContextPrograms::get(source, flags, &errmsg));
}

/// The same, for OpenCV's source.
inline cv::ocl::Program getProg(const cv::ocl::ProgramSource &source, const cv::String &flags,
                                cv::String &errmsg) {
    return detail::theirsOf(detail::ContextPrograms::get(ProgramSource(source), flags, &errmsg));
}

/// The same, for a source that OpenCV's build generated.
inline cv::ocl::Program getProg(const cv::ocl::internal::ProgramEntry &entry, const cv::String &flags,
                                cv::String &errmsg) {
    return getProg(fromOpenCV(entry), flags, errmsg);
}

} // namespace opencv
} // namespace oclshim

#endif
