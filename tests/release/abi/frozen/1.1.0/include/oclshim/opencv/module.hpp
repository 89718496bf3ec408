// Part of <oclshim/opencv.hpp>: keeping a plug-in's code in memory.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OPENCV_MODULE_HPP
#define OCLSHIM_OPENCV_MODULE_HPP

#ifdef __ELF__
#include <dlfcn.h>
#endif

namespace oclshim {
namespace opencv {
namespace detail {

// OpenCV's context never lets go of the type of what was attached to it, and outlives a plug-in.
#if defined(__ELF__) && defined(__PIC__) && !defined(__PIE__)
// Weak, so that an old glibc needs no -ldl. The library has loaded that.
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

} // namespace detail
} // namespace opencv
} // namespace oclshim

#endif
