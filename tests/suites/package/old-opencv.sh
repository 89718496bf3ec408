# <oclshim/opencv.hpp> with old releases of OpenCV. conda-forge builds them without OpenCL, so nothing is run.
# shellcheck shell=bash disable=SC2154

# compile_with RELEASE INCLUDE_FOLDER
compile_with() {
    local prefix
    command -v micromamba >/dev/null || skip "it needs micromamba"
    prefix=$(OCLSHIM_TEST_DOWNLOADS=$DOWNLOADS "$root/scripts/fetch-conda.sh" "opencv-$1" "libopencv=$1")
    make -C "$root/tests/suites/opencv" old-headers "OUT=$PWD" "OPENCV=-isystem $prefix/$2"
}

test_the_header_compiles_with_opencv_3_4() { compile_with 3.4 include; }
test_the_header_compiles_with_opencv_4_2() { compile_with 4.2 include/opencv4; }

test_an_older_opencv_gets_one_error() {
    mkdir -p opencv2/core
    for numbers in "MAJOR=3 MINOR=3 REVISION=1" "EPOCH=2 MAJOR=4 MINOR=13 REVISION=0"; do
        tr ' =' '\n ' <<<"$numbers" | sed 's/^/#define CV_VERSION_/' >opencv2/core/version.hpp
        c++ -I. "-I$stage/include" -fsyntax-only -x c++ - <<<'#include <oclshim/opencv.hpp>' 2>errors && return 1
        [[ $(grep -c 'error:' errors) == 1 ]]
        grep 'needs OpenCV 3.4 or later' errors
    done
}
