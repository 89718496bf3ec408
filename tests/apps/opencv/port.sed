# The whole move from cv::ocl to oclshim, for `sed -E`. docs/migration.md has a copy.
1s/^(\xEF\xBB\xBF)?/&#include <oclshim\/opencv.hpp>\n/
s/using namespace ((::)?cv::)?ocl *;/using namespace oclshim::opencv::unqualified;/
s/= *(::)?cv::ocl *;/= oclshim::opencv;/
s/(^|[^:_[:alnum:]]|[^:]:)((::)?cv::)?ocl::/\1oclshim::opencv::/g
