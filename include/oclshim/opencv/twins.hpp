// Part of <oclshim/opencv.hpp>: OpenCV's twin of each of our programs.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
// OpenCV's Kernel takes only OpenCV's Program, which cannot adopt a cl_program. So the library gives
// a binary without loading it, and OpenCV loads that.

#ifndef OCLSHIM_OPENCV_TWINS_HPP
#define OCLSHIM_OPENCV_TWINS_HPP

#include "../ocl/platform.hpp"
#include "../ocl/program.hpp"
#include "module.hpp"
#include "source.hpp"

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace oclshim {
namespace opencv {
namespace detail {

struct Twin {
    // Empty if OpenCV built it from a source whose content it keeps to itself.
    ocl::Program ours;
    cv::ocl::Program theirs;
};

// Null on failure.
typedef std::shared_ptr<const Twin> SharedTwin;

inline SharedTwin twinOf(const ocl::Program &ours, const cv::ocl::Program &theirs) {
    return theirs.empty() ? nullptr : std::make_shared<Twin>(Twin{ours, theirs});
}

inline SharedTwin noContext(cv::String *errmsg) {
    if (errmsg)
        *errmsg = "OpenCV has no OpenCL context; it uses a CPU only if OPENCV_OPENCL_DEVICE selects one, "
                  "as \":CPU:\" does";
    return nullptr;
}

// Attached to a context of OpenCV's, so that what is shared in it lasts exactly as long.
// The members that make a twin need that context to be the calling thread's.
class Twins : public cv::ocl::Context::UserContext {
public:
    explicit Twins(void *native) : context(ocl::Context::fromHandle(native)) { keepThisModuleLoaded(); }

    // Null if OpenCV has no context.
    static std::shared_ptr<Twins> current() { return of(cv::ocl::Context::getDefault()); }

    static std::shared_ptr<Twins> of(cv::ocl::Context &theirs) {
        if (!theirs.ptr())
            return nullptr;
        if (std::shared_ptr<Twins> known = attachedTo(theirs))
            return known;
        struct Attaching : std::mutex {};
        const Lock lock(ocl::detail::immortal<Attaching>());
        if (!attachedTo(theirs))
            theirs.setUserContext(std::make_shared<Twins>(theirs.ptr()));
        return attachedTo(theirs);
    }

    // The way of every request. `errmsg` may be null, and is untouched on success.
    static SharedTwin get(const ProgramSource &source, const cv::String &flags, cv::String *errmsg) {
        if (!source.isPaired() && !source.empty())
            return get(ProgramSource(static_cast<const cv::ocl::ProgramSource &>(source)), flags, errmsg);
        if (source.empty())
            return get(ocl::ProgramSource(), flags, errmsg);
        if (!source.pair_->ours.empty())
            return get(source.pair_->ours, flags, errmsg);
        cv::String unread;
        return twinOf(ocl::Program(),
                      cv::ocl::Context::getDefault().getProg(source, flags, errmsg ? *errmsg : unread));
    }

    static SharedTwin get(const ocl::ProgramSource &source, const cv::String &flags, cv::String *errmsg) {
        const std::shared_ptr<Twins> twins = current();
        return twins ? twins->serve(source, flags, errmsg) : noContext(errmsg);
    }

    // Has OpenCV load the binary of `ours`.
    SharedTwin load(const ocl::Program &ours, cv::String &errmsg) const {
        // OpenCV gives one binary to all the devices of its context.
        std::vector<unsigned char> binary;
        for (size_t index = context.ndevices(); index-- > 0;) {
            const ocl::Device &device = context.device(index);
            if (ocl::detail::fetch(binary, oclshim_program_binary, ours.handle(), device.handle()) !=
                OCLSHIM_OK)
                return failure(errmsg, "the program has no binary for OpenCV's device: " +
                                           cv::String(oclshim_last_error()));
            if (binary.empty())
                return failure(errmsg, "the program was not built for " + device.name());
        }
        const cv::String flags =
            ocl::detail::textOrThrow("opencv::toOpenCV", oclshim_program_binary_flags, ours.handle());
        cv::String log;
        const cv::ocl::Program loaded(
            cv::ocl::ProgramSource::fromBinary("", "", binary.data(), binary.size()), flags, log);
        return loaded.empty() ? failure(errmsg, "OpenCV could not load the program's binary. " + log)
                              : twinOf(ours, loaded);
    }

    SharedTwin read(const cv::String &blob, const cv::String &flags) const {
        cv::String unread;
        const auto attempt = [&](const oclshim_program_options *options) -> ocl::Program {
            ocl::detail::ProgramHandle handle;
            oclshim_program_read(context.handle(), blob.data(), blob.size(), flags.c_str(), options,
                                 handle.out());
            return ocl::Program(handle.get());
        };
        const ocl::Program ours = attempt(ocl::detail::opencvOptions<OCLSHIM_PROGRAM_LOAD_LATER>());
        if (ours.empty())
            return nullptr;
        SharedTwin twin = load(ours, unread);
        // If the driver refuses the binary, this leaves its reason as the last error.
        if (!twin)
            attempt(ocl::detail::opencvOptions());
        return twin;
    }

    // The program of ours that `theirs` is the twin of; empty if there is none here.
    ocl::Program find(const cv::ocl::Program &theirs) {
        const Lock lock(mutex_);
        for (const Table::value_type &entry : table_)
            if (entry.second.twin && entry.second.twin->theirs.getImpl() == theirs.getImpl())
                return entry.second.ours;
        return ocl::Program();
    }

    // Stops sharing `ours` and its twin.
    void forget(const ocl::Program &ours) {
        Entry dropped = Entry();
        {
            const Lock lock(mutex_);
            const Table::iterator found = table_.find(ours.handle().id);
            if (found == table_.end())
                return;
            dropped = std::move(found->second);
            table_.erase(found);
        }
        oclshim_program_forget(ours.handle(), OCLSHIM_FORGET_IN_CONTEXT);
    }

    const ocl::Context context;

private:
    typedef std::lock_guard<std::mutex> Lock;

    struct Entry {
        // Held, so that its handle keeps its id.
        ocl::Program ours;
        // Null until it is made, by one thread at a time.
        SharedTwin twin;
        std::shared_ptr<std::mutex> making;
        // The source's hash and name, and the flags.
        cv::String request;
        uint64_t lastUse;
    };
    typedef std::unordered_map<uint64_t, Entry> Table;
    // As many as the library shares in one context.
    enum { MAX_ENTRIES = 1024 };

    static std::shared_ptr<Twins> attachedTo(cv::ocl::Context &theirs) {
        return std::static_pointer_cast<Twins>(theirs.getUserContext(typeid(Twins)));
    }

    static SharedTwin failure(cv::String &errmsg, const cv::String &cause) {
        errmsg = cause;
        return nullptr;
    }

    SharedTwin serve(const ocl::ProgramSource &source, const cv::String &flags, cv::String *errmsg) {
        const ocl::detail::ProgramHandle handle =
            ocl::detail::request<OCLSHIM_PROGRAM_LOAD_LATER>(context.handle(), source, flags, errmsg);
        if (handle.empty())
            return nullptr;
        if (SharedTwin known = made(handle.get()))
            return known;

        const ocl::Program ours(handle.get());
        const std::shared_ptr<std::mutex> making = enter(ours, source, flags);
        const Lock lock(*making);
        if (SharedTwin known = made(handle.get()))
            return known;
        cv::String cause;
        SharedTwin twin;
        if (prefersBinary(ours) && !(twin = load(ours, cause))) {
            // No driver had seen this binary. Once the library has tried it too, it replaces it.
            _cl_program *native = nullptr;
            if (oclshim_program_native(ours.handle(), &native) != OCLSHIM_OK)
                cause = oclshim_last_error();
            else if (prefersBinary(ours))
                twin = load(ours, cause);
        }
        // With the library's flags, the driver's own cache answers. With no module, OpenCV's stays out of it.
        if (!twin && kindOf(source) == OCLSHIM_SOURCE_TEXT)
            twin = twinOf(ours, cv::ocl::Program(
                                    cv::ocl::ProgramSource("", "", source.source(), "none"),
                                    ocl::detail::textOrEmpty(oclshim_program_flags, ours.handle()), cause));
        if (twin)
            keep(twin);
        else if (errmsg)
            *errmsg = cause;
        return twin;
    }

    static uint32_t kindOf(const ocl::ProgramSource &source) {
        uint32_t kind = OCLSHIM_SOURCE_TEXT;
        oclshim_source_kind(source.handle(), &kind);
        return kind;
    }

    static bool prefersBinary(const ocl::Program &ours) {
        int32_t prefers = 0;
        oclshim_program_prefers_binary(ours.handle(), &prefers);
        return prefers != 0;
    }

    SharedTwin made(oclshim_program ours) {
        const Lock lock(mutex_);
        const Table::iterator found = table_.find(ours.id);
        if (found == table_.end())
            return nullptr;
        found->second.lastUse = ++clock_;
        return found->second.twin;
    }

    // Gives the lock under which the twin of `ours` is made.
    std::shared_ptr<std::mutex> enter(const ocl::Program &ours, const ocl::ProgramSource &source,
                                      const cv::String &flags) {
        const cv::String name = ocl::detail::textOrEmpty(oclshim_source_name, source.handle());
        const cv::String request =
            std::to_string(source.hash()) + '\0' + name + '\0' + flags + '\0' + source.buildOptions();
        std::unique_lock<std::mutex> lock(mutex_);
        const Table::const_iterator known = table_.find(ours.handle().id);
        if (known != table_.end())
            return known->second.making;
        const ocl::Program displaced = displacedBy(request);
        const std::shared_ptr<std::mutex> making = std::make_shared<std::mutex>();
        table_[ours.handle().id] = Entry{ours, nullptr, making, request, ++clock_};
        lock.unlock();
        forget(displaced);
        return making;
    }

    // What this request gave before a header was edited; or else, in a full table, the longest unused.
    ocl::Program displacedBy(const cv::String &request) const {
        const Entry *oldest = nullptr;
        for (const Table::value_type &item : table_) {
            const Entry &entry = item.second;
            if (entry.request == request)
                return entry.ours;
            if (!oldest || entry.lastUse < oldest->lastUse)
                oldest = &entry;
        }
        return oldest && table_.size() >= MAX_ENTRIES ? oldest->ours : ocl::Program();
    }

    void keep(const SharedTwin &twin) {
        const Lock lock(mutex_);
        const Table::iterator found = table_.find(twin->ours.handle().id);
        if (found != table_.end() && !found->second.twin)
            found->second.twin = twin;
    }

    std::mutex mutex_;
    Table table_;
    uint64_t clock_ = 0;
};

} // namespace detail
} // namespace opencv
} // namespace oclshim

#endif
