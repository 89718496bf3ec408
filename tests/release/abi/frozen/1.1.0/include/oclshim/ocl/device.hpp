// Part of <oclshim/ocl.hpp>: Device.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OCL_DEVICE_HPP
#define OCLSHIM_OCL_DEVICE_HPP

#include "detail.hpp"
#include "queries.hpp"

namespace oclshim {
namespace ocl {

/// An OpenCL device. A query gives 0, false or "" if the object is empty or the driver has no answer.
class Device {
public:
    /// Kinds of device, for `type` and `Context::create`.
    enum {
        TYPE_DEFAULT = OCLSHIM_DEVICE_TYPE_DEFAULT,
        TYPE_CPU = OCLSHIM_DEVICE_TYPE_CPU,
        TYPE_GPU = OCLSHIM_DEVICE_TYPE_GPU,
        TYPE_ACCELERATOR = OCLSHIM_DEVICE_TYPE_ACCELERATOR,
        TYPE_DGPU = TYPE_GPU | 0x10000,
        TYPE_IGPU = TYPE_GPU | 0x20000,
        TYPE_ALL = OCLSHIM_DEVICE_TYPE_ALL
    };
    /// Floating-point features.
    enum {
        FP_DENORM = 0x01,
        FP_INF_NAN = 0x02,
        FP_ROUND_TO_NEAREST = 0x04,
        FP_ROUND_TO_ZERO = 0x08,
        FP_ROUND_TO_INF = 0x10,
        FP_FMA = 0x20,
        FP_SOFT_FLOAT = 0x40,
        FP_CORRECTLY_ROUNDED_DIVIDE_SQRT = 0x80
    };
    /// Kinds of kernel.
    enum { EXEC_KERNEL = 1, EXEC_NATIVE_KERNEL = 2 };
    /// Kinds of cache.
    enum { NO_CACHE, READ_ONLY_CACHE, READ_WRITE_CACHE };
    /// Kinds of local memory.
    enum { NO_LOCAL_MEM, LOCAL_IS_LOCAL, LOCAL_IS_GLOBAL };
    /// Vendors.
    enum {
        UNKNOWN_VENDOR = OCLSHIM_OPENCV_VENDOR_OTHER,
        VENDOR_AMD = OCLSHIM_OPENCV_VENDOR_AMD,
        VENDOR_INTEL = OCLSHIM_OPENCV_VENDOR_INTEL,
        VENDOR_NVIDIA = OCLSHIM_OPENCV_VENDOR_NVIDIA
    };
    /// Opaque.
    struct Impl;

    /// An empty object.
    Device() noexcept {}
    /// The device of a `cl_device_id`. Throws on null.
    explicit Device(void *d) {
        detail::check(oclshim_device_adopt(static_cast<_cl_device_id *>(d), handle_.out()), "Device");
    }
    /// The device of a C handle.
    explicit Device(oclshim_device device) : handle_(device, "Device") {}
    /// The same as `Device(d)`.
    static Device fromHandle(void *d) { return Device(d); }
    /// Becomes `Device(d)`.
    void set(void *d) { *this = Device(d); }
    /// The default context's first device, or an empty object.
    static inline const Device &getDefault();

    /// Whether it stands for no device.
    bool empty() const { return handle_.empty(); }
    /// Its `cl_device_id`, or null.
    void *ptr() const { return detail::native(handle_, oclshim_device_native); }
    /// Null if it is empty, and equal for equal devices.
    Impl *getImpl() const { return static_cast<Impl *>(ptr()); }
    /// Its C handle, or none.
    oclshim_device handle() const noexcept { return handle_.get(); }

    // Identity

    /// Its name.
    String name() const { return text(Query::DEVICE_NAME); }
    /// Its vendor's name.
    String vendorName() const { return text(Query::DEVICE_VENDOR); }
    /// Its version, such as "OpenCL 3.0 CUDA".
    String version() const { return text(Query::DEVICE_VERSION); }
    /// Its language version, such as "OpenCL C 1.2".
    String OpenCL_C_Version() const { return text(Query::DEVICE_OPENCL_C_VERSION); }
    /// Its extensions, as the driver lists them.
    String extensions() const { return text(Query::DEVICE_EXTENSIONS); }
    /// Its `TYPE_*` bits, never `TYPE_DGPU` or `TYPE_IGPU`.
    int type() const { return number<int, uint64_t>(Query::DEVICE_TYPE); }
    /// The same as `version`.
    String OpenCLVersion() const { return version(); }
    /// The 3 of "OpenCL 3.0".
    int deviceVersionMajor() const { return detail::version(handle(), oclshim_device_version_numbers).first; }
    /// The 0 of "OpenCL 3.0".
    int deviceVersionMinor() const {
        return detail::version(handle(), oclshim_device_version_numbers).second;
    }
    /// Its driver's version.
    String driverVersion() const { return text(Query::DRIVER_VERSION); }
    /// Whether this is the whole name of one of its extensions.
    bool isExtensionSupported(const String &extensionName) const {
        int32_t supported = 0;
        oclshim_device_supports_extension(handle(), extensionName.c_str(), &supported);
        return supported != 0;
    }
    /// A `VENDOR_*`, or `UNKNOWN_VENDOR`.
    int vendorID() const {
        uint32_t vendor = UNKNOWN_VENDOR;
        oclshim_device_opencv_vendor(handle(), &vendor);
        return static_cast<int>(vendor);
    }
    /// Whether `vendorID` is AMD's.
    bool isAMD() const { return vendorID() == VENDOR_AMD; }
    /// Whether `vendorID` is Intel's.
    bool isIntel() const { return vendorID() == VENDOR_INTEL; }
    /// Whether `vendorID` is NVIDIA's.
    bool isNVidia() const { return vendorID() == VENDOR_NVIDIA; }

    // Capabilities

    /// Whether it can be used.
    bool available() const { return number<bool>(Query::DEVICE_AVAILABLE); }
    /// Whether it can compile source.
    bool compilerAvailable() const { return number<bool>(Query::DEVICE_COMPILER_AVAILABLE); }
    /// Whether it can link programs.
    bool linkerAvailable() const { return number<bool>(Query::DEVICE_LINKER_AVAILABLE); }
    /// The bits in an address.
    int addressBits() const { return number<int>(Query::DEVICE_ADDRESS_BITS); }
    /// Whether it is little-endian.
    bool endianLittle() const { return number<bool>(Query::DEVICE_ENDIAN_LITTLE); }
    /// Its `EXEC_*` bits.
    int executionCapabilities() const { return number<int, uint64_t>(Query::DEVICE_EXECUTION_CAPABILITIES); }
    /// The `FP_*` bits for `half`.
    int halfFPConfig() const { return number<int, uint64_t>(Query::DEVICE_HALF_FP_CONFIG); }
    /// The `FP_*` bits for `float`.
    int singleFPConfig() const { return number<int, uint64_t>(Query::DEVICE_SINGLE_FP_CONFIG); }
    /// The `FP_*` bits for `double`.
    int doubleFPConfig() const { return number<int, uint64_t>(Query::DEVICE_DOUBLE_FP_CONFIG); }
    /// Whether it has `cl_khr_fp64`.
    bool hasFP64() const { return isExtensionSupported("cl_khr_fp64"); }
    /// Whether it has `cl_khr_fp16`.
    bool hasFP16() const { return isExtensionSupported("cl_khr_fp16"); }
    /// Its highest clock rate, in MHz.
    int maxClockFrequency() const { return number<int>(Query::DEVICE_MAX_CLOCK_FREQUENCY); }
    /// The number of its compute units.
    int maxComputeUnits() const { return number<int>(Query::DEVICE_MAX_COMPUTE_UNITS); }
    /// The most work-items in a group.
    size_t maxWorkGroupSize() const { return number<size_t, size_t>(Query::DEVICE_MAX_WORK_GROUP_SIZE); }
    /// The most dimensions in a range.
    int maxWorkItemDims() const { return number<int>(Query::DEVICE_MAX_WORK_ITEM_DIMENSIONS); }
    /// The most bytes in a kernel's arguments.
    size_t maxParameterSize() const { return number<size_t, size_t>(Query::DEVICE_MAX_PARAMETER_SIZE); }
    /// The bytes that hold a kernel's `printf` output.
    size_t printfBufferSize() const { return number<size_t, size_t>(Query::DEVICE_PRINTF_BUFFER_SIZE); }
    /// Its timer's step, in nanoseconds.
    size_t profilingTimerResolution() const {
        return number<size_t, size_t>(Query::DEVICE_PROFILING_TIMER_RESOLUTION);
    }
    /// Writes the most work-items in each of a group's `maxWorkItemDims` dimensions.
    void maxWorkItemSizes(size_t *sizes) const {
        const size_t capacity = static_cast<size_t>(maxWorkItemDims()) * sizeof *sizes;
        oclshim_device_info(handle(), static_cast<uint32_t>(Query::DEVICE_MAX_WORK_ITEM_SIZES), sizes,
                            capacity, nullptr);
    }
    /// Whether it has `cl_intel_subgroups`.
    bool intelSubgroupsSupport() const { return isExtensionSupported("cl_intel_subgroups"); }

    // Memory

    /// The bytes of global memory.
    size_t globalMemSize() const { return number<size_t, uint64_t>(Query::DEVICE_GLOBAL_MEM_SIZE); }
    /// The bytes of cache for global memory.
    size_t globalMemCacheSize() const {
        return number<size_t, uint64_t>(Query::DEVICE_GLOBAL_MEM_CACHE_SIZE);
    }
    /// The bytes in a line of that cache.
    int globalMemCacheLineSize() const { return number<int>(Query::DEVICE_GLOBAL_MEM_CACHELINE_SIZE); }
    /// Which `*_CACHE` that cache is.
    int globalMemCacheType() const { return number<int>(Query::DEVICE_GLOBAL_MEM_CACHE_TYPE); }
    /// The bytes of local memory.
    size_t localMemSize() const { return number<size_t, uint64_t>(Query::DEVICE_LOCAL_MEM_SIZE); }
    /// `NO_LOCAL_MEM`, `LOCAL_IS_LOCAL` or `LOCAL_IS_GLOBAL`.
    int localMemType() const { return number<int>(Query::DEVICE_LOCAL_MEM_TYPE); }
    /// Whether it shares the host's memory.
    bool hostUnifiedMemory() const { return number<bool>(Query::DEVICE_HOST_UNIFIED_MEMORY); }
    /// Whether its memory corrects errors.
    bool errorCorrectionSupport() const { return number<bool>(Query::DEVICE_ERROR_CORRECTION_SUPPORT); }
    /// The most bytes in one buffer.
    size_t maxMemAllocSize() const { return number<size_t, uint64_t>(Query::DEVICE_MAX_MEM_ALLOC_SIZE); }
    /// The alignment of a sub-buffer, in bits.
    int memBaseAddrAlign() const { return number<int>(Query::DEVICE_MEM_BASE_ADDR_ALIGN); }
    /// The most `constant` arguments to a kernel.
    int maxConstantArgs() const { return number<int>(Query::DEVICE_MAX_CONSTANT_ARGS); }
    /// The most bytes in a `constant` buffer.
    size_t maxConstantBufferSize() const {
        return number<size_t, uint64_t>(Query::DEVICE_MAX_CONSTANT_BUFFER_SIZE);
    }

    // Images

    /// Whether it has images.
    bool imageSupport() const { return number<bool>(Query::DEVICE_IMAGE_SUPPORT); }
    /// The row alignment of an image made from a buffer, in pixels.
    unsigned imagePitchAlignment() const { return number<unsigned>(Query::DEVICE_IMAGE_PITCH_ALIGNMENT); }
    /// The alignment of that buffer, in pixels.
    unsigned imageBaseAddressAlignment() const {
        return number<unsigned>(Query::DEVICE_IMAGE_BASE_ADDRESS_ALIGNMENT);
    }
    /// The greatest width of a 2D image.
    size_t image2DMaxWidth() const { return number<size_t, size_t>(Query::DEVICE_IMAGE2D_MAX_WIDTH); }
    /// The greatest height of a 2D image.
    size_t image2DMaxHeight() const { return number<size_t, size_t>(Query::DEVICE_IMAGE2D_MAX_HEIGHT); }
    /// The greatest width of a 3D image.
    size_t image3DMaxWidth() const { return number<size_t, size_t>(Query::DEVICE_IMAGE3D_MAX_WIDTH); }
    /// The greatest height of a 3D image.
    size_t image3DMaxHeight() const { return number<size_t, size_t>(Query::DEVICE_IMAGE3D_MAX_HEIGHT); }
    /// The greatest depth of a 3D image.
    size_t image3DMaxDepth() const { return number<size_t, size_t>(Query::DEVICE_IMAGE3D_MAX_DEPTH); }
    /// The most pixels in a 1D image made from a buffer.
    size_t imageMaxBufferSize() const { return number<size_t, size_t>(Query::DEVICE_IMAGE_MAX_BUFFER_SIZE); }
    /// The most images in an array.
    size_t imageMaxArraySize() const { return number<size_t, size_t>(Query::DEVICE_IMAGE_MAX_ARRAY_SIZE); }
    /// The most images that a kernel reads.
    int maxReadImageArgs() const { return number<int>(Query::DEVICE_MAX_READ_IMAGE_ARGS); }
    /// The most images that a kernel writes.
    int maxWriteImageArgs() const { return number<int>(Query::DEVICE_MAX_WRITE_IMAGE_ARGS); }
    /// The most samplers in a kernel.
    int maxSamplers() const { return number<int>(Query::DEVICE_MAX_SAMPLERS); }
    /// Whether it has `cl_khr_image2d_from_buffer`.
    bool imageFromBufferSupport() const { return isExtensionSupported("cl_khr_image2d_from_buffer"); }

    // Vectors

    /// The native length of a vector of `char`.
    int nativeVectorWidthChar() const { return number<int>(Query::DEVICE_NATIVE_VECTOR_WIDTH_CHAR); }
    /// The native length of a vector of `short`.
    int nativeVectorWidthShort() const { return number<int>(Query::DEVICE_NATIVE_VECTOR_WIDTH_SHORT); }
    /// The native length of a vector of `int`.
    int nativeVectorWidthInt() const { return number<int>(Query::DEVICE_NATIVE_VECTOR_WIDTH_INT); }
    /// The native length of a vector of `long`.
    int nativeVectorWidthLong() const { return number<int>(Query::DEVICE_NATIVE_VECTOR_WIDTH_LONG); }
    /// The native length of a vector of `half`.
    int nativeVectorWidthHalf() const { return number<int>(Query::DEVICE_NATIVE_VECTOR_WIDTH_HALF); }
    /// The native length of a vector of `float`.
    int nativeVectorWidthFloat() const { return number<int>(Query::DEVICE_NATIVE_VECTOR_WIDTH_FLOAT); }
    /// The native length of a vector of `double`.
    int nativeVectorWidthDouble() const { return number<int>(Query::DEVICE_NATIVE_VECTOR_WIDTH_DOUBLE); }
    /// The preferred length of a vector of `char`.
    int preferredVectorWidthChar() const { return number<int>(Query::DEVICE_PREFERRED_VECTOR_WIDTH_CHAR); }
    /// The preferred length of a vector of `short`.
    int preferredVectorWidthShort() const { return number<int>(Query::DEVICE_PREFERRED_VECTOR_WIDTH_SHORT); }
    /// The preferred length of a vector of `int`.
    int preferredVectorWidthInt() const { return number<int>(Query::DEVICE_PREFERRED_VECTOR_WIDTH_INT); }
    /// The preferred length of a vector of `long`.
    int preferredVectorWidthLong() const { return number<int>(Query::DEVICE_PREFERRED_VECTOR_WIDTH_LONG); }
    /// The preferred length of a vector of `half`.
    int preferredVectorWidthHalf() const { return number<int>(Query::DEVICE_PREFERRED_VECTOR_WIDTH_HALF); }
    /// The preferred length of a vector of `float`.
    int preferredVectorWidthFloat() const { return number<int>(Query::DEVICE_PREFERRED_VECTOR_WIDTH_FLOAT); }
    /// The preferred length of a vector of `double`.
    int preferredVectorWidthDouble() const {
        return number<int>(Query::DEVICE_PREFERRED_VECTOR_WIDTH_DOUBLE);
    }

private:
    typedef detail::Query Query;

    String text(Query query) const {
        return detail::textOrEmpty(oclshim_device_info, handle(), static_cast<uint32_t>(query));
    }

    // `Stored` is the type that OpenCL answers the query with.
    template <class Result, class Stored = uint32_t> Result number(Query query) const {
        Stored value = 0;
        oclshim_device_info(handle(), static_cast<uint32_t>(query), &value, sizeof value, nullptr);
        return static_cast<Result>(value);
    }

    detail::DeviceHandle handle_;
};

} // namespace ocl
} // namespace oclshim

#endif
