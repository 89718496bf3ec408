// oclshim: what its program.hpp and platform.hpp for Boost.Compute share.
// SPDX-License-Identifier: MIT OR Apache-2.0
#ifndef OCLSHIM_BOOST_OVERLAY
// Defined when the overlay, and not Boost's own header, was found.
#define OCLSHIM_BOOST_OVERLAY 1

// Relative, so that the overlay needs only one -I.
#include "../../../../../oclshim.h"

#include <boost/compute/cl.hpp>
#include <boost/compute/detail/get_object_info.hpp>
#include <boost/compute/device.hpp>
#include <boost/compute/exception/opencl_error.hpp>
#include <boost/throw_exception.hpp>

#include <cstddef>
#include <string>
#include <vector>

namespace boost {
namespace compute {
namespace detail {
namespace shim {

// The OpenCL code nearest to a status. `bad_flags` differs between building, compiling and linking.
inline cl_int code_of(oclshim_status status, cl_int bad_flags = CL_INVALID_BUILD_OPTIONS) {
    switch (status) {
    case OCLSHIM_ERROR_INVALID_FLAGS:
        return bad_flags;
    case OCLSHIM_ERROR_INVALID_ARGUMENT:
    case OCLSHIM_ERROR_BUFFER_TOO_SMALL:
    case OCLSHIM_ERROR_LIMIT_EXCEEDED:
    case OCLSHIM_ERROR_INVALID_SOURCE:
    case OCLSHIM_ERROR_IO:
        return CL_INVALID_VALUE;
    default:
        return status > 0 ? CL_INVALID_OPERATION : status;
    }
}

inline void check(oclshim_status status, cl_int bad_flags = CL_INVALID_BUILD_OPTIONS) {
    if (status != OCLSHIM_OK)
        BOOST_THROW_EXCEPTION(opencl_error(code_of(status, bad_flags)));
}

// One reference to a handle.
template <class Handle, oclshim_status (*Release)(Handle)> struct owned {
    owned() : handle() {}
    owned(owned &&other) noexcept : handle(other.handle) { other.handle = Handle(); }
    ~owned() { Release(handle); }

    Handle handle;
};

// Calls a (buffer, capacity, needed) function. A value can grow between two calls.
template <class Item, class Function, class... Args>
std::vector<Item> items(Function function, Args... args) {
    std::size_t needed = 0;
    check(function(args..., nullptr, 0, &needed));
    std::vector<Item> result;
    oclshim_status status;
    do {
        result.resize(needed);
        status = function(args..., result.data(), result.size(), &needed);
    } while (status == OCLSHIM_ERROR_BUFFER_TOO_SMALL);
    check(status);
    result.resize(needed);
    return result;
}

template <class Function, class... Args> std::string text(Function function, Args... args) {
    return items<char>(function, args...).data();
}

inline oclshim_device adopt(cl_device_id native) {
    if (!native)
        check(CL_INVALID_DEVICE);
    oclshim_device handle;
    check(oclshim_device_adopt(native, &handle));
    return handle;
}

inline std::vector<device> devices_of(const std::vector<oclshim_device> &handles) {
    std::vector<device> devices;
    for (oclshim_device handle : handles) {
        cl_device_id native;
        check(oclshim_device_native(handle, &native));
        devices.push_back(device(native));
    }
    return devices;
}

} // namespace shim
} // namespace detail
} // namespace compute
} // namespace boost

#endif
