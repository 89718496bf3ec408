// Part of <oclshim/ocl.hpp>: building many programs at once. OpenCV has nothing like it.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OCL_BATCH_HPP
#define OCLSHIM_OCL_BATCH_HPP

#include "program.hpp"

#include <chrono>
#include <exception>
#include <functional>
#include <vector>

namespace oclshim {
namespace ocl {

/// One program to build: the arguments of `Context::getProg`.
struct BatchItem {
    ProgramSource source;
    String flags;
};

/// How to build a batch.
struct BatchOptions {
    /// The most workers at once, up to 256; 0 is one for each core, up to 8.
    size_t jobs = 0;
    /// The time allowed for each program in a worker; 0 is ten minutes.
    std::chrono::milliseconds timeout{0};
    /// The `oclshim` command to start as a worker; "" finds it as `oclshim_batch_build` does.
    String worker;
    /// Called on the calling thread: at the start, as each program ends, and several times a second
    /// while workers compile. Return false to cancel. If it throws, the batch is cancelled, and
    /// `buildBatch` throws the same once the workers have ended.
    std::function<bool(size_t done, size_t total)> progress;
};

/// What became of one `BatchItem`.
struct BatchOutcome {
    /// Empty unless `status` is `OCLSHIM_OK`.
    Program program;
    /// An OpenCL or oclshim status, such as `CL_BUILD_PROGRAM_FAILURE` or `OCLSHIM_ERROR_CANCELLED`.
    oclshim_status status = OCLSHIM_OK;
    /// The build log, warnings included; for a failure that has none, the cause.
    String log;
};

/// What became of a batch.
struct BatchResult {
    /// One for each item, in order.
    std::vector<BatchOutcome> outcomes;
    /// The number of workers that ran side by side: 0 if none was needed, or none could be had.
    size_t workerCount = 0;
    /// Why no worker could be had, if programs were compiled in this process for that reason.
    String fallbackMessage;
};

namespace detail {

// Calls the user's progress function. An exception must not cross the library, so it is saved for later.
struct ProgressRelay {
    static int32_t call(size_t done, size_t total, void *self) noexcept {
        ProgressRelay &relay = *static_cast<ProgressRelay *>(self);
#if OCLSHIM_HAS_EXCEPTIONS
        try {
            return !relay.progress(done + relay.refused, total + relay.refused);
        } catch (...) {
            relay.thrown = std::current_exception();
            return 1;
        }
#else
        return !relay.progress(done + relay.refused, total + relay.refused);
#endif
    }

    const std::function<bool(size_t, size_t)> &progress;
    // Items whose source has a fault, and which the library does not see.
    size_t refused;
    std::exception_ptr thrown;
};

inline BatchOutcome outcomeAt(oclshim_batch batch, size_t index, const char *function) {
    BatchOutcome outcome;
    ProgramHandle program;
    outcome.status = oclshim_batch_program(batch, index, program.out());
    outcome.program = Program(program.get());
    outcome.log = textOrThrow(function, oclshim_batch_build_log, batch, index);
    return outcome;
}

} // namespace detail

/// Gets each program as `context.getProg` would, compiling the misses side by side in worker processes.
/// A program that fails, or crashes or hangs the compiler, fails alone. Throws if `context` or a source
/// is empty, or an option is out of range.
inline BatchResult buildBatch(const Context &context, const std::vector<BatchItem> &items,
                              const BatchOptions &options = BatchOptions()) {
    const char *const function = "buildBatch";
    detail::require(!context.empty(), "the Context is empty", function);
    detail::require(options.timeout.count() >= 0, "the timeout is negative", function);
    std::vector<oclshim_source> sources;
    std::vector<String> flags;
    for (const BatchItem &item : items) {
        detail::require(!item.source.empty(), "an item's ProgramSource is empty", function);
        if (item.source.fault().empty()) {
            sources.push_back(item.source.handle());
            flags.emplace_back(detail::JoinedFlags(item.flags, item.source.buildOptions()).c_str());
        }
    }
    std::vector<const char *> flagPointers;
    for (const String &text : flags)
        flagPointers.push_back(text.c_str());

    detail::ProgressRelay relay = {options.progress, items.size() - sources.size(), nullptr};
    oclshim_batch_options raw = oclshim_batch_options();
    raw.size = sizeof raw;
    raw.jobs = options.jobs;
    raw.timeout_milliseconds = static_cast<uint64_t>(options.timeout.count());
    raw.worker = options.worker.empty() ? nullptr : options.worker.c_str();
    raw.program_options = detail::opencvOptions();
    raw.progress = options.progress ? detail::ProgressRelay::call : nullptr;
    raw.user_data = &relay;
    detail::Handle<oclshim_batch, oclshim_batch_retain, oclshim_batch_release> batch;
    const oclshim_status status = oclshim_batch_build(context.handle(), sources.data(), flagPointers.data(),
                                                      sources.size(), &raw, batch.out());
    if (relay.thrown)
        std::rethrow_exception(relay.thrown);
    detail::check(status, function);

    BatchResult result;
    size_t next = 0;
    for (const BatchItem &item : items) {
        BatchOutcome refusal;
        refusal.status = item.source.faultStatus();
        refusal.log = item.source.fault();
        result.outcomes.push_back(refusal.log.empty() ? detail::outcomeAt(batch.get(), next++, function)
                                                      : refusal);
    }
    detail::check(oclshim_batch_worker_count(batch.get(), &result.workerCount), function);
    result.fallbackMessage = detail::textOrThrow(function, oclshim_batch_fallback_message, batch.get());
    return result;
}

} // namespace ocl
} // namespace oclshim

#endif
