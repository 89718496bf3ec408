#!/usr/bin/env bash
# Compiles the headers and their tests against conda-forge's newest OpenCV 4 and 5. Those builds have
# no OpenCL, so nothing is run.
# Usage: newer.sh DOWNLOADS_FOLDER OUTPUT_FOLDER
set -euo pipefail
if ! command -v micromamba >/dev/null; then
    echo "skipped the newer OpenCVs, because they need micromamba"
    exit 0
fi
for major in 4 5; do
    prefix=$1/opencv-$major
    [[ -d $prefix/include ]] || micromamba create -q -y --no-deps -p "$prefix" -c conda-forge "libopencv=$major" >/dev/null
    make --no-print-directory -s -C "$(dirname "$0")/../../suites/opencv" headers OUT="$2/opencv-$major" \
        OPENCV="-isystem $prefix/include/opencv$major" OLDEST="c++$((major == 4 ? 11 : 17))"
    echo "compiled, and not run, with $(basename "$prefix"/conda-meta/libopencv-*.json | cut -d- -f1,2)"
done
