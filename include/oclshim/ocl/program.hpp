// Part of <oclshim/ocl.hpp>: Program.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OCL_PROGRAM_HPP
#define OCLSHIM_OCL_PROGRAM_HPP

#include "context.hpp"
#include "source.hpp"

#include <cstring>
#include <memory>
#include <vector>

namespace oclshim {
namespace ocl {
namespace detail {

template <uint64_t MoreBits = 0> const oclshim_program_options *opencvOptions() noexcept {
    static const oclshim_program_options options = {sizeof options, nullptr, 0,
                                                    OCLSHIM_PROGRAM_OPENCV_FLAGS | MoreBits};
    return &options;
}

// The caller's flags, then the source's. It allocates only if both are there and together are long.
class JoinedFlags {
public:
    JoinedFlags(const String &callers, const String &sources) : text_(callers.c_str()) {
        if (sources.empty())
            return;
        const size_t first = std::strlen(text_), size = first + 1 + sources.size() + 1;
        if (size > sizeof short_)
            long_.reset(new char[size]);
        char *const joined = long_ ? long_.get() : short_;
        std::memcpy(joined, text_, first);
        joined[first] = ' ';
        std::memcpy(joined + first + 1, sources.c_str(), sources.size() + 1);
        text_ = joined;
    }
    JoinedFlags(const JoinedFlags &) = delete;
    JoinedFlags &operator=(const JoinedFlags &) = delete;

    const char *c_str() const noexcept { return text_; }

private:
    const char *text_;
    std::unique_ptr<char[]> long_;
    char short_[4096];
};

inline const char *lastLogOrError() {
    return *oclshim_last_build_log() ? oclshim_last_build_log() : oclshim_last_error();
}

// Gets `program`. On failure, `errmsg` has the log or the cause.
// A repeated request is one call into the library: keep allocations and atomic updates out of this.
template <uint64_t MoreBits = 0>
oclshim_status request(oclshim_context context, const ProgramSource &source, const String &callersFlags,
                       ProgramHandle &program, String &errmsg) {
    require(!source.empty(), "the ProgramSource is empty", "Context::getProg");
    if (!source.handle().id) {
        errmsg = source.fault();
        return source.faultStatus();
    }
    const JoinedFlags flags(callersFlags, source.buildOptions());
    const oclshim_status status =
        oclshim_program_get(context, source.handle(), flags.c_str(),
                            opencvOptions<OCLSHIM_PROGRAM_REMEMBER | MoreBits>(), program.out());
    if (status != OCLSHIM_OK)
        errmsg = lastLogOrError();
    return status;
}

} // namespace detail

/// A built program. Other callers may have the same one, so do not build it again through `ptr`.
class Program {
public:
    /// Opaque.
    struct Impl;

    /// An empty object.
    Program() noexcept {}
    /// As `create` leaves it.
    Program(const ProgramSource &src, const String &buildflags, String &errmsg) {
        create(src, buildflags, errmsg);
    }
    /// The program of a C handle, which stays yours; empty for none. Throws on a stale one.
    explicit Program(oclshim_program program) : handle_(program, "Program") {}

    /// Becomes what `Context::getProg` gives in the default context. On failure it is empty,
    /// and `errmsg` has the log or the cause. Throws if `src` is empty.
    bool create(const ProgramSource &src, const String &buildflags, String &errmsg) {
        Context &context = Context::getDefault();
        if (context.empty() && !src.empty()) {
            errmsg = String("there is no default context: ") + oclshim_last_error();
            *this = Program();
        } else {
            *this = context.getProg(src, buildflags, errmsg);
        }
        return !empty();
    }

    /// Whether it stands for no program.
    bool empty() const { return handle_.empty(); }
    /// Its `cl_program`, borrowed, or null.
    void *ptr() const { return detail::native(handle_, oclshim_program_native); }
    /// Null if it is empty, and equal for equal programs.
    Impl *getImpl() const { return static_cast<Impl *>(ptr()); }
    /// Its C handle, borrowed, or none.
    oclshim_program handle() const noexcept { return handle_.get(); }

    /// Gives the driver's raw binary for its first device. Throws if it is empty.
    void getBinary(std::vector<char> &binary) const {
        const char *const function = "Program::getBinary";
        detail::require(!empty(), "the Program is empty", function);
        detail::check(detail::fetch(binary, oclshim_program_binary, handle(), oclshim_device()), function);
    }

    /// Gives it as a checksummed blob. On failure `buf` is untouched, and `oclshim_last_error` says why.
    bool write(String &buf) const {
        return detail::fetch(buf, oclshim_program_write, handle()) == OCLSHIM_OK;
    }
    /// Becomes the program, in the default context, in a blob of `write` or of OpenCV 3. If that is
    /// damaged, or for other flags, another device or another driver, the object becomes empty,
    /// and `oclshim_last_error` says why.
    bool read(const String &buf, const String &buildflags) {
        const Context &context = Context::getDefault();
        Program loaded;
        if (!context.empty())
            oclshim_program_read(context.handle(), buf.data(), buf.size(), buildflags.c_str(),
                                 detail::opencvOptions(), loaded.handle_.out());
        *this = std::move(loaded);
        return !empty();
    }

    /// What it was made from, also after `read`, less any `buildOptions`; empty if that is not known.
    /// The reference lasts until this object changes.
    const ProgramSource &source() const {
        return source_.get([this]() -> ProgramSource {
            detail::SourceHandle source;
            oclshim_program_source(handle(), source.out());
            return ProgramSource(source.get());
        });
    }

    /// The text that tells stored programs apart: its device, driver and all its flags; "" if it is empty.
    String getPrefix() const {
        return empty() ? String()
                       : detail::textOrThrow("Program::getPrefix", oclshim_program_opencv_prefix, handle());
    }
    /// That text for the default context and just these flags. Throws if there is no default
    /// context, or the flags are malformed.
    static String getPrefix(const String &buildflags) {
        const Context &context = Context::getDefault();
        detail::require(!context.empty(), oclshim_last_error(), "Program::getPrefix");
        return detail::textOrThrow("Program::getPrefix", oclshim_context_opencv_prefix, context.handle(),
                                   buildflags.c_str());
    }

private:
    friend class Context;

    detail::ProgramHandle handle_;
    detail::Lazy<ProgramSource> source_;
};

inline Program Context::getProg(const ProgramSource &prog, const String &buildopt, String &errmsg) {
    Program program;
    if (empty())
        errmsg = "the Context is empty";
    else
        detail::request(handle(), prog, buildopt, program.handle_, errmsg);
    return program;
}

inline void Context::unloadProg(Program &prog) {
    detail::ContextHandle owner;
    if (!prog.empty() && oclshim_program_context(prog.handle(), owner.out()) == OCLSHIM_OK &&
        oclshim_context_equal(owner.get(), handle()))
        oclshim_program_forget(prog.handle(), OCLSHIM_FORGET_IN_CONTEXT);
}

} // namespace ocl
} // namespace oclshim

#endif
