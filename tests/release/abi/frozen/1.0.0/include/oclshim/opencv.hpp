// oclshim's programs, for the real OpenCV's kernels.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
//     cv::ocl::Kernel kernel("blur", oclshim::opencv::getProg(source, "-D RADIUS=3", errmsg));
//     kernel.args(cv::ocl::KernelArg::ReadWrite(image)).run(2, size, nullptr, true);
//
// It needs C++11, -loclshim and -lopencv_core. Every function is thread-safe, and works in the
// context that OpenCV has for the calling thread.

#ifndef OCLSHIM_OPENCV_HPP
#define OCLSHIM_OPENCV_HPP

#include "ocl.hpp"
#include "ocl/opencv_exception.hpp"

#include <opencv2/core/ocl.hpp>

#include <map>
#include <memory>
#include <mutex>
#include <vector>

namespace oclshim {
namespace opencv {
namespace detail {

// Attached to a context of OpenCV's, so that what is shared in it lasts exactly as long.
class Companion : public cv::ocl::Context::UserContext {
public:
    explicit Companion(void *native) : context(ocl::Context::fromHandle(native)) {}

    // Null if OpenCV has no context.
    static std::shared_ptr<Companion> current() {
        cv::ocl::Context &theirs = cv::ocl::Context::getDefault();
        if (!theirs.ptr())
            return nullptr;
        std::shared_ptr<Companion> companion = theirs.getUserContext<Companion>();
        if (!companion) {
            companion = std::make_shared<Companion>(theirs.ptr());
            theirs.setUserContext(companion);
        }
        return companion;
    }

    cv::ocl::Program find(const ocl::Program &ours) {
        const std::lock_guard<std::mutex> lock(mutex_);
        const Twins::const_iterator found = twins_.find(ours.handle().id);
        return found == twins_.end() ? cv::ocl::Program() : found->second.second;
    }

    // Gives the program that is now the twin of `ours`: an earlier one wins.
    cv::ocl::Program keep(const ocl::Program &ours, const cv::ocl::Program &theirs) {
        Twins dropped;
        const std::lock_guard<std::mutex> lock(mutex_);
        if (twins_.size() >= MAX_TWINS)
            twins_.swap(dropped);
        return twins_.emplace(ours.handle().id, std::make_pair(ours, theirs)).first->second.second;
    }

    ocl::Context context;

private:
    // By the id of our handle, which stays the same while our program is held.
    typedef std::map<uint64_t, std::pair<ocl::Program, cv::ocl::Program>> Twins;
    enum { MAX_TWINS = 1024 };

    std::mutex mutex_;
    Twins twins_;
};

inline cv::ocl::Program failure(cv::String &errmsg, const cv::String &cause) {
    errmsg = cause;
    return cv::ocl::Program();
}

inline cv::ocl::Program noContext(cv::String &errmsg) {
    return failure(errmsg, "OpenCV has no OpenCL context; it uses a CPU only if OPENCV_OPENCL_DEVICE selects "
                           "one, as \":CPU:\" does");
}

} // namespace detail

/// OpenCV's current context; empty if it has none.
inline ocl::Context currentContext() {
    const std::shared_ptr<detail::Companion> companion = detail::Companion::current();
    return companion ? companion->context : ocl::Context();
}

/// A copy of OpenCV's source. OpenCV throws unless that was made from a string.
inline ocl::ProgramSource fromOpenCV(const cv::ocl::ProgramSource &source) {
    return ocl::ProgramSource(source.source());
}

/// Loads the binary of `program` into OpenCV's current context, for `cv::ocl::Kernel`. On failure,
/// as when it was not built for that context's devices, the result is empty and `errmsg` has the
/// cause. Throws if `program` is empty.
inline cv::ocl::Program toOpenCV(const ocl::Program &program, cv::String &errmsg) {
    const char *const function = "opencv::toOpenCV";
    ocl::detail::require(!program.empty(), "the Program is empty", function);
    const ocl::Context context = currentContext();
    if (context.empty())
        return detail::noContext(errmsg);
    // OpenCV gives one binary to all the devices of its context.
    std::vector<unsigned char> binary;
    for (size_t index = context.ndevices(); index-- > 0;) {
        if (ocl::detail::fetch(binary, oclshim_program_binary, program.handle(),
                               context.device(index).handle()) != OCLSHIM_OK)
            return detail::failure(errmsg, "the program has no binary for OpenCV's device: " +
                                               cv::String(oclshim_last_error()));
        if (binary.empty())
            return detail::failure(errmsg, "the program was not built for " + context.device(index).name());
    }
    const cv::String flags =
        ocl::detail::textOrThrow(function, oclshim_program_binary_flags, program.handle());
    // With no module and no name, OpenCV's own disk cache stays out of it.
    cv::String log;
    const cv::ocl::Program loaded(cv::ocl::ProgramSource::fromBinary("", "", binary.data(), binary.size()),
                                  flags, log);
    return loaded.ptr() ? loaded
                        : detail::failure(errmsg, "OpenCV could not load the program's binary. " + log);
}

/// Stands in for `cv::ocl::Context::getDefault().getProg`: oclshim builds and caches the program,
/// and the same request gives the same result. On failure that is empty, and `errmsg` has the log
/// or the cause; otherwise `errmsg` is untouched.
inline cv::ocl::Program getProg(const ocl::ProgramSource &source, const cv::String &flags,
                                cv::String &errmsg) {
    const std::shared_ptr<detail::Companion> companion = detail::Companion::current();
    if (!companion)
        return detail::noContext(errmsg);
    const ocl::Program ours = companion->context.getProg(source, flags, errmsg);
    if (ours.empty())
        return cv::ocl::Program();
    const cv::ocl::Program known = companion->find(ours);
    if (!known.empty())
        return known;
    const cv::ocl::Program loaded = toOpenCV(ours, errmsg);
    return loaded.empty() ? loaded : companion->keep(ours, loaded);
}

/// The same, for OpenCV's source, whose text is copied and hashed on each call.
inline cv::ocl::Program getProg(const cv::ocl::ProgramSource &source, const cv::String &flags,
                                cv::String &errmsg) {
    return getProg(fromOpenCV(source), flags, errmsg);
}

} // namespace opencv
} // namespace oclshim

#endif
