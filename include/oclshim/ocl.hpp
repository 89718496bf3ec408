// OpenCV's cv::ocl program classes, on oclshim.
// SPDX-License-Identifier: MIT OR Apache-2.0
//
//     namespace ocl = oclshim::ocl; // was cv::ocl
//
//     std::string errmsg;
//     ocl::Program program = ocl::Context::getDefault().getProg(ocl::ProgramSource(text), flags, errmsg);
//
// It needs C++11 and -loclshim, and neither OpenCV nor the OpenCL headers. A program that does
// use OpenCV should include <oclshim/opencv.hpp>. The files under ocl/ are parts of this one.
//
// Objects are cheap to copy, and may be globals. Threads may share one, so long as none of them
// assigns to it or calls its create, read, set or release.

#ifndef OCLSHIM_OCL_HPP
#define OCLSHIM_OCL_HPP

#include "ocl/batch.hpp"
#include "ocl/bundle.hpp"
#include "ocl/context.hpp"
#include "ocl/device.hpp"
#include "ocl/error.hpp"
#include "ocl/platform.hpp"
#include "ocl/program.hpp"
#include "ocl/runtime.hpp"
#include "ocl/source.hpp"
#include "ocl/type_names.hpp"

#endif

// Outside the guard, since OpenCV may have been included since the first time.
#ifdef OPENCV_CORE_HPP
#include "ocl/opencv_exception.hpp"
#endif
