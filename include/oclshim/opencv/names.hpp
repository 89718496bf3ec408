// Part of <oclshim/opencv.hpp>: the rest of cv::ocl's names.
// SPDX-License-Identifier: MIT OR Apache-2.0

#ifndef OCLSHIM_OPENCV_NAMES_HPP
#define OCLSHIM_OPENCV_NAMES_HPP

#include "context.hpp"
#include "kernel.hpp"
#include "program.hpp"
#include "source.hpp"

// Inside namespace cv, a leftover `using namespace cv::ocl` would hide the names in `unqualified`, and
// silently bypass oclshim. Declaring ours inside cv too makes that an "ambiguous name" error.
namespace cv {
namespace oclshim_classes {
using ::oclshim::opencv::Context;
using ::oclshim::opencv::Kernel;
#if OCLSHIM_OPENCV_HAS_EXECUTION_CONTEXT
using ::oclshim::opencv::OpenCLExecutionContext;
#endif
using ::oclshim::opencv::Program;
using ::oclshim::opencv::ProgramSource;
} // namespace oclshim_classes
} // namespace cv

namespace oclshim {
namespace opencv {

// A qualified name is ours if we have one, and otherwise OpenCV's. That holds for those declared
// later too, such as a module's generated sources.
using namespace ::cv::ocl;

/// What to name in place of `cv::ocl` in a using-directive, which would otherwise find both Kernels.
namespace unqualified {

using namespace ::cv::oclshim_classes;

namespace internal = ::cv::ocl::internal;
using ::cv::ocl::attachContext;
using ::cv::ocl::buildOptionsAddMatrixDescription;
using ::cv::ocl::checkOptimalVectorWidth;
using ::cv::ocl::convertFromBuffer;
using ::cv::ocl::convertFromImage;
using ::cv::ocl::convertTypeStr;
using ::cv::ocl::Device;
using ::cv::ocl::finish;
using ::cv::ocl::getOpenCLAllocator;
using ::cv::ocl::getOpenCLErrorString;
using ::cv::ocl::getPlatfomsInfo;
using ::cv::ocl::haveAmdBlas;
using ::cv::ocl::haveAmdFft;
using ::cv::ocl::haveOpenCL;
using ::cv::ocl::haveSVM;
using ::cv::ocl::Image2D;
using ::cv::ocl::initializeContextFromHandle;
using ::cv::ocl::KernelArg;
using ::cv::ocl::kernelToStr;
using ::cv::ocl::memopTypeToStr;
using ::cv::ocl::OCL_VECTOR_DEFAULT;
using ::cv::ocl::OCL_VECTOR_MAX;
using ::cv::ocl::OCL_VECTOR_OWN;
using ::cv::ocl::OclVectorStrategy;
#if OCLSHIM_OPENCV_HAS_EXECUTION_CONTEXT
using ::cv::ocl::OpenCLExecutionContextScope;
#endif
using ::cv::ocl::Platform;
using ::cv::ocl::PlatformInfo;
using ::cv::ocl::predictOptimalVectorWidth;
using ::cv::ocl::predictOptimalVectorWidthMax;
using ::cv::ocl::Queue;
using ::cv::ocl::setUseOpenCL;
using ::cv::ocl::Timer;
using ::cv::ocl::typeToStr;
using ::cv::ocl::useOpenCL;
using ::cv::ocl::vecopTypeToStr;

} // namespace unqualified
} // namespace opencv
} // namespace oclshim

#endif
