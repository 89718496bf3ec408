// Part of <oclshim/ocl.hpp>: Platform and PlatformInfo.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OCL_PLATFORM_HPP
#define OCLSHIM_OCL_PLATFORM_HPP

#include "device.hpp"

#include <vector>

namespace oclshim {
namespace ocl {

/// Whether there is an OpenCL loader and a platform. If not, `oclshim_last_error` says what to install.
inline bool haveOpenCL() { return oclshim_check_opencl() == OCLSHIM_OK; }

/// The identity of an OpenCL platform. `PlatformInfo` describes one.
class Platform {
public:
    /// Opaque.
    struct Impl;

    /// An empty object.
    Platform() noexcept {}
    /// The platform of a C handle.
    explicit Platform(oclshim_platform platform) : handle_(platform, "Platform") {}
    /// The loader's first platform, which need not be the default context's; empty if there is none.
    static Platform &getDefault() {
        struct First {
            First() {
                std::vector<oclshim_platform> all;
                detail::fetch(all, oclshim_platform_list);
                if (!all.empty())
                    platform = Platform(all[0]);
            }
            Platform platform;
        };
        return detail::neverDestroyed<First>().platform;
    }

    /// Whether it stands for no platform.
    bool empty() const { return handle_.empty(); }
    /// Its `cl_platform_id`, or null.
    void *ptr() const { return detail::native(handle_, oclshim_platform_native); }
    /// Null if it is empty, and equal for equal platforms.
    Impl *getImpl() const { return static_cast<Impl *>(ptr()); }
    /// Its C handle, or none.
    oclshim_platform handle() const noexcept { return handle_.get(); }

private:
    detail::PlatformHandle handle_;
};

/// A platform's names and devices.
class PlatformInfo {
public:
    /// Opaque.
    struct Impl;

    /// An empty object.
    PlatformInfo() noexcept {}
    /// `id` points to a `cl_platform_id`. Throws if the loader does not list that platform.
    explicit PlatformInfo(void *id) {
        detail::require(id != nullptr, "the pointer to the cl_platform_id is null", "PlatformInfo");
        detail::check(oclshim_platform_adopt(*static_cast<_cl_platform_id **>(id), handle_.out()),
                      "PlatformInfo");
    }
    /// The platform of a C handle.
    explicit PlatformInfo(oclshim_platform platform) : handle_(platform, "PlatformInfo") {}

    /// Whether it stands for no platform.
    bool empty() const { return handle_.empty(); }
    /// Its C handle, or none.
    oclshim_platform handle() const noexcept { return handle_.get(); }

    /// Its name; "" if it is empty.
    String name() const { return detail::textOrEmpty(oclshim_platform_name, handle()); }
    /// Its vendor; "" if it is empty.
    String vendor() const { return detail::textOrEmpty(oclshim_platform_vendor, handle()); }
    /// Its version, such as "OpenCL 3.0 CUDA"; "" if it is empty.
    String version() const { return detail::textOrEmpty(oclshim_platform_version, handle()); }
    /// The 3 of "OpenCL 3.0". Throws if it is empty.
    int versionMajor() const { return numbers("PlatformInfo::versionMajor").first; }
    /// The 0 of "OpenCL 3.0". Throws if it is empty.
    int versionMinor() const { return numbers("PlatformInfo::versionMinor").second; }

    /// The number of its devices.
    int deviceNumber() const { return static_cast<int>(devices().size()); }
    /// Sets `device` to the one with index `d`. Throws if there is none.
    void getDevice(Device &device, int d) const {
        const std::vector<oclshim_device> all = devices();
        const size_t index = static_cast<size_t>(d);
        detail::require(index < all.size(), "the platform has no device with this index",
                        "PlatformInfo::getDevice");
        device = Device(all[index]);
    }

private:
    std::pair<int, int> numbers(const char *function) const {
        detail::require(!empty(), "the PlatformInfo is empty", function);
        return detail::version(handle(), oclshim_platform_version_numbers);
    }

    std::vector<oclshim_device> devices() const {
        std::vector<oclshim_device> all;
        detail::fetch(all, oclshim_platform_devices, handle(), uint64_t(OCLSHIM_DEVICE_TYPE_ALL));
        return all;
    }

    detail::PlatformHandle handle_;
};

/// Appends every platform; none if there is no loader or no driver.
inline void getPlatformsInfo(std::vector<PlatformInfo> &platform_info) {
    std::vector<oclshim_platform> all;
    detail::check(detail::fetch(all, oclshim_platform_list), "getPlatformsInfo");
    for (const oclshim_platform platform : all)
        platform_info.emplace_back(platform);
}

/// `getPlatformsInfo`, as OpenCV spells it.
inline void getPlatfomsInfo(std::vector<PlatformInfo> &platform_info) { getPlatformsInfo(platform_info); }

} // namespace ocl
} // namespace oclshim

#endif
