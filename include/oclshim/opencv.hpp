// OpenCV's cv::ocl, with oclshim building its programs.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
//     cv::ocl::Kernel kernel("blur", source, "-D RADIUS=3");          // before
//     oclshim::opencv::Kernel kernel("blur", source, "-D RADIUS=3");  // after
//
//     using namespace cv::ocl;                                        // before
//     using namespace oclshim::opencv::unqualified;                   // after
//
// ProgramSource, Program, Kernel, Context and OpenCLExecutionContext derive from OpenCV's, and
// convert from them. Every other name is OpenCV's own. Programs are built in the context that
// OpenCV has for the calling thread. Threads may share an object that none of them changes.
//
// It needs C++11, OpenCV 3.4 or later, -loclshim and -lopencv_core. The files under opencv/ are
// parts of this one.

#ifndef OCLSHIM_OPENCV_HPP
#define OCLSHIM_OPENCV_HPP

#include "opencv/version.hpp"

#if OCLSHIM_OPENCV_VERSION < 30400
#error                                                                                                       \
    "<oclshim/opencv.hpp> needs OpenCV 3.4 or later. With an older one, use `oclshim run` or <oclshim/ocl.hpp>."
#else
#include "ocl.hpp"
#include "opencv/bundle.hpp"
#include "opencv/context.hpp"
#include "opencv/functions.hpp"
#include "opencv/kernel.hpp"
#include "opencv/names.hpp"
#include "opencv/program.hpp"
#include "opencv/source.hpp"
#endif

#endif
