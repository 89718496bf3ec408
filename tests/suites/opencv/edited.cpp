// Spellings of cv::ocl, to be compiled after the mechanical edit.
#include <type_traits>

#define IS_OURS(...) static_assert(std::is_same<__VA_ARGS__, oclshim::opencv::Kernel>::value, "")
// Which the edit passes over.
#define THEIRS(name) cv::name

IS_OURS(cv::ocl::Kernel);
IS_OURS(::cv::ocl::Kernel);

namespace alias = cv::ocl;
IS_OURS(alias::Kernel);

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
