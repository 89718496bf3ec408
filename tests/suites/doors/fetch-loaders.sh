#!/usr/bin/env bash
# Puts other people's loaders in FOLDER/NAME/libOpenCL.so.1, or the reason why not in FOLDER/NAME.missing.
# Usage: fetch-loaders.sh FOLDER
set -euo pipefail
root=$(cd "$(dirname "$0")/../../.." && pwd)
downloads=${OCLSHIM_TEST_DOWNLOADS:-$root/build/downloads}/loaders
to=$1
mkdir -p "$downloads" "$to"
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

from_pypi() {
    [[ -d $scratch/python ]] || python3 -m venv "$scratch/python"
    "$scratch/python/bin/pip" install -q --disable-pip-version-check --no-deps --only-binary :all: --target "$scratch/$name" "$1"
}

# Only Debian's unstable release has it, so it may be gone one day, or need a newer C library.
from_debian() {
    "$root/scripts/fetch-debian.sh" sid "$scratch/$name" "$1" &&
        ! ldd "$scratch/$name"/usr/lib/*/libOpenCL.so.1 2>&1 | grep 'not found'
}

for name in cuda wheel khronos; do
    if [[ ! -f $downloads/$name ]]; then
        echo "Downloading the loader $name into $downloads"
        case $name in
        cuda) from_pypi nvidia-cuda-opencl==13.4.92 ;;
        wheel) from_pypi pyopencl==2026.1.5 ;;
        khronos)
            if ! from_debian khronos-opencl-icd-libopencl1; then
                echo "Debian's khronos-opencl-icd-libopencl1 cannot be had for this machine" | tee "$to/$name.missing"
                continue
            fi
            ;;
        esac
        find "$scratch/$name" -type f -name 'libOpenCL*.so.1*' -exec cp {} "$downloads/$name" ';'
    fi
    install -D -C "$downloads/$name" "$to/$name/libOpenCL.so.1"
    ln -sf libOpenCL.so.1 "$to/$name/libOpenCL.so"
    rm -f "$to/$name.missing"
done
