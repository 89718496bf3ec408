// Part of <oclshim/opencv.hpp>: ProgramSource.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OPENCV_SOURCE_HPP
#define OCLSHIM_OPENCV_SOURCE_HPP

#include "../ocl/opencv_exception.hpp"
#include "../ocl/source.hpp"
#include "version.hpp"

#include <opencv2/core/ocl.hpp>
#include <opencv2/core/ocl_genbase.hpp>

#include <deque>
#include <memory>
#include <mutex>
#include <string>
#include <unordered_map>
#include <utility>
#include <vector>

namespace oclshim {
namespace opencv {
namespace detail {

// OpenCV hides a source's name, and its content too unless that came from a string. So each of its
// sources is paired with one of ours, which also spares hashing the text on every frame.
struct SourcePair {
    inline ~SourcePair();

    cv::ocl::ProgramSource theirs;
    // Empty if OpenCV hides the content.
    ocl::ProgramSource ours;
    // What `theirs` points to, for a binary that no caller owns.
    std::vector<unsigned char> bytes;
#if OCLSHIM_OPENCV_VERSION < 40000
    // Here cv::String is not std::string.
    ocl::detail::Lazy<cv::String> text;
#endif
};

typedef std::shared_ptr<const SourcePair> SharedSource;

// The live pairs, by the address of OpenCV's object, which cannot be reused while the pair holds it.
class SourcePairs {
public:
    static SourcePairs &all() { return ocl::detail::neverDestroyed<SourcePairs>(); }

    SharedSource add(cv::ocl::ProgramSource theirs, ocl::ProgramSource ours,
                     std::vector<unsigned char> bytes = std::vector<unsigned char>()) {
        const std::shared_ptr<SourcePair> pair = std::make_shared<SourcePair>();
        pair->theirs = std::move(theirs);
        pair->ours = std::move(ours);
        pair->bytes = std::move(bytes);
        const Lock lock(mutex_);
        live_[pair->theirs.getImpl()] = pair;
        return pair;
    }

    // Null for an empty source.
    SharedSource of(const cv::ocl::ProgramSource &theirs) {
        SharedSource pair = find(theirs);
        if (pair || !theirs.getImpl())
            return pair;
        const cv::String *const text = textOf(theirs);
        pair = add(theirs, text ? ocl::ProgramSource(*text) : ocl::ProgramSource());
        keepAmongRecent(pair, text ? text->size() : 0);
        return pair;
    }

    // OpenCV never frees the source that it makes for an entry, and so the pair stays too.
    SharedSource of(const cv::ocl::internal::ProgramEntry &entry) {
        const cv::ocl::ProgramSource &theirs = entry;
        const SharedSource known = find(theirs);
        if (known && !known->ours.empty())
            return known;
        const SharedSource pair =
            add(theirs, ocl::ProgramSource(entry.module, entry.name, entry.programCode, cv::String()));
        const Lock lock(mutex_);
        generated_.push_back(pair);
        return pair;
    }

    void removeIfDead(const cv::ocl::ProgramSource &theirs) {
        const Lock lock(mutex_);
        const Table::iterator found = live_.find(theirs.getImpl());
        if (found != live_.end() && found->second.expired())
            live_.erase(found);
    }

private:
    typedef std::lock_guard<std::mutex> Lock;
    typedef std::unordered_map<const void *, std::weak_ptr<const SourcePair>> Table;
    enum { MAX_RECENT_BYTES = 4 << 20, BYTES_PER_PAIR = 4096 };

    // Null if OpenCV hides it. The only way to find that out is to catch OpenCV's exception.
    static const cv::String *textOf(const cv::ocl::ProgramSource &theirs) {
#if OCLSHIM_HAS_EXCEPTIONS
        try {
            return &theirs.source();
        } catch (const cv::Exception &) {
            return nullptr;
        }
#else
        static_cast<void>(theirs);
        return nullptr;
#endif
    }

    SharedSource find(const cv::ocl::ProgramSource &theirs) {
        const Lock lock(mutex_);
        const Table::const_iterator found = live_.find(theirs.getImpl());
        return found == live_.end() ? nullptr : found->second.lock();
    }

    // Nothing tells us when the caller is done with a source of OpenCV's, so the latest few are kept.
    void keepAmongRecent(const SharedSource &pair, size_t textSize) {
        // Declared first, since a pair's destructor takes the lock.
        std::vector<SharedSource> dropped;
        const Lock lock(mutex_);
        for (; recentBytes_ > MAX_RECENT_BYTES; recent_.pop_front()) {
            dropped.push_back(recent_.front().first);
            recentBytes_ -= recent_.front().second;
        }
        recent_.emplace_back(pair, textSize + BYTES_PER_PAIR);
        recentBytes_ += recent_.back().second;
    }

    std::mutex mutex_;
    Table live_;
    std::vector<SharedSource> generated_;
    std::deque<std::pair<SharedSource, size_t>> recent_;
    size_t recentBytes_ = 0;
};

inline SourcePair::~SourcePair() { SourcePairs::all().removeIfDead(theirs); }

class ContextPrograms;

} // namespace detail

/// OpenCV's `ProgramSource`, with its name and content known to oclshim.
class ProgramSource : public cv::ocl::ProgramSource {
public:
    /// An empty object.
    ProgramSource() noexcept {}
    /// OpenCL C text, which messages call "module/name". oclshim ignores `codeHash`, and hashes the text.
    explicit ProgramSource(const cv::String &module, const cv::String &name, const cv::String &codeStr,
                           const cv::String &codeHash)
        : ProgramSource(pairText(ocl::ProgramSource(module, name, codeStr, codeHash), module, name, codeStr,
                                 codeHash)) {}
    /// OpenCL C text with no name. It is cached like any other.
    explicit ProgramSource(const cv::String &prog)
        : ProgramSource(cv::String(), cv::String(), prog, cv::String()) {}
    /// The same, from a C string. Throws on null.
    explicit ProgramSource(const char *prog) : ProgramSource(ocl::ProgramSource(prog)) {}
    /// A source that OpenCV's build generated, such as `ocl::imgproc::resize_oclsrc`.
    ProgramSource(const cv::ocl::internal::ProgramEntry &entry)
        : ProgramSource(detail::SourcePairs::all().of(entry)) {}
    /// OpenCV's source. Unless that was made from a string or by this class, OpenCV hides its
    /// content, and builds it without oclshim.
    ProgramSource(const cv::ocl::ProgramSource &prog) : ProgramSource(detail::SourcePairs::all().of(prog)) {}
    /// A source of <oclshim/ocl.hpp>, such as a SPIR-V module.
    explicit ProgramSource(const ocl::ProgramSource &prog) : ProgramSource(pairOurs(prog)) {}

    /// A driver's raw binary. oclshim copies the bytes. Throws if there are none.
    static ProgramSource fromBinary(const cv::String &module, const cv::String &name,
                                    const unsigned char *binary, const size_t size,
                                    const cv::String &buildOptions = cv::String()) {
        return ProgramSource(detail::SourcePairs::all().add(
            Theirs::fromBinary(module, name, binary, size, buildOptions),
            ocl::ProgramSource::fromBinary(module, name, binary, size, buildOptions)));
    }
    /// SPIR bitcode, likewise; "-x spir -spir-std=1.2" is added to flags that lack it.
    static ProgramSource fromSPIR(const cv::String &module, const cv::String &name,
                                  const unsigned char *binary, const size_t size,
                                  const cv::String &buildOptions = cv::String()) {
        return ProgramSource(detail::SourcePairs::all().add(
            Theirs::fromSPIR(module, name, binary, size, buildOptions),
            ocl::ProgramSource::fromSPIR(module, name, binary, size, buildOptions)));
    }

    /// Its text, also of a generated source. Throws if it is empty, or is not text.
    const cv::String &source() const {
        if (!isPaired() || pair_->ours.empty())
            return Theirs::source();
#if OCLSHIM_OPENCV_VERSION < 40000
        return pair_->text.get([this] { return cv::String(pair_->ours.source()); });
#else
        return pair_->ours.source();
#endif
    }
    /// As `ocl::ProgramSource::hash`.
    hash_t hash() const { return ours().hash(); }

private:
    friend class detail::ContextPrograms;
    typedef cv::ocl::ProgramSource Theirs;

    explicit ProgramSource(detail::SharedSource pair)
        : Theirs(pair ? pair->theirs : Theirs()), pair_(std::move(pair)) {}

    // False once another source has been assigned through a reference to the base class.
    bool isPaired() const { return pair_ && pair_->theirs.getImpl() == getImpl(); }

    ocl::ProgramSource ours() const {
        const detail::SharedSource pair = detail::SourcePairs::all().of(*this);
        return pair ? pair->ours : ocl::ProgramSource();
    }

    static detail::SharedSource pairText(const ocl::ProgramSource &own, const cv::String &module,
                                         const cv::String &name, const cv::String &text,
                                         const cv::String &codeHash) {
        // Without a hash, OpenCV would compute one of its own, more slowly.
        const bool usesOurHash = codeHash.empty() && own.fault().empty();
        return detail::SourcePairs::all().add(
            Theirs(module, name, text, usesOurHash ? cv::String(std::to_string(own.hash())) : codeHash), own);
    }

    static detail::SharedSource pairOurs(const ocl::ProgramSource &own) {
        if (own.empty())
            return nullptr;
        uint32_t kind = OCLSHIM_SOURCE_TEXT;
        oclshim_source_kind(own.handle(), &kind);
        if (kind == OCLSHIM_SOURCE_TEXT)
            return pairText(own, cv::String(), cv::String(), own.source(), cv::String());
        std::vector<unsigned char> bytes;
        ocl::detail::check(ocl::detail::fetch(bytes, oclshim_source_bytes, own.handle()), "ProgramSource");
        const Theirs theirs = Theirs::fromBinary("", "", bytes.data(), bytes.size(), own.buildOptions());
        return detail::SourcePairs::all().add(theirs, own, std::move(bytes));
    }

    detail::SharedSource pair_;
};

} // namespace opencv
} // namespace oclshim

#endif
