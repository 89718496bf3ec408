// Spellings of cv::ocl, to be compiled after migrate_opencv.py has edited them.
#define OPENCV_TRAITS_ENABLE_DEPRECATED
#include <opencv2/core/opengl.hpp>
#include <type_traits>

struct Own {};
static_assert(cv::DataType<Own>::generic_type, "the macro above took effect");

#define IS_OURS(...) static_assert(std::is_same<__VA_ARGS__, oclshim::opencv::Kernel>::value, "")
// The script does not see through this macro.
#define THEIRS(name) cv::name

IS_OURS(cv::ocl::Kernel);
IS_OURS(::cv::ocl::Kernel);

namespace alias = cv::ocl;
IS_OURS(alias::Kernel);

inline cv::ocl::Context &context_of_opengl() {
    cv::ocl::Context &context = cv::ogl::ocl::initializeContextFromGL();
    return context;
}

namespace app {
namespace ocl {
struct Kernel {
    int own;
};
} // namespace ocl
static_assert(sizeof(ocl::Kernel::own), "");
} // namespace app

namespace directive {
using namespace ::cv::ocl;
IS_OURS(Kernel);
} // namespace directive

namespace cv {
namespace inside {
using namespace ocl;
IS_OURS(Kernel);
// clang-format off
struct Tight { public:ocl::Kernel kernel; };
// clang-format on
IS_OURS(decltype(Tight::kernel));
} // namespace inside

namespace written_for_1_0_0 {
using namespace THEIRS(ocl);
using namespace oclshim::opencv;
inline Kernel make(const ProgramSource &source, String &errmsg) {
    return Kernel("k", getProg(source, "", errmsg));
}
} // namespace written_for_1_0_0

namespace half_edited {
using namespace THEIRS(ocl);
using namespace ocl;
Kernel kernel;
} // namespace half_edited
} // namespace cv
