#!/usr/bin/env bash
# Unpacks Debian's build of Intel's or AMD's GPU driver into a new folder, patched so that it loads on Debian 12.
# Usage: scripts/fetch-gpu-driver.sh intel-gpu|amd-gpu FOLDER
set -euo pipefail
if (($# != 2)) || [[ ! $1 =~ ^(intel|amd)-gpu$ ]]; then
    echo "usage: $0 intel-gpu|amd-gpu FOLDER" >&2
    exit 2
fi
scripts=$(dirname "$0")
"$scripts/packages.sh" gpu
echo "Downloading the driver $1 into $2"
mkdir -p "$(dirname "$2")"
# The folder is renamed into place last, so an interrupted download never looks complete.
scratch=$(mktemp -d "$2.XXXXXX")
trap 'rm -rf "$scratch"' EXIT
root=$scratch/root

# Patches the libraries in a folder to depend on libbackport.so instead of Debian 13's C and C++ libraries.
backport() {
    local libraries library
    mapfile -t libraries < <(find "$1" -type f -name '*.so*')
    # libbackport.so must define every symbol version that they ask for. Most symbols come from the system's libraries.
    readelf --version-info "${libraries[@]}" | grep -oE '(GLIBC|GLIBCXX|CXXABI)_[A-Z0-9_.]+' | sort -u |
        sed 's/$/ {};/' >"$scratch/versions"
    "${CXX:-g++}" -Wall -Wextra -Werror -shared -fPIC "-Wl,--version-script=$scratch/versions" \
        "$scripts/../tests/support/gpu/backport.cpp" -o "$1/libbackport.so"
    for library in "${libraries[@]}"; do
        patchelf --replace-needed libc.so.6 libbackport.so --replace-needed libm.so.6 libbackport.so \
            --replace-needed libstdc++.so.6 libbackport.so "$library"
    done
}

if [[ $1 == intel-gpu ]]; then
    "$scripts/fetch-debian.sh" bookworm "$root" intel-opencl-icd libigdgmm12 libigc1 libigdfcl1 \
        libopencl-clang14 libclang-cpp14 libllvm14 libllvmspirvlib14
else
    "$scripts/fetch-debian.sh" trixie "$root" rocm-opencl-icd libhsa-runtime64-1 libhsakmt1 libamd-comgr2 \
        libllvm17t64 libclang-common-17-dev
    backport "$root/usr/lib/x86_64-linux-gnu"
    # The compiler's precompiled header has a fixed path to clang's folder. tests/support/gpu/amd.cpp opens the
    # unpacked folder as descriptor 99, so that this path of the same length leads there.
    LC_ALL=C sed -i --follow-symlinks 's|/usr/lib/llvm-17/lib/clang|/proc/self/fd/99/lib/clang|g' \
        "$root/usr/lib/x86_64-linux-gnu/libamd_comgr.so.2"
fi
mv -T "$root" "$2"
