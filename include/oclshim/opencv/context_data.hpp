// Part of <oclshim/opencv.hpp>: keeping one object for each of OpenCV's contexts.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OPENCV_CONTEXT_DATA_HPP
#define OCLSHIM_OPENCV_CONTEXT_DATA_HPP

#include "../ocl/detail.hpp"
#include "version.hpp"

#include <opencv2/core/ocl.hpp>

#include <list>
#include <memory>
#include <mutex>

#ifdef __ELF__
#include <dlfcn.h>
#endif

namespace oclshim {
namespace opencv {
namespace detail {

#if OCLSHIM_OPENCV_HAS_USER_CONTEXT

// OpenCV's context keeps a pointer to the type of what is attached to it, and outlives a plug-in.
#if defined(__ELF__) && defined(__PIC__) && !defined(__PIE__)
// Weak, so that an old glibc needs no -ldl. liboclshim has loaded libdl already.
static decltype(dladdr) weakDladdr __attribute__((weakref("dladdr")));
static decltype(dlopen) weakDlopen __attribute__((weakref("dlopen")));

inline void keepThisModuleLoaded() {
    Dl_info module;
    if (weakDladdr && weakDlopen && weakDladdr("any constant of this module", &module))
        weakDlopen(module.dli_fname, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE);
}
#else
inline void keepThisModuleLoaded() {}
#endif

typedef cv::ocl::Context::UserContext ContextData;

// The context's `Data`, which is made from its cl_context at the first call and lasts as long as it does.
template <class Data> std::shared_ptr<Data> dataOf(cv::ocl::Context &context) {
    const auto attached = [&] {
        return std::static_pointer_cast<Data>(context.getUserContext(typeid(Data)));
    };
    if (std::shared_ptr<Data> known = attached())
        return known;
    struct AttachMutex : std::mutex {};
    const std::lock_guard<std::mutex> lock(ocl::detail::neverDestroyed<AttachMutex>());
    if (!attached()) {
        keepThisModuleLoaded();
        context.setUserContext(std::make_shared<Data>(context.ptr()));
    }
    return attached();
}

#else

struct ContextData {};

// These releases do not tell us when a context goes, so the `Data` of the last few is kept. Each
// retains its cl_context, so that no other can have that address.
template <class Data> std::shared_ptr<Data> dataOf(cv::ocl::Context &context) {
    const size_t maxContexts = 8;
    struct Recent {
        std::mutex mutex;
        std::list<std::pair<void *, std::shared_ptr<Data>>> items;
    };
    Recent &recent = ocl::detail::neverDestroyed<Recent>();
    const std::lock_guard<std::mutex> lock(recent.mutex);
    auto found = recent.items.begin();
    while (found != recent.items.end() && found->first != context.ptr())
        ++found;
    if (found == recent.items.end())
        recent.items.emplace_front(context.ptr(), std::make_shared<Data>(context.ptr()));
    else
        recent.items.splice(recent.items.begin(), recent.items, found);
    if (recent.items.size() > maxContexts)
        recent.items.pop_back();
    return recent.items.front().second;
}

#endif

} // namespace detail
} // namespace opencv
} // namespace oclshim

#endif
