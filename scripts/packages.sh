#!/usr/bin/env bash
# Installs the Debian or Ubuntu packages that a job needs, and its tools from PyPI, and prints what it installs.
# Usage: scripts/packages.sh demo|test|lint|bench|stress|gpu|apps|piglit|aarch64|qemu|windows|emulators|conan|wheel|wheel-test
set -euo pipefail

packages=(gcc libc6-dev pkg-config ocl-icd-opencl-dev opencl-headers)
peers=(g++ libopencv-imgproc-dev libboost-dev libboost-filesystem-dev libclblast-dev clblast-tests python3-pyopencl)
case ${1:-} in
demo) compgen -G '/etc/OpenCL/vendors/*.icd' >/dev/null || packages+=(pocl-opencl-icd) ;;
lint) packages=(clang-format shellcheck python3 python3-venv) ;;
bench) packages+=("${peers[@]}" pocl-opencl-icd python3 python3-pyfai) ;;
test | stress)
    packages+=("${peers[@]}" pocl-opencl-icd mesa-opencl-icd oclgrind)
    packages+=(clang-15 llvm-spirv-15 libboost-test-dev)
    packages+=(cmake ninja-build git python3 python3-venv strace valgrind)
    ;;
# The drivers are unpacked by fetch-gpu-driver.sh; these are the libraries that they share with the system.
gpu) packages+=(g++ binutils patchelf libdrm-amdgpu1 libedit2 libelf1 libffi8 libnuma1 libxml2 libz3-4) ;;
apps)
    packages+=(pocl-opencl-icd python3 python3-venv python3-pyfai python3-pyopencl python3-simtk libopenmm-plugins)
    packages+=(gegl hashcat ffmpeg darktable default-jdk-headless liblwjgl-java)
    ;;
piglit) packages+=(pocl-opencl-icd python3 piglit) ;;
aarch64) packages=(g++-aarch64-linux-gnu) ;;
qemu) packages+=(g++-aarch64-linux-gnu qemu-user-static clang-15 llvm-spirv-15 pocl-opencl-icd) ;;
windows)
    packages+=(g++-mingw-w64-x86-64-posix pocl-opencl-icd g++ clang-15 llvm-spirv-15 libboost-dev zip unzip)
    # The preloader reserves the addresses that Windows fixes. Without it, Linux puts the heap there in about one
    # process of 4,000, which then ends with "failed to map the shared user data".
    packages+=(wine wine64 wine64-preloader)
    ;;
emulators)
    packages=(python3 python3-venv)
    command -v npm >/dev/null || packages+=(npm)
    ;;
conan) packages=(cmake python3 python3-venv) ;;
wheel | wheel-test) packages=(python3 python3-venv) ;;
*) echo "usage: $0 demo|test|lint|bench|stress|gpu|apps|piglit|aarch64|qemu|windows|emulators|conan|wheel|wheel-test" >&2 && exit 2 ;;
esac

install_system_packages() {
    if ! command -v apt-get >/dev/null; then
        echo "This is not Debian or Ubuntu; see that you have the equivalents of: $*" >&2
        return
    fi
    local package missing=() as_root=()
    for package; do
        [[ $(dpkg-query -W -f '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] || missing+=("$package")
    done
    ((${#missing[@]})) || return 0

    echo "Installing missing system packages: ${missing[*]}"
    ((EUID == 0)) || as_root=(sudo)
    "${as_root[@]}" apt-get update -qq
    "${as_root[@]}" env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends "${missing[@]}" >/dev/null
}

# install_from_pypi NAME REQUIREMENT...: installs into a virtual environment, and links build/python/NAME to it.
install_from_pypi() {
    local root folder
    root=$(cd "$(dirname "$0")/.." && pwd)
    folder=${OCLSHIM_TEST_DOWNLOADS:-$root/build/downloads}/python-$1
    if [[ $(cat "$folder/installed" 2>/dev/null) != "${*:2}" ]]; then
        echo "Installing ${*:2} from PyPI into $folder"
        python3 -m venv --clear "$folder"
        "$folder/bin/pip" install -q --disable-pip-version-check "${@:2}"
        echo "${*:2}" >"$folder/installed"
    fi
    mkdir -p "$root/build/python"
    ln -sfn "$folder" "$root/build/python/$1"
}

install_system_packages "${packages[@]}"
case $1 in
conan) install_from_pypi conan 'conan>=2,<3' ;;
# Pinned, since a newer linter may object to code that has not changed.
lint) install_from_pypi lint ruff==0.17.8 mypy==2.5.0 ;;
apps) install_from_pypi pyopencl pyopencl mako ;;
wheel) install_from_pypi wheel 'hatchling>=1.27,<2' ;;
wheel-test) install_from_pypi wheel-test pyopencl==2026.1.5 opencv-python-headless==5.1.0.95 ;;
esac
