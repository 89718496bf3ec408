// oclshim: boost::compute::platform, answered by the oclshim library.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_BOOST_PLATFORM_HPP
#define OCLSHIM_BOOST_PLATFORM_HPP

// Defining Boost's include guard keeps Boost's header out. oclshim's compiler flags define it too, so
// that a build which finds Boost's header first fails, and does not silently go without the cache.
#ifndef BOOST_COMPUTE_PLATFORM_HPP
#define BOOST_COMPUTE_PLATFORM_HPP
#endif

#include "detail/oclshim.hpp"

// Other code relies on this header for all of these.
#include <algorithm>
#include <boost/algorithm/string/classification.hpp>
#include <boost/algorithm/string/split.hpp>
#include <iterator>
#include <sstream>
#include <utility>

namespace boost {
namespace compute {

class platform {
public:
    explicit platform(cl_platform_id id) : id_(id) {}
    // Not trivial, so that it is passed between functions as Boost's is.
    platform(const platform &other) : id_(other.id_) {}
    platform &operator=(const platform &other) = default;
    ~platform() {}

    cl_platform_id id() const { return id_; }
    bool operator==(const platform &other) const { return id_ == other.id_; }
    bool operator!=(const platform &other) const { return id_ != other.id_; }

    std::string name() const { return detail::shim::text(oclshim_platform_name, handle()); }
    std::string vendor() const { return detail::shim::text(oclshim_platform_vendor, handle()); }
    std::string profile() const { return detail::shim::text(oclshim_platform_profile, handle()); }
    std::string version() const { return detail::shim::text(oclshim_platform_version, handle()); }

    // Whether it has at least this version of OpenCL.
    bool check_version(int major, int minor) const {
        uint32_t own_major, own_minor;
        detail::shim::check(oclshim_platform_version_numbers(handle(), &own_major, &own_minor));
        return std::pair<int, int>(own_major, own_minor) >= std::make_pair(major, minor);
    }

    std::vector<std::string> extensions() const {
        std::istringstream names(detail::shim::text(oclshim_platform_extensions, handle()));
        return {std::istream_iterator<std::string>(names), std::istream_iterator<std::string>()};
    }

    bool supports_extension(const std::string &name) const {
        int32_t supported;
        detail::shim::check(oclshim_platform_supports_extension(handle(), name.c_str(), &supported));
        return supported != 0;
    }

    // Null if it has no such function.
    void *get_extension_function_address(const char *function_name) const {
        void *address = nullptr;
        oclshim_platform_extension_function(handle_or_none(), function_name, &address);
        return address;
    }

    std::vector<device> devices(cl_device_type type = CL_DEVICE_TYPE_ALL) const {
        return detail::shim::devices_of(
            detail::shim::items<oclshim_device>(oclshim_platform_devices, handle(), type));
    }

    size_t device_count(cl_device_type type = CL_DEVICE_TYPE_ALL) const {
        size_t count;
        detail::shim::check(oclshim_platform_device_count(handle(), type, &count));
        return count;
    }

    template <class T> T get_info(cl_platform_info info) const {
        return detail::get_object_info<T>(query, handle(), info);
    }

    template <int Enum> typename detail::get_object_info_type<platform, Enum>::type get_info() const;

    // Only a hint, so a failure is not reported.
    void unload_compiler() { oclshim_platform_unload_compiler(handle_or_none()); }

private:
    oclshim_platform handle() const {
        oclshim_platform found;
        detail::shim::check(id_ ? oclshim_platform_adopt(id_, &found) : CL_INVALID_PLATFORM);
        return found;
    }

    oclshim_platform handle_or_none() const {
        oclshim_platform found;
        oclshim_platform_adopt(id_, &found);
        return found;
    }

    static cl_int query(oclshim_platform of, cl_platform_info info, size_t size, void *value,
                        size_t *needed) {
        return detail::shim::code_of(oclshim_platform_info(of, info, value, size, needed));
    }

    cl_platform_id id_;
};

BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(platform, std::string, CL_PLATFORM_EXTENSIONS)
BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(platform, std::string, CL_PLATFORM_NAME)
BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(platform, std::string, CL_PLATFORM_PROFILE)
BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(platform, std::string, CL_PLATFORM_VENDOR)
BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(platform, std::string, CL_PLATFORM_VERSION)
#ifdef BOOST_COMPUTE_CL_VERSION_2_1
BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(platform, cl_ulong, CL_PLATFORM_HOST_TIMER_RESOLUTION)
#endif

// device.hpp declares it, and leaves it to this header.
inline compute::platform device::platform() const {
    return compute::platform(get_info<cl_platform_id>(CL_DEVICE_PLATFORM));
}

} // namespace compute
} // namespace boost

#endif
