// Part of <oclshim/opencv.hpp>: Context and OpenCLExecutionContext.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OPENCV_CONTEXT_HPP
#define OCLSHIM_OPENCV_CONTEXT_HPP

#include "program.hpp"

#include <memory>
#include <string>
#include <type_traits>

namespace oclshim {
namespace opencv {
namespace detail {

// Callers assign through the references that OpenCV gives, so ours must refer to the same object.
// The standard does not promise this cast, but the two types have one layout and no virtual member.
template <class Ours, class Theirs> Ours &viewAs(Theirs &theirs) {
    static_assert(sizeof(Ours) == sizeof(Theirs) && !std::is_polymorphic<Ours>::value, "it may add no state");
    return static_cast<Ours &>(theirs);
}

} // namespace detail

/// OpenCV's `Context`, which gets its programs from oclshim.
class Context : public cv::ocl::Context {
public:
    /// An empty object.
    Context() noexcept {}
    /// As `create(dtype)` leaves it.
    explicit Context(int dtype) : Theirs(dtype) {}
    /// OpenCV's context.
    Context(const cv::ocl::Context &c) : Theirs(c) {}

    /// As `Program::create`. Like OpenCV's, it builds in the calling thread's context.
    Program getProg(const ProgramSource &prog, const cv::String &buildopt, cv::String &errmsg) {
        if (getImpl())
            return Program(prog, buildopt, errmsg);
        detail::noContext(&errmsg);
        return Program();
    }
    /// Stops sharing a program, so that the next request loads it afresh. `prog` goes on working.
    void unloadProg(cv::ocl::Program &prog) {
        if (!getImpl())
            return;
        Theirs &current = Theirs::getDefault();
        for (Theirs *const owner : {static_cast<Theirs *>(this), &current}) {
            owner->unloadProg(prog);
            if (const std::shared_ptr<detail::ContextPrograms> programs = detail::ContextPrograms::of(*owner))
                programs->forget(programs->find(prog));
        }
    }

    // The rest call OpenCV's, and return this type.

#if OCLSHIM_OPENCV_HAS_EXECUTION_CONTEXT
    // These releases ignore the argument, and OpenCV 5 has none.
    static Context &getDefault(bool = true) { return detail::viewAs<Context>(Theirs::getDefault()); }
    static Context fromHandle(void *context) { return Theirs::fromHandle(context); }
    static Context fromDevice(const cv::ocl::Device &device) { return Theirs::fromDevice(device); }
    static Context create(const std::string &configuration) { return Theirs::create(configuration); }
#else
    static Context &getDefault(bool initialize = true) {
        return detail::viewAs<Context>(Theirs::getDefault(initialize));
    }
#endif
    bool create() { return Theirs::create(); }
    bool create(int dtype) { return Theirs::create(dtype); }

private:
    typedef cv::ocl::Context Theirs;
};

/// The same object as this type, for a function that returns a reference to OpenCV's:
/// `Context &context = asContext(cv::ogl::ocl::initializeContextFromGL());`
inline Context &asContext(cv::ocl::Context &context) { return detail::viewAs<Context>(context); }

#if OCLSHIM_OPENCV_HAS_EXECUTION_CONTEXT
/// OpenCV's `OpenCLExecutionContext`. Its members call OpenCV's, and return the types of this namespace.
class OpenCLExecutionContext : public cv::ocl::OpenCLExecutionContext {
public:
    OpenCLExecutionContext() = default;
    OpenCLExecutionContext(const cv::ocl::OpenCLExecutionContext &other) : Theirs(other) {}

    Context &getContext() const { return detail::viewAs<Context>(Theirs::getContext()); }

    static OpenCLExecutionContext &getCurrent() {
        return detail::viewAs<OpenCLExecutionContext>(Theirs::getCurrent());
    }
    static OpenCLExecutionContext &getCurrentRef() {
        return detail::viewAs<OpenCLExecutionContext>(Theirs::getCurrentRef());
    }

    OpenCLExecutionContext cloneWithNewQueue() const { return Theirs::cloneWithNewQueue(); }
    OpenCLExecutionContext cloneWithNewQueue(const cv::ocl::Queue &q) const {
        return Theirs::cloneWithNewQueue(q);
    }

    static OpenCLExecutionContext create(const std::string &platformName, void *platformID, void *context,
                                         void *deviceID) {
        return Theirs::create(platformName, platformID, context, deviceID);
    }
    static OpenCLExecutionContext create(const cv::ocl::Context &context, const cv::ocl::Device &device,
                                         const cv::ocl::Queue &queue) {
        return Theirs::create(context, device, queue);
    }
    static OpenCLExecutionContext create(const cv::ocl::Context &context, const cv::ocl::Device &device) {
        return Theirs::create(context, device);
    }

private:
    typedef cv::ocl::OpenCLExecutionContext Theirs;
};
#endif

} // namespace opencv
} // namespace oclshim

#endif
