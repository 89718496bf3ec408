// Part of <oclshim/ocl.hpp>: handles and outputs of the C interface.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OCL_DETAIL_HPP
#define OCLSHIM_OCL_DETAIL_HPP

#include "error.hpp"

#include <atomic>
#include <memory>
#include <utility>

namespace oclshim {
namespace ocl {
namespace detail {

template <class Raw> oclshim_status uncounted(Raw) { return OCLSHIM_OK; }

// One reference to a C handle, or none.
template <class Raw, oclshim_status (*Retain)(Raw), oclshim_status (*Release)(Raw)> class Handle {
public:
    Handle() noexcept : raw_() {}
    // Takes a reference of its own.
    Handle(Raw borrowed, const char *function) : raw_(borrowed) {
        if (raw_.id)
            check(Retain(raw_), function);
    }
    Handle(const Handle &other) noexcept : raw_(other.raw_) {
        if (raw_.id)
            Retain(raw_);
    }
    Handle(Handle &&other) noexcept : raw_(other.raw_) { other.raw_ = Raw(); }
    Handle &operator=(Handle other) noexcept {
        std::swap(raw_, other.raw_);
        return *this;
    }
    ~Handle() {
        if (raw_.id)
            Release(raw_);
    }

    Raw get() const noexcept { return raw_; }
    bool empty() const noexcept { return !raw_.id; }
    // Where a C call puts an owned handle. This one must be empty.
    Raw *out() noexcept { return &raw_; }

private:
    Raw raw_;
};

typedef Handle<oclshim_platform, uncounted<oclshim_platform>, uncounted<oclshim_platform>> PlatformHandle;
typedef Handle<oclshim_device, uncounted<oclshim_device>, uncounted<oclshim_device>> DeviceHandle;
typedef Handle<oclshim_context, oclshim_context_retain, oclshim_context_release> ContextHandle;
typedef Handle<oclshim_source, oclshim_source_retain, oclshim_source_release> SourceHandle;
typedef Handle<oclshim_program, oclshim_program_retain, oclshim_program_release> ProgramHandle;

// Calls a (buffer, capacity, needed) function. `items` is left as it was on failure.
template <class Items, class Function, class... Args>
oclshim_status fetch(Items &items, Function function, Args... args) {
    size_t needed = 0;
    oclshim_status status = function(args..., nullptr, 0, &needed);
    if (status != OCLSHIM_OK)
        return status;
    Items fetched;
    // A binary can grow between two calls, when another thread runs one of its kernels.
    do {
        fetched.resize(needed + 1);
        status = function(args..., &fetched[0], fetched.size(), &needed);
    } while (status == OCLSHIM_ERROR_BUFFER_TOO_SMALL);
    if (status == OCLSHIM_OK) {
        fetched.resize(needed);
        items.swap(fetched);
    }
    return status;
}

// The text that such a function gives, or "" if it fails.
template <class Function, class... Args> String textOrEmpty(Function function, Args... args) {
    String text;
    fetch(text, function, args...);
    return text.c_str();
}

template <class Function, class... Args>
String textOrThrow(const char *caller, Function function, Args... args) {
    String text;
    check(fetch(text, function, args...), caller);
    return text.c_str();
}

// The OpenCL object behind a handle, or null for an empty one.
template <class Owner, class Raw, class Native>
void *native(const Owner &handle, oclshim_status (*function)(Raw, Native **)) {
    Native *object = nullptr;
    if (!handle.empty())
        function(handle.get(), &object);
    return object;
}

// The major and minor numbers of an OpenCL version, or zeroes.
template <class Raw>
std::pair<int, int> version(Raw raw, oclshim_status (*function)(Raw, uint32_t *, uint32_t *)) {
    uint32_t first = 0, second = 0;
    function(raw, &first, &second);
    return std::make_pair(static_cast<int>(first), static_cast<int>(second));
}

// A value that is made when first asked for, and until then costs nothing to move or destroy.
template <class Value> class Lazy {
public:
    Lazy() noexcept : value_(nullptr) {}
    Lazy(const Lazy &) noexcept : value_(nullptr) {}
    Lazy(Lazy &&other) noexcept : value_(other.replace(nullptr)) {}
    Lazy &operator=(Lazy other) noexcept {
        other.replace(replace(other.replace(nullptr)));
        return *this;
    }
    ~Lazy() { delete value_.load(std::memory_order_relaxed); }

    template <class Make> const Value &get(Make make) const {
        Value *known = value_.load();
        if (known)
            return *known;
        std::unique_ptr<Value> made(new Value(make()));
        return value_.compare_exchange_strong(known, made.get()) ? *made.release() : *known;
    }

private:
    // No other thread sees an object that is being moved or assigned, so this needs no locked exchange.
    Value *replace(Value *next) noexcept {
        Value *previous = value_.load(std::memory_order_relaxed);
        value_.store(next, std::memory_order_relaxed);
        return previous;
    }

    mutable std::atomic<Value *> value_;
};

// The one object of its type. It is never destroyed, so that static destructors can use it.
template <class Value> Value &neverDestroyed() {
    static Value *const value = new Value();
    return *value;
}

} // namespace detail
} // namespace ocl
} // namespace oclshim

#endif
