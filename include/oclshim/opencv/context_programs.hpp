// Part of <oclshim/opencv.hpp>: OpenCV's copy of each of our programs.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
// OpenCV's Kernel takes only OpenCV's Program, which cannot adopt a cl_program. So the library gives
// a binary without loading it, and OpenCV loads that.

#ifndef OCLSHIM_OPENCV_CONTEXT_PROGRAMS_HPP
#define OCLSHIM_OPENCV_CONTEXT_PROGRAMS_HPP

#include "../ocl/platform.hpp"
#include "../ocl/program.hpp"
#include "build_log.hpp"
#include "context_data.hpp"
#include "source.hpp"

#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <vector>

namespace oclshim {
namespace opencv {
namespace detail {

struct ProgramPair {
    // Empty if OpenCV built it from a source whose content it hides.
    ocl::Program ours;
    cv::ocl::Program theirs;
};

// Null on failure.
typedef std::shared_ptr<const ProgramPair> SharedProgram;

inline SharedProgram pairOf(const ocl::Program &ours, const cv::ocl::Program &theirs) {
    return !theirs.getImpl() ? nullptr : std::make_shared<ProgramPair>(ProgramPair{ours, theirs});
}

inline SharedProgram noContext(cv::String *errmsg) {
    if (errmsg)
        *errmsg = "OpenCV has no OpenCL context; it uses a CPU only if OPENCV_OPENCL_DEVICE selects one, "
                  "as \":CPU:\" does";
    return nullptr;
}

// The programs of one OpenCV context. OpenCV makes a program in the calling thread's context, so the
// members that make a pair must be called while this one is current.
class ContextPrograms : public ContextData {
public:
    explicit ContextPrograms(void *native) : context(ocl::Context::fromHandle(native)) {}

    // Null if OpenCV has no context.
    static std::shared_ptr<ContextPrograms> current() { return of(cv::ocl::Context::getDefault()); }

    static std::shared_ptr<ContextPrograms> of(cv::ocl::Context &theirs) {
        return theirs.ptr() ? dataOf<ContextPrograms>(theirs) : nullptr;
    }

    // Every request for a source comes through here. `errmsg` may be null, and is untouched on success.
    static SharedProgram get(const ProgramSource &source, const cv::String &flags, cv::String *errmsg) {
        if (!source.isPaired() && source.getImpl())
            return get(ProgramSource(static_cast<const cv::ocl::ProgramSource &>(source)), flags, errmsg);
        if (!source.getImpl())
            return get(ocl::ProgramSource(), flags, errmsg);
        if (!source.pair_->ours.empty())
            return get(source.pair_->ours, flags, errmsg);
        cv::String unread;
        return pairOf(ocl::Program(),
                      cv::ocl::Context::getDefault().getProg(source, flags, errmsg ? *errmsg : unread));
    }

    static SharedProgram get(const ocl::ProgramSource &source, const cv::String &flags, cv::String *errmsg) {
        const std::shared_ptr<ContextPrograms> programs = current();
        return programs ? programs->request(source, flags, errmsg) : noContext(errmsg);
    }

    // The pair of a program from a bundle. If that was built from source, the copies of its headers are
    // gone by now, so OpenCV cannot build text that may include one.
    SharedProgram shareBundled(const ocl::Program &ours, cv::String &errmsg) {
        if (SharedProgram known = findPair(ours.handle()))
            return known;
        const ocl::ProgramSource &source = ours.source();
        const bool canBuildText =
            !source.empty() && isText(source) && source.source().find("include") == std::string::npos;
        return makePair(ours, std::to_string(ours.handle().id), canBuildText ? &source : nullptr, &errmsg);
    }

    template <class Name>
    SharedProgram reportFailure(Name name, const std::string &flags, oclshim_status status,
                                const std::string &log, cv::String *errmsg) {
        printer_.print(name, flags, status, log);
        if (errmsg)
            *errmsg = log;
        return nullptr;
    }

    // Has OpenCV load the binary of `ours`.
    SharedProgram load(const ocl::Program &ours, cv::String &errmsg) const {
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
        return !loaded.getImpl() ? failure(errmsg, "OpenCV could not load the program's binary. " + log)
                                 : pairOf(ours, loaded);
    }

    SharedProgram read(const cv::String &blob, const cv::String &flags) const {
        cv::String unread;
        const auto attempt = [&](const oclshim_program_options *options) -> ocl::Program {
            ocl::detail::ProgramHandle handle;
            oclshim_program_read(context.handle(), blob.c_str(), blob.size(), flags.c_str(), options,
                                 handle.out());
            return ocl::Program(handle.get());
        };
        const ocl::Program ours = attempt(ocl::detail::opencvOptions<OCLSHIM_PROGRAM_LOAD_LATER>());
        if (ours.empty())
            return nullptr;
        SharedProgram pair = load(ours, unread);
        // If the driver refuses the binary, this leaves its reason as the last error.
        if (!pair)
            attempt(ocl::detail::opencvOptions());
        return pair;
    }

    // The program of ours that is paired with `theirs`; empty if there is none here.
    ocl::Program find(const cv::ocl::Program &theirs) {
        const Lock lock(mutex_);
        for (const Table::value_type &entry : table_)
            if (entry.second.pair && entry.second.pair->theirs.getImpl() == theirs.getImpl())
                return entry.second.ours;
        return ocl::Program();
    }

    // Stops sharing `ours` and OpenCV's copy of it.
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
        SharedProgram pair;
        std::shared_ptr<std::mutex> making;
        // The source's hash and name, and the flags.
        std::string request;
        uint64_t lastUse;
    };
    typedef std::unordered_map<uint64_t, Entry> Table;
    // As many as the library shares in one context.
    enum { MAX_ENTRIES = 1024 };

    static SharedProgram failure(cv::String &errmsg, const cv::String &cause) {
        errmsg = cause;
        return nullptr;
    }

    SharedProgram request(const ocl::ProgramSource &source, const std::string &flags, cv::String *errmsg) {
        ocl::detail::ProgramHandle handle;
        std::string log;
        const oclshim_status status =
            ocl::detail::request<OCLSHIM_PROGRAM_LOAD_LATER>(context.handle(), source, flags, handle, log);
        if (status == OCLSHIM_OK)
            if (SharedProgram known = findPair(handle.get()))
                return known;
        const auto name = [&] { return ocl::detail::textOrEmpty(oclshim_source_name, source.handle()); };
        if (status != OCLSHIM_OK)
            return reportFailure(name, flags, status, log, errmsg);
        return makePair(ocl::Program(handle.get()),
                        std::to_string(source.hash()) + '\0' + name() + '\0' + flags + '\0' +
                            source.buildOptions(),
                        isText(source) ? &source : nullptr, errmsg);
    }

    // OpenCV loads the binary of `ours`, or else builds `text` if that is not null.
    SharedProgram makePair(const ocl::Program &ours, const std::string &request,
                           const ocl::ProgramSource *text, cv::String *errmsg) {
        const std::shared_ptr<std::mutex> making = addEntry(ours, request);
        const Lock lock(*making);
        if (SharedProgram known = findPair(ours.handle()))
            return known;
        cv::String cause;
        SharedProgram pair;
        if ((!text || prefersBinary(ours)) && !(pair = load(ours, cause))) {
            // The driver may have refused a cached binary. When the library loads that itself, it replaces
            // it.
            _cl_program *native = nullptr;
            if (oclshim_program_native(ours.handle(), &native) != OCLSHIM_OK)
                cause = oclshim_last_error();
            else if (prefersBinary(ours))
                pair = load(ours, cause);
        }
        // The same flags let the driver's own cache answer. An empty module name keeps OpenCV's cache out.
        if (!pair && text)
            pair = pairOf(ours, cv::ocl::Program(
                                    cv::ocl::ProgramSource("", "", text->source(), "none"),
                                    ocl::detail::textOrEmpty(oclshim_program_flags, ours.handle()), cause));
        if (pair)
            keep(pair);
        else if (errmsg)
            *errmsg = cause;
        return pair;
    }

    static bool isText(const ocl::ProgramSource &source) {
        uint32_t kind = OCLSHIM_SOURCE_TEXT;
        oclshim_source_kind(source.handle(), &kind);
        return kind == OCLSHIM_SOURCE_TEXT;
    }

    static bool prefersBinary(const ocl::Program &ours) {
        int32_t prefers = 0;
        oclshim_program_prefers_binary(ours.handle(), &prefers);
        return prefers != 0;
    }

    SharedProgram findPair(oclshim_program ours) {
        const Lock lock(mutex_);
        const Table::iterator found = table_.find(ours.id);
        if (found == table_.end())
            return nullptr;
        found->second.lastUse = ++clock_;
        return found->second.pair;
    }

    // Gives the lock under which the pair of `ours` is made.
    std::shared_ptr<std::mutex> addEntry(const ocl::Program &ours, const std::string &request) {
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

    // The program to drop: the one that this request gave before a header was edited, or else, if the
    // table is full, the least recently used.
    ocl::Program displacedBy(const std::string &request) const {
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

    void keep(const SharedProgram &pair) {
        const Lock lock(mutex_);
        const Table::iterator found = table_.find(pair->ours.handle().id);
        if (found != table_.end() && !found->second.pair)
            found->second.pair = pair;
    }

    std::mutex mutex_;
    Table table_;
    uint64_t clock_ = 0;
    BuildLogPrinter printer_;
};

} // namespace detail
} // namespace opencv
} // namespace oclshim

#endif
