// Part of <oclshim/ocl.hpp>: whether to use OpenCL, and which context.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OCL_RUNTIME_HPP
#define OCLSHIM_OCL_RUNTIME_HPP

#include "context.hpp"
#include "platform.hpp"

namespace oclshim {
namespace ocl {
namespace detail {

inline bool &threadWantsOpenCL() noexcept {
    static thread_local bool wants = true;
    return wants;
}

} // namespace detail

/// Whether the default device is available, and this thread has not called `setUseOpenCL(false)`.
inline bool useOpenCL() { return detail::threadWantsOpenCL() && Device::getDefault().available(); }
/// Turns `useOpenCL` on or off for this thread. As in OpenCV, programs can be built either way.
inline void setUseOpenCL(bool flag) { detail::threadWantsOpenCL() = flag; }

/// False, as in OpenCV built without SVM.
inline bool haveSVM() { return false; }
/// False, as in OpenCV built without clBLAS.
inline bool haveAmdBlas() { return false; }
/// False, as in OpenCV built without clFFT.
inline bool haveAmdFft() { return false; }

/// Makes a `cl_context` the default of the process. Your references stay yours. Throws unless the
/// `cl_platform_id` has that name, and the context has that `cl_device_id`.
inline void attachContext(const String &platformName, void *platformID, void *context, void *deviceID) {
    const char *const function = "attachContext";
    _cl_platform_id *platform = static_cast<_cl_platform_id *>(platformID);
    detail::require(PlatformInfo(&platform).name() == platformName, "the platform has another name",
                    function);
    const Context attached = Context::fromHandle(context);
    bool hasDevice = false;
    for (size_t index = 0; index < attached.ndevices(); index++)
        hasDevice = hasDevice || attached.device(index).ptr() == deviceID;
    detail::require(hasDevice, "the device is not one of the context's", function);
    detail::check(oclshim_context_set_default(attached.handle()), function);
}

} // namespace ocl
} // namespace oclshim

#endif
