// oclshim: boost::compute::program, made, built and cached by the oclshim library.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_BOOST_PROGRAM_HPP
#define OCLSHIM_BOOST_PROGRAM_HPP

// Defining Boost's include guard keeps Boost's header out. oclshim's compiler flags define it too, so
// that a build which finds Boost's header first fails, and does not silently go without the cache.
#ifndef BOOST_COMPUTE_PROGRAM_HPP
#define BOOST_COMPUTE_PROGRAM_HPP
#endif

#include "detail/oclshim.hpp"

// Other code relies on this header for all of these.
#include <boost/compute/config.hpp>
#include <boost/compute/context.hpp>
#include <boost/compute/detail/assert_cl_success.hpp>
#include <boost/compute/exception.hpp>
#include <boost/compute/exception/program_build_failure.hpp>
#include <fstream>
#include <utility>
#ifdef BOOST_COMPUTE_DEBUG_KERNEL_COMPILATION
#include <iostream>
#endif
#ifdef BOOST_COMPUTE_USE_OFFLINE_CACHE
#include <boost/compute/platform.hpp>
#include <boost/optional.hpp>
#endif

namespace boost {
namespace compute {

class kernel;

// The tag makes it a link error to pass a program to code that was compiled with Boost's header.
// Code that declares `class program;` itself must go without it, and MSVC has no such tag.
#if !defined(OCLSHIM_BOOST_UNTAGGED) && !defined(_MSC_VER)
class __attribute__((abi_tag("oclshim"))) program;
#endif

// Like Boost's class, it holds only a cl_program. It owns one reference to that, and one to the oclshim
// handle of that cl_program. After a cache hit, only the handle knows the source and the log.
class program {
public:
    program() : native_(nullptr) {}

    explicit program(cl_program native, bool retain = true) : native_(native) {
        if (!native)
            return;
        if (retain)
            clRetainProgram(native);
        // If this fails, so does every member that needs the handle.
        oclshim_program kept;
        oclshim_program_adopt(native, OCLSHIM_ADOPT_RETAIN, &kept);
    }

    program(const program &other) : program(other.get()) {}
    program(program &&other) noexcept : native_(other.native_) { other.native_ = nullptr; }
    program &operator=(const program &other) { return *this = program(other); }

    program &operator=(program &&other) noexcept {
        program taken(std::move(other));
        std::swap(native_, taken.native_);
        return *this;
    }

    ~program() {
        if (!native_)
            return;
        oclshim_program_release(find(native_).handle);
        clReleaseProgram(native_);
    }

    // Building a cached program again gives it a new cl_program, which each copy picks up here.
    // The old one lasts as long as the handle. Atomic, since threads may share a const program.
    cl_program &get() const {
        cl_program held = __atomic_load_n(&native_, __ATOMIC_ACQUIRE), current = nullptr;
        if (held && oclshim_program_native(find(held).handle, &current) == OCLSHIM_OK && current != held) {
            clRetainProgram(current);
            const bool swapped = __atomic_compare_exchange_n(&native_, &held, current, false,
                                                             __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
            clReleaseProgram(swapped ? held : current);
        }
        return native_;
    }

    operator cl_program() const { return get(); }
    bool operator==(const program &other) const { return get() == other.get(); }
    bool operator!=(const program &other) const { return !(*this == other); }

    std::string source() const { return get_info<std::string>(CL_PROGRAM_SOURCE); }

    // For the first device that it was built for.
    std::vector<unsigned char> binary() const {
        return detail::shim::items<unsigned char>(oclshim_program_binary, adopt().handle, oclshim_device());
    }

#ifdef BOOST_COMPUTE_CL_VERSION_2_1
    std::vector<unsigned char> il_binary() const {
        return get_info<std::vector<unsigned char>>(CL_PROGRAM_IL);
    }
#endif

    std::vector<device> get_devices() const {
        return detail::shim::devices_of(
            detail::shim::items<oclshim_device>(oclshim_program_devices, adopt().handle));
    }

    context get_context() const { return context(get_info<cl_context>(CL_PROGRAM_CONTEXT)); }

    template <class T> T get_info(cl_program_info info) const {
        return detail::get_object_info<T>(query, this, info);
    }

    template <int Enum> typename detail::get_object_info_type<program, Enum>::type get_info() const;

    template <class T> T get_build_info(cl_program_build_info info, const device &device) const {
        return detail::get_object_info<T>(build_query, this, info, device.id());
    }

    std::string build_log() const {
        return detail::shim::text(oclshim_program_build_log, adopt().handle, oclshim_device());
    }

    // kernel.hpp defines it.
    kernel create_kernel(const std::string &name) const;

    // Throws program_build_failure, after which the program can still be queried.
    void build(const std::string &options = std::string()) {
        const owned_program self = adopt();
        const oclshim_status status = oclshim_program_build(self.handle, nullptr, 0, options.c_str());
        get();
        check_build(status, [&] { return source(); });
    }

#ifdef BOOST_COMPUTE_CL_VERSION_1_2
    // Each header is a name to include, and a program that has its text.
    void compile(const std::string &options = std::string(),
                 const std::vector<std::pair<std::string, program>> &headers = {}) {
        std::vector<owned_source> sources;
        std::vector<oclshim_source> handles;
        for (const auto &header : headers) {
            sources.push_back(text_source(header.second.source(), header.first.c_str()));
            handles.push_back(sources.back().handle);
        }
        // Some drivers compile only a program that has one reference, so only oclshim's is kept meanwhile.
        const owned_program self = adopt();
        const cl_program held = native_;
        clReleaseProgram(held);
        const oclshim_status status =
            oclshim_program_compile(self.handle, nullptr, 0, options.c_str(), handles.data(), handles.size());
        clRetainProgram(held);
        get();
        detail::shim::check(status, CL_INVALID_COMPILER_OPTIONS);
    }

    static program link(const std::vector<program> &programs, const context &context,
                        const std::string &options = std::string()) {
        std::vector<owned_program> inputs;
        std::vector<oclshim_program> handles;
        for (const program &input : programs) {
            inputs.push_back(input.adopt());
            handles.push_back(inputs.back().handle);
        }
        owned_program made;
        detail::shim::check(oclshim_program_link(adopt(context).handle, nullptr, 0, options.c_str(),
                                                 handles.data(), handles.size(), &made.handle),
                            CL_INVALID_LINKER_OPTIONS);
        return around(made);
    }

    static program create_with_builtin_kernels(const context &context, const std::vector<device> &devices,
                                               const std::string &kernel_names) {
        std::vector<oclshim_device> handles;
        for (const device &each : devices)
            handles.push_back(detail::shim::adopt(each.id()));
        return create(oclshim_program_create_from_builtin_kernels, context, handles.data(), handles.size(),
                      kernel_names.c_str());
    }
#endif

    static program create_with_source(const std::string &source, const context &context) {
        return create(oclshim_program_create, context, text_source(source).handle);
    }

    static program create_with_source(const std::vector<std::string> &sources, const context &context) {
        return create(oclshim_program_create_from_strings, context, c_strings(sources).data(), nullptr,
                      sources.size());
    }

    static program create_with_source_file(const std::string &file, const context &context) {
        return create(oclshim_program_create, context, file_source(file).handle);
    }

    static program create_with_source_file(const std::vector<std::string> &files, const context &context) {
        if (files.empty())
            detail::shim::check(CL_INVALID_VALUE);
        owned_program made;
        check_source_file(oclshim_program_create_from_files(adopt(context).handle, c_strings(files).data(),
                                                            files.size(), &made.handle));
        return around(made);
    }

    // For the context's first device.
    static program create_with_binary(const unsigned char *binary, size_t binary_size,
                                      const context &context) {
        const oclshim_device first = detail::shim::adopt(context.get_device().id());
        const void *bytes = binary;
        return create(oclshim_program_create_from_binaries, context, &first, &bytes, &binary_size, 1u,
                      nullptr);
    }

    static program create_with_binary(const std::vector<unsigned char> &binary, const context &context) {
        return create_with_binary(binary.data(), binary.size(), context);
    }

    static program create_with_binary_file(const std::string &file, const context &context) {
        owned_source read;
        detail::shim::check(
            oclshim_source_create_from_file(OCLSHIM_SOURCE_BINARY, file.c_str(), &read.handle));
        return create_with_binary(detail::shim::items<unsigned char>(oclshim_source_bytes, read.handle),
                                  context);
    }

#ifdef BOOST_COMPUTE_CL_VERSION_2_1
    static program create_with_il(const void *il_binary, const size_t il_size, const context &context) {
        return create(oclshim_program_create_from_il, context, il_binary, il_size);
    }

    static program create_with_il(const std::vector<unsigned char> &il_binary, const context &context) {
        return create_with_il(il_binary.data(), il_binary.size(), context);
    }

    static program create_with_il_file(const std::string &file, const context &context) {
        owned_source read;
        detail::shim::check(
            oclshim_source_create_from_file(OCLSHIM_SOURCE_SPIRV, file.c_str(), &read.handle));
        return create(oclshim_program_create, context, read.handle);
    }
#endif

    // These two go through oclshim's cache. The program is the caller's own, and may be built again.
    static program build_with_source(const std::string &source, const context &context,
                                     const std::string &options = std::string()) {
        return build_cached(text_source(source), context, options);
    }

    static program build_with_source_file(const std::string &file, const context &context,
                                          const std::string &options = std::string()) {
        return build_cached(file_source(file), context, options);
    }

private:
    using owned_context = detail::shim::owned<oclshim_context, oclshim_context_release>;
    using owned_program = detail::shim::owned<oclshim_program, oclshim_program_release>;
    using owned_source = detail::shim::owned<oclshim_source, oclshim_source_release>;

    // None if the cl_program was stored through `get()`, and oclshim has not seen it.
    static owned_program find(cl_program native) {
        owned_program found;
        oclshim_program_find(oclshim_context(), native, &found.handle);
        return found;
    }

    owned_program adopt() const {
        const cl_program native = get();
        owned_program self;
        detail::shim::check(native ? oclshim_program_adopt(native, OCLSHIM_ADOPT_RETAIN, &self.handle)
                                   : CL_INVALID_PROGRAM);
        return self;
    }

    static owned_context adopt(const context &context) {
        owned_context adopted;
        detail::shim::check(context.get()
                                ? oclshim_context_adopt(context.get(), OCLSHIM_ADOPT_RETAIN, &adopted.handle)
                                : CL_INVALID_CONTEXT);
        return adopted;
    }

    static program around(const owned_program &made) {
        cl_program native;
        detail::shim::check(oclshim_program_native(made.handle, &native));
        return program(native);
    }

    template <class Function, class... Args>
    static program create(Function function, const context &context, Args... args) {
        owned_program made;
        detail::shim::check(function(adopt(context).handle, args..., &made.handle));
        return around(made);
    }

    static program build_cached(const owned_source &source, const context &context,
                                const std::string &options) {
        oclshim_program_options unshared = oclshim_program_options();
        unshared.size = sizeof unshared;
        unshared.bits = OCLSHIM_PROGRAM_UNSHARED;
        owned_program made;
        const oclshim_status status = oclshim_program_get(adopt(context).handle, source.handle,
                                                          options.c_str(), &unshared, &made.handle);
        check_build(status, [&] {
            const std::vector<char> text = detail::shim::items<char>(oclshim_source_bytes, source.handle);
            return std::string(text.begin(), text.end());
        });
        return around(made);
    }

    template <class Text> static void check_build(oclshim_status status, Text source_text) {
        if (status == OCLSHIM_OK)
            return;
        // Input that oclshim refuses never reaches the compiler, so oclshim's message is used as the log.
        const program_build_failure failure(detail::shim::code_of(status),
                                            status > 0 ? oclshim_last_error() : oclshim_last_build_log());
#ifdef BOOST_COMPUTE_DEBUG_KERNEL_COMPILATION
        const std::string reason = oclshim_last_error();
        std::cerr << "oclshim: " << reason << "\nThe source was:\n" << source_text() << std::endl;
#else
        static_cast<void>(source_text);
#endif
        BOOST_THROW_EXCEPTION(failure);
    }

    // As in Boost, a string ends at its first NUL.
    static owned_source text_source(const std::string &text, const char *name = nullptr) {
        owned_source made;
        detail::shim::check(oclshim_source_create(OCLSHIM_SOURCE_TEXT, text.data(),
                                                  std::char_traits<char>::length(text.c_str()), name,
                                                  &made.handle));
        return made;
    }

    static owned_source file_source(const std::string &file) {
        owned_source made;
        check_source_file(oclshim_source_create_from_file(OCLSHIM_SOURCE_TEXT, file.c_str(), &made.handle));
        return made;
    }

    // An empty path is an invalid argument to oclshim, and a missing file to Boost.
    static void check_source_file(oclshim_status status) {
        if (status == OCLSHIM_ERROR_IO || status == OCLSHIM_ERROR_INVALID_ARGUMENT)
            BOOST_THROW_EXCEPTION(std::ios_base::failure(oclshim_last_error()));
        detail::shim::check(status);
    }

    static std::vector<const char *> c_strings(const std::vector<std::string> &strings) {
        std::vector<const char *> pointers;
        for (const std::string &text : strings)
            pointers.push_back(text.c_str());
        return pointers;
    }

    static cl_int query(const program *of, cl_program_info info, size_t size, void *value, size_t *needed) {
        // This query writes through the caller's pointers, so the driver must answer it.
        if (info == CL_PROGRAM_BINARIES)
            return clGetProgramInfo(of->get(), info, size, value, needed);
        return detail::shim::code_of(oclshim_program_info(of->adopt().handle, info, value, size, needed));
    }

    static cl_int build_query(const program *of, cl_device_id device, cl_program_build_info info, size_t size,
                              void *value, size_t *needed) {
        const owned_program self = of->adopt();
        return detail::shim::code_of(
            oclshim_program_build_info(self.handle, detail::shim::adopt(device), info, value, size, needed));
    }

    mutable cl_program native_;
};

BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(program, std::vector<unsigned char *>,
                                                    CL_PROGRAM_BINARIES)
BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(program, std::vector<size_t>, CL_PROGRAM_BINARY_SIZES)
BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(program, cl_context, CL_PROGRAM_CONTEXT)
BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(program, std::vector<cl_device_id>, CL_PROGRAM_DEVICES)
BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(program, cl_uint, CL_PROGRAM_NUM_DEVICES)
BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(program, cl_uint, CL_PROGRAM_REFERENCE_COUNT)
BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(program, std::string, CL_PROGRAM_SOURCE)
#ifdef BOOST_COMPUTE_CL_VERSION_1_2
BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(program, std::string, CL_PROGRAM_KERNEL_NAMES)
BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(program, size_t, CL_PROGRAM_NUM_KERNELS)
#endif
#ifdef BOOST_COMPUTE_CL_VERSION_2_1
BOOST_COMPUTE_DETAIL_DEFINE_GET_INFO_SPECIALIZATION(program, std::vector<unsigned char>, CL_PROGRAM_IL)
#endif

} // namespace compute
} // namespace boost

#endif
