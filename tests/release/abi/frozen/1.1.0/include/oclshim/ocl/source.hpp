// Part of <oclshim/ocl.hpp>: ProgramSource.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OCL_SOURCE_HPP
#define OCLSHIM_OCL_SOURCE_HPP

#include "detail.hpp"

#include <memory>

namespace oclshim {
namespace ocl {

/// What a program is made from. It keeps a copy of its bytes, and needs no OpenCL.
///
/// Content that cannot be built, such as text with a NUL in it, does not throw here:
/// building it fails, with the cause in `errmsg`.
class ProgramSource {
public:
    /// The type of `hash`.
    typedef uint64_t hash_t;
    /// Opaque.
    struct Impl;

    /// An empty object.
    ProgramSource() noexcept {}
    /// OpenCL C text, which messages call "module/name". The last argument, OpenCV's `codeHash`,
    /// is ignored: the text itself is hashed.
    explicit ProgramSource(const String &module, const String &name, const String &codeStr, const String &)
        : state_(make(OCLSHIM_SOURCE_TEXT, label(module, name), codeStr.data(), codeStr.size(), String())) {}
    /// OpenCL C text with no name. It is cached like any other.
    explicit ProgramSource(const String &prog) : ProgramSource(String(), String(), prog, String()) {}
    /// The same, from a C string. Throws on null.
    explicit ProgramSource(const char *prog) : ProgramSource(checkedText(prog)) {}
    /// The source of a C handle, which stays yours; empty for none. Throws on a stale one.
    explicit ProgramSource(oclshim_source source) {
        if (!source.id)
            return;
        state_ = std::make_shared<State>();
        state_->handle = detail::SourceHandle(source, "ProgramSource");
        oclshim_source_kind(source, &state_->kind);
    }

    /// A driver's raw binary, such as `Program::getBinary` gives. Throws if there are no bytes.
    static ProgramSource fromBinary(const String &module, const String &name, const unsigned char *binary,
                                    const size_t size, const String &buildOptions = String()) {
        return fromBytes(OCLSHIM_SOURCE_BINARY, label(module, name), binary, size, buildOptions,
                         "ProgramSource::fromBinary");
    }
    /// SPIR bitcode; "-x spir -spir-std=1.2" is added to flags that lack it. Throws if there are no bytes.
    static ProgramSource fromSPIR(const String &module, const String &name, const unsigned char *binary,
                                  const size_t size, const String &buildOptions = String()) {
        return fromBytes(OCLSHIM_SOURCE_SPIR, label(module, name), binary, size, buildOptions,
                         "ProgramSource::fromSPIR");
    }
    /// A SPIR-V module. Throws if there are no bytes.
    static ProgramSource fromSPIRV(const String &module, const String &name, const unsigned char *binary,
                                   const size_t size, const String &buildOptions = String()) {
        return fromBytes(OCLSHIM_SOURCE_SPIRV, label(module, name), binary, size, buildOptions,
                         "ProgramSource::fromSPIRV");
    }

    /// Whether it stands for no source.
    bool empty() const { return !state_; }
    /// Null if it is empty, and equal for copies.
    Impl *getImpl() const { return reinterpret_cast<Impl *>(state_.get()); }
    /// Its C handle, borrowed; none if it is empty or has a `fault`.
    oclshim_source handle() const noexcept { return state_ ? state_->handle.get() : oclshim_source(); }

    /// Its text. Throws if it is empty, or is not text.
    const String &source() const {
        const char *const function = "ProgramSource::source";
        const State &own = state(function);
        detail::require(own.kind == OCLSHIM_SOURCE_TEXT, "the ProgramSource is not text", function);
        return own.text.get([&]() -> String {
            String text;
            detail::check(detail::fetch(text, oclshim_source_bytes, own.handle.get()), function);
            return text;
        });
    }
    /// A hash of its bytes that is the same in every release. Throws if it is empty or has a `fault`.
    hash_t hash() const {
        const char *const function = "ProgramSource::hash";
        const State &own = state(function);
        detail::require(own.fault.empty(), own.fault.c_str(), function);
        hash_t value = 0;
        detail::check(oclshim_source_hash(own.handle.get(), &value), function);
        return value;
    }
    /// The flags that it adds after the caller's. Throws if it is empty.
    const String &buildOptions() const { return state("ProgramSource::buildOptions").options; }
    /// Why its content cannot be built, or "". Throws if it is empty.
    const String &fault() const { return state("ProgramSource::fault").fault; }
    /// The same as a status, or `OCLSHIM_OK`. Throws if it is empty.
    oclshim_status faultStatus() const { return state("ProgramSource::faultStatus").status; }

private:
    struct State {
        detail::SourceHandle handle;
        uint32_t kind = OCLSHIM_SOURCE_TEXT;
        oclshim_status status = OCLSHIM_OK;
        String options, fault;
        detail::Lazy<String> text;
    };

    const State &state(const char *function) const {
        detail::require(!empty(), "the ProgramSource is empty", function);
        return *state_;
    }

    static String checkedText(const char *text) {
        detail::require(text != nullptr, "the text is null", "ProgramSource");
        return text;
    }

    static String label(const String &module, const String &name) {
        return module.empty() || name.empty() ? module + name : module + "/" + name;
    }

    static std::shared_ptr<State> make(uint32_t kind, const String &name, const void *bytes, size_t size,
                                       const String &options) {
        const std::shared_ptr<State> made = std::make_shared<State>();
        made->kind = kind;
        made->options = options;
        made->status = oclshim_source_create(kind, bytes, size, name.c_str(), made->handle.out());
        if (made->status != OCLSHIM_OK) {
            made->fault = oclshim_last_error();
            // The library has no copy for `source` to fetch.
            if (kind == OCLSHIM_SOURCE_TEXT)
                made->text.get([&] { return String(static_cast<const char *>(bytes), size); });
        }
        return made;
    }

    static ProgramSource fromBytes(uint32_t kind, const String &name, const void *bytes, size_t size,
                                   const String &options, const char *function) {
        detail::require(bytes != nullptr && size != 0, "the binary is null or has no bytes", function);
        ProgramSource made;
        made.state_ = make(kind, name, bytes, size, options);
        return made;
    }

    std::shared_ptr<State> state_;
};

} // namespace ocl
} // namespace oclshim

#endif
