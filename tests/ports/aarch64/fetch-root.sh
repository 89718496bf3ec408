#!/usr/bin/env bash
# Unpacks Debian's arm64 PoCL, the OpenCL loader and the libraries that they need, and prints the folder.
set -euo pipefail
root=$(realpath "$(dirname "$0")/../../..")
folder=${OCLSHIM_TEST_DOWNLOADS:-$root/build/downloads}/arm64-root
packages=(ocl-icd-libopencl1 ocl-icd-opencl-dev libpocl2 libclang-common-15-dev libclang-cpp15 libllvm15
    libbsd0 libc6 libedit2 libffi8 libgcc-s1 libhwloc15 libicu72 liblzma5 libmd0 libstdc++6 libtinfo6 libudev1 libxml2
    libz3-4 zlib1g)

if [[ ! -d $folder ]]; then
    echo "Downloading PoCL for arm64 into $folder" >&2
    mkdir -p "$(dirname "$folder")"
    # The folder is renamed into place last, so an interrupted download never looks complete.
    scratch=$(mktemp -d "$folder.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
    echo 'APT::Architectures:: "arm64";' >"$scratch/apt.conf"
    APT_CONFIG=$scratch/apt.conf "$root/scripts/fetch-debian.sh" bookworm "$scratch/root" libpocl2-common "${packages[@]/%/:arm64}" >&2
    mv -T "$scratch/root" "$folder"
fi
echo "$folder"
