// Part of <oclshim/opencv.hpp>: which release of OpenCV it is compiled with.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OPENCV_VERSION_HPP
#define OCLSHIM_OPENCV_VERSION_HPP

#include <opencv2/core/version.hpp>

// 4.5.2 is 40502. A test sets it lower, to run the code for old releases on a new one.
#ifndef OCLSHIM_OPENCV_VERSION
#ifdef CV_VERSION_EPOCH
// OpenCV 2.4 calls the 2 its epoch, and the 4 its major version.
#define OCLSHIM_OPENCV_VERSION (CV_VERSION_EPOCH * 10000 + CV_VERSION_MAJOR * 100)
#else
#define OCLSHIM_OPENCV_VERSION (CV_VERSION_MAJOR * 10000 + CV_VERSION_MINOR * 100 + CV_VERSION_REVISION)
#endif
#endif

#define OCLSHIM_OPENCV_HAS_EXECUTION_CONTEXT (OCLSHIM_OPENCV_VERSION >= 40500)
#define OCLSHIM_OPENCV_HAS_USER_CONTEXT (OCLSHIM_OPENCV_VERSION >= 40503)

#endif
