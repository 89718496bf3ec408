// Part of <oclshim/ocl.hpp>: what its classes throw.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OCL_ERROR_HPP
#define OCLSHIM_OCL_ERROR_HPP

#include <oclshim.h>

#include <atomic>
#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

// Without exceptions, whatever would throw prints its message and aborts.
#if defined(__cpp_exceptions) || defined(__EXCEPTIONS) || defined(_CPPUNWIND)
#define OCLSHIM_HAS_EXCEPTIONS 1
#else
#define OCLSHIM_HAS_EXCEPTIONS 0
#endif

namespace oclshim {
namespace ocl {

/// The same type as `cv::String` in OpenCV 4.
typedef std::string String;

/// A base of all that these classes throw. The thrown object is also a `std::exception`, and in a
/// program that includes <oclshim/opencv.hpp> anywhere, a `cv::Exception`.
class StatusError {
public:
    /// The cause, as an OpenCL or oclshim status.
    oclshim_status status() const noexcept { return status_; }
    /// The cause in words.
    virtual const char *what() const noexcept = 0;

protected:
    explicit StatusError(oclshim_status cause) noexcept : status_(cause) {}
    StatusError(const StatusError &) = default;
    StatusError &operator=(const StatusError &) = default;
    virtual ~StatusError() = default;

private:
    oclshim_status status_;
};

/// The name of an OpenCL or oclshim status, such as "CL_INVALID_BINARY".
inline const char *getOpenCLErrorString(int errorCode) { return oclshim_status_name(errorCode); }

namespace detail {

// StatusError does not derive from std::exception: with cv::Exception beside it, that base would be
// ambiguous, and could not be caught.
template <class Base> class Thrown final : public Base, public StatusError {
public:
    Thrown(const Base &base, oclshim_status cause) : Base(base), StatusError(cause) {}
    const char *what() const noexcept override { return Base::what(); }
};

typedef void (*Thrower)(oclshim_status status, const String &message, const char *function);

// Chosen at run time, so that every definition is the same with and without OpenCV's headers.
inline std::atomic<Thrower> &opencvThrower() noexcept {
    static std::atomic<Thrower> thrower(nullptr);
    return thrower;
}

[[noreturn]] inline void raise(oclshim_status status, const String &message, const char *function) {
    if (const Thrower thrower = opencvThrower().load())
        thrower(status, message, function);
#if OCLSHIM_HAS_EXCEPTIONS
    throw Thrown<std::runtime_error>(std::runtime_error(function + (": " + message)), status);
#else
    std::fprintf(stderr, "oclshim: %s: %s\n", function, message.c_str());
    std::abort();
#endif
}

inline void check(oclshim_status status, const char *function) {
    if (status != OCLSHIM_OK)
        raise(status, oclshim_last_error(), function);
}

inline void require(bool condition, const char *otherwise, const char *function) {
    if (!condition)
        raise(OCLSHIM_ERROR_INVALID_ARGUMENT, otherwise, function);
}

} // namespace detail
} // namespace ocl
} // namespace oclshim

#endif
