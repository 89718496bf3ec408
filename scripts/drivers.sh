#!/usr/bin/env bash
# Finds the OpenCL drivers to test on. For each it writes build/drivers/NAME.env, the variables
# that select that driver alone, or NAME.missing, the reason why its tests are skipped.
# A failed install is an error. With CI=true, so is any missing driver but NVIDIA's.
# Usage: scripts/drivers.sh [NAME...]; the default is all but intel-gpu, amd-gpu and those in SKIP_DRIVERS.
set -euo pipefail
cd "$(dirname "$0")/.."
out=$PWD/build/drivers
downloads=${OCLSHIM_TEST_DOWNLOADS:-$PWD/build/downloads}
mkdir -p "$out"

usual=(pocl pocl-two pocl7 rusticl oclgrind intel nvidia mock)
required_in_ci=(pocl pocl-two pocl7 rusticl oclgrind intel mock intel-gpu amd-gpu)

# describe LIBRARY [VARIABLE=VALUE...]: writes the files that select the driver $name.
describe() {
    mkdir -p "$out/$name"
    echo "$1" >"$out/$name/driver.icd"
    # CUDA's loader needs the final slash.
    printf '%s\n' "OCL_ICD_VENDORS=$out/$name/" "${@:2}" >"$out/$name.env"
    rm -f "$out/$name.missing"
}

missing() {
    echo "$1" >"$out/$name.missing"
    rm -f "$out/$name.env"
    if [[ ${CI:-} == true && " ${required_in_ci[*]} " == *" $name "* ]]; then
        echo "CI needs the driver $name, but $1" >&2
        exit 1
    fi
}

install_failed() {
    echo "Installing the driver $name failed; the cause is above." >&2
    missing "its install failed; run scripts/drivers.sh $name"
    exit 1
}

# from_icd ICD_FILE DEBIAN_PACKAGE [VARIABLE=VALUE...]
from_icd() {
    if [[ -f $1 ]]; then describe "$(<"$1")" "${@:3}"; else missing "there is no $1; install $2"; fi
}

# from_conda PACKAGE ICD_NAME [VARIABLE=VALUE...]
from_conda() {
    local icd=$downloads/$name/etc/OpenCL/vendors/$2
    if [[ ! -f $icd ]]; then
        if ! command -v micromamba >/dev/null; then
            missing "micromamba is not on the PATH; install it, and $1 comes from conda-forge"
            return
        fi
        echo "Installing $1 from conda-forge into $downloads/$name"
        micromamba create -q -y -p "$downloads/$name" -c conda-forge "$1" >/dev/null || install_failed
        [[ -f $icd ]] || { echo "$1 has no $icd" >&2 && install_failed; }
    fi
    describe "$(<"$icd")" "${@:3}"
}

# without_gpu [VARIABLE=VALUE...]: see tests/support/gpu/gpu.hpp.
without_gpu() {
    local libraries=$downloads/$name/usr/lib/x86_64-linux-gnu
    if [[ $(uname -m) != x86_64 || ! -f /usr/share/keyrings/debian-archive-keyring.gpg ]]; then
        missing "it can be set up only on Debian, on x86-64"
        return
    fi
    [[ -d $downloads/$name ]] || scripts/fetch-gpu-driver.sh "$name" "$downloads/$name" || install_failed
    make -s -C tests/support/gpu "$name" LIBRARIES="$libraries" || install_failed
    describe "$PWD/build/tests/gpu/lib$name.so" "LD_LIBRARY_PATH=$libraries" "$@"
}

if (($# == 0)); then
    for name in "${usual[@]}"; do
        [[ " ${SKIP_DRIVERS:-} " == *" $name "* ]] || set -- "$@" "$name"
    done
fi
for name; do
    case $name in
    pocl) from_icd /etc/OpenCL/vendors/pocl.icd pocl-opencl-icd ;;
    pocl-two) from_icd /etc/OpenCL/vendors/pocl.icd pocl-opencl-icd "POCL_DEVICES=pthread basic" ;;
    pocl7) from_conda 'pocl-cpu>=7' pocl.icd ;;
    rusticl) from_icd /etc/OpenCL/vendors/rusticl.icd mesa-opencl-icd RUSTICL_ENABLE=llvmpipe ;;
    oclgrind)
        library=/usr/lib/oclgrind/liboclgrind-rt-icd.so
        if [[ -f $library ]]; then describe "$library"; else missing "there is no $library; install oclgrind"; fi
        ;;
    intel) from_conda intel-opencl-rt intel-ocl-cpu.icd "LD_LIBRARY_PATH=$downloads/intel/lib" ;;
    nvidia) if [[ -e /dev/nvidiactl ]]; then describe libnvidia-opencl.so.1; else missing "there is no NVIDIA GPU"; fi ;;
    mock) describe "$PWD/build/tests/libmock_icd.so" ;;
    # These debug keys choose a simulated Tiger Lake GPU, and discard the simulator's output.
    intel-gpu)
        without_gpu NEOReadDebugKeys=1 SetCommandStreamReceiver=1 ProductFamilyOverride=tgllp \
            AUBDumpCaptureFileName=/dev/null
        ;;
    amd-gpu) without_gpu "LLVM_PATH=$downloads/amd-gpu/usr/lib/llvm-17" ;;
    *) echo "There is no driver $name; the names are ${usual[*]} intel-gpu amd-gpu" >&2 && exit 2 ;;
    esac
done
