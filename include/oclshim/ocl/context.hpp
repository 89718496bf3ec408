// Part of <oclshim/ocl.hpp>: Context.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OCL_CONTEXT_HPP
#define OCLSHIM_OCL_CONTEXT_HPP

#include "device.hpp"
#include "source.hpp"

#include <cstdlib>
#include <iterator>
#include <map>
#include <memory>
#include <mutex>
#include <typeindex>
#include <typeinfo>
#include <vector>

namespace oclshim {
namespace ocl {

class Program;

/// An OpenCL context, and the built programs that its callers share.
/// Where one could not be made, the object is empty and `oclshim_last_error` says why.
class Context {
public:
    /// The base of data that you attach to a context.
    class UserContext {
    public:
        virtual ~UserContext() {}
    };
    /// Opaque.
    struct Impl;

    /// An empty object.
    Context() noexcept {}
    /// As `create(dtype)` leaves it.
    explicit Context(int dtype) { create(dtype); }
    /// The context of a C handle, which stays yours; empty for none. Throws on a stale one.
    explicit Context(oclshim_context context) : state_(stateOf(detail::ContextHandle(context, "Context"))) {}

    /// The process's default context, for the device that `OCLSHIM_DEVICE` selects, or else
    /// `OPENCV_OPENCL_DEVICE`. The argument is ignored, as it is in OpenCV.
    /// The reference is always valid, and the object follows `oclshim_context_set_default`.
    static Context &getDefault(bool = true) { return updateDefault(makeDefault("")); }
    /// The context for the device that `configuration` selects, such as ":GPU:0"; the default for "".
    /// If there is no default yet, and no variable selects one, this becomes it.
    static Context create(const std::string &configuration) {
        if (configuration.empty())
            return getDefault();
        oclshim_device device;
        if (oclshim_device_select(configuration.c_str(), &device) != OCLSHIM_OK)
            return Context();
        makeDefault(configuration.c_str());
        return forDevice(device);
    }
    /// Becomes the default context. False if there is none.
    bool create() { return create(Device::TYPE_DEFAULT); }
    /// Becomes the context for the first device of a `Device::TYPE_*`. False if there is none.
    bool create(int dtype) {
        const char *const selector = selectorOf(static_cast<unsigned>(dtype));
        *this = selector ? create(selector) : Context();
        return !empty();
    }
    /// The context for `device`: the one that `getDefault`, `create` or this has made for it, if
    /// that is still in use. Throws if `device` is empty.
    static Context fromDevice(const Device &device) {
        detail::require(!device.empty(), "the Device is empty", "Context::fromDevice");
        return forDevice(device.handle());
    }
    /// The context of a `cl_context`, which stays yours. Throws on null.
    static Context fromHandle(void *context) {
        detail::ContextHandle adopted;
        detail::check(
            oclshim_context_adopt(static_cast<_cl_context *>(context), OCLSHIM_ADOPT_RETAIN, adopted.out()),
            "Context::fromHandle");
        return Context(adopted.get());
    }
    /// Becomes empty.
    void release() { state_.reset(); }

    /// Whether it stands for no context.
    bool empty() const { return !state_; }
    /// Its `cl_context`, borrowed, or null.
    void *ptr() const { return state_ ? detail::native(state_->handle, oclshim_context_native) : nullptr; }
    /// Null if it is empty, and equal for equal contexts.
    Impl *getImpl() const { return reinterpret_cast<Impl *>(state_.get()); }
    /// Its C handle, borrowed, or none.
    oclshim_context handle() const noexcept { return state_ ? state_->handle.get() : oclshim_context(); }

    /// The number of its devices.
    size_t ndevices() const { return state_ ? state_->devices.size() : 0; }
    /// One of its devices; an empty object if there is no such index.
    Device &device(size_t idx) const {
        return idx < ndevices() ? state_->devices[idx] : detail::neverDestroyed<Device>();
    }
    /// The value of a `CL_CONTEXT_*` property that it was created with, or null.
    void *getOpenCLContextProperty(int propertyId) const {
        String bytes;
        detail::fetch(bytes, oclshim_context_info, handle(),
                      static_cast<uint32_t>(detail::Query::CONTEXT_PROPERTIES));
        struct {
            intptr_t id;
            void *value;
        } property;
        for (size_t offset = 0; offset + sizeof property <= bytes.size(); offset += sizeof property) {
            bytes.copy(reinterpret_cast<char *>(&property), sizeof property, offset);
            if (property.id == propertyId)
                return property.value;
        }
        return nullptr;
    }

    /// The built program, in this context: from memory, from the disk cache, or by building it.
    /// On failure it is empty, and `errmsg` has the log or the cause; otherwise `errmsg` is
    /// untouched. The context remembers the outcome, even a failure or a program that cannot be
    /// cached, until a header changes. Throws if `prog` is empty.
    inline Program getProg(const ProgramSource &prog, const String &buildopt, String &errmsg);
    /// Stops sharing a program of this context, so that the next request loads it afresh.
    /// `prog` goes on working.
    inline void unloadProg(Program &prog);

    /// False: buffers are not allocated here. OpenCV built without SVM says the same.
    bool useSVM() const { return false; }
    /// Throws if `enabled`, as OpenCV built without SVM does.
    void setUseSVM(bool enabled) {
        detail::require(!enabled, "oclshim allocates no buffers, and so has no use for SVM",
                        "Context::setUseSVM");
    }

    /// Attaches data under its type, for as long as any `Context` stands for this one. Throws if it is empty.
    template <typename T> void setUserContext(const std::shared_ptr<T> &userContext) {
        setUserContext(typeid(T), userContext);
    }
    /// The data attached under this type, or null. Throws if it is empty.
    template <typename T> std::shared_ptr<T> getUserContext() {
        return std::dynamic_pointer_cast<T>(getUserContext(typeid(T)));
    }
    /// Attaches data under `typeId`. Throws if it is empty.
    void setUserContext(std::type_index typeId, const std::shared_ptr<UserContext> &userContext) {
        detail::require(!empty(), "the Context is empty", "Context::setUserContext");
        // Declared first, so that the old data is destroyed outside the lock.
        std::shared_ptr<UserContext> exchanged = userContext;
        const Lock lock(state_->mutex);
        state_->attached[typeId].swap(exchanged);
    }
    /// The data attached under `typeId`, or null. Throws if it is empty.
    std::shared_ptr<UserContext> getUserContext(std::type_index typeId) {
        detail::require(!empty(), "the Context is empty", "Context::getUserContext");
        const Lock lock(state_->mutex);
        return state_->attached[typeId];
    }

private:
    typedef std::lock_guard<std::mutex> Lock;

    struct State {
        detail::ContextHandle handle;
        std::vector<Device> devices;
        std::mutex mutex;
        std::map<std::type_index, std::shared_ptr<UserContext>> attached;
    };

    // The states in use, by their context's id. Those that `forDevice` made are also listed by their device's
    // id.
    struct Directory {
        typedef std::map<uint64_t, std::weak_ptr<State>> Table;

        // The state filed under `id`; if there is none, `made` is filed.
        std::shared_ptr<State> share(Table &table, uint64_t id, const std::shared_ptr<State> &made) {
            const Lock lock(mutex);
            for (Table::iterator entry = table.begin(); entry != table.end();)
                entry = entry->second.expired() ? table.erase(entry) : std::next(entry);
            if (const std::shared_ptr<State> known = table[id].lock())
                return known;
            table[id] = made;
            return made;
        }

        std::mutex mutex;
        Table byContext, byDevice;
    };

    struct Default;

    static std::shared_ptr<State> stateOf(const detail::ContextHandle &context) {
        if (context.empty())
            return nullptr;
        std::vector<oclshim_device> devices;
        detail::check(detail::fetch(devices, oclshim_context_devices, context.get()), "Context");
        const std::shared_ptr<State> made = std::make_shared<State>();
        made->handle = context;
        for (const oclshim_device device : devices)
            made->devices.emplace_back(device);
        Directory &directory = detail::neverDestroyed<Directory>();
        return directory.share(directory.byContext, context.get().id, made);
    }

    static Context forDevice(oclshim_device device) {
        Context context(peekDefault().get());
        if (context.ndevices() == 1 && oclshim_device_equal(context.device(0).handle(), device))
            return context;
        Directory &directory = detail::neverDestroyed<Directory>();
        context.state_ = directory.share(directory.byDevice, device.id, nullptr);
        detail::ContextHandle made;
        if (context.empty() && oclshim_context_create(&device, 1, made.out()) == OCLSHIM_OK)
            context.state_ = directory.share(directory.byDevice, device.id, stateOf(made));
        return context;
    }

    static const char *selectorOf(unsigned type) {
        switch (type) {
        case Device::TYPE_DEFAULT:
        case Device::TYPE_ALL:
            return "";
        case Device::TYPE_CPU:
            return ":CPU:";
        case Device::TYPE_GPU:
            return ":GPU:";
        case Device::TYPE_DGPU:
            return ":dGPU:";
        case Device::TYPE_IGPU:
            return ":iGPU:";
        case Device::TYPE_ACCELERATOR:
            return ":ACCELERATOR:";
        default:
            return nullptr;
        }
    }

    static detail::ContextHandle peekDefault() {
        detail::ContextHandle context;
        oclshim_context_peek_default(context.out());
        return context;
    }

    static detail::ContextHandle makeDefault(const char *fallbackSelector) {
        detail::ContextHandle context = peekDefault();
        if (context.empty()) {
            const char *const selector = std::getenv("OPENCV_OPENCL_DEVICE");
            oclshim_context_default_with_selector(selector && *selector ? selector : fallbackSelector,
                                                  context.out());
        }
        return context;
    }

    static inline Context &updateDefault(const detail::ContextHandle &current);

    std::shared_ptr<State> state_;
};

// `lastSeenId` is that of the library's default context. The user may have assigned another to `context`.
struct Context::Default {
    std::mutex mutex;
    std::atomic<uint64_t> lastSeenId{0};
    Context context;
    // Keeps the id in `lastSeenId` from changing while the default does not.
    detail::ContextHandle held;
};

inline Context &Context::updateDefault(const detail::ContextHandle &current) {
    Default &shared = detail::neverDestroyed<Default>();
    if (shared.lastSeenId.load() != current.get().id) {
        Context replaced;
        const Lock lock(shared.mutex);
        // Asked again under the lock: another thread may have made the default since.
        const detail::ContextHandle latest = peekDefault();
        if (shared.lastSeenId.load() != latest.get().id) {
            replaced.state_ = stateOf(latest);
            shared.context.state_.swap(replaced.state_);
            shared.held = latest;
            shared.lastSeenId.store(latest.get().id);
        }
    }
    return shared.context;
}

inline const Device &Device::getDefault() { return Context::getDefault().device(0); }

} // namespace ocl
} // namespace oclshim

#endif
