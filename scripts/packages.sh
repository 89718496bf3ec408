#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that a job needs, and says which.
# Usage: scripts/packages.sh demo|test|bench|stress
set -euo pipefail

packages=(gcc libc6-dev pkg-config ocl-icd-opencl-dev opencl-headers)
peers=(g++ libopencv-imgproc-dev libboost-dev libboost-filesystem-dev libclblast-dev clblast-tests python3-pyopencl)
case $1 in
demo) compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null || packages+=(pocl-opencl-icd) ;;
bench) packages+=("${peers[@]}" pocl-opencl-icd python3) ;;
test | stress)
    packages+=("${peers[@]}" pocl-opencl-icd mesa-opencl-icd oclgrind)
    packages+=(clang-15 llvm-spirv-15 clang-format shellcheck libboost-test-dev)
    packages+=(cmake ninja-build git python3 strace valgrind)
    ;;
*) echo "usage: $0 demo|test|bench|stress" >&2 && exit 2 ;;
esac

if ! command -v apt-get >/dev/null; then
    echo "This is not Debian or Ubuntu; see that you have the equivalents of: ${packages[*]}" >&2
    exit 0
fi
missing=()
for package in "${packages[@]}"; do
    [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
done
((${#missing[@]})) || exit 0

echo "Installing missing system packages: ${missing[*]}"
as_root=()
((EUID == 0)) || as_root=(sudo)
"${as_root[@]}" apt-get update -qq
"${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
