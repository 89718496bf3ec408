#!/usr/bin/env bash
# Finds the OpenCL drivers to test on. For each it writes build/drivers/NAME.env, the variables
# that select that driver alone, or NAME.missing, the reason why its tests are skipped.
set -euo pipefail
cd "$(dirname "$0")/.."
out=$PWD/build/drivers
downloads=${OCLSHIM_TEST_DOWNLOADS:-$PWD/build/downloads}
mkdir -p "$out"

# describe NAME LIBRARY [VARIABLE=VALUE...]
describe() {
    mkdir -p "$out/$1"
    echo "$2" >"$out/$1/driver.icd"
    printf '%s\n' "OCL_ICD_VENDORS=$out/$1" "${@:3}" >"$out/$1.env"
    rm -f "$out/$1.missing"
}

missing() {
    echo "$2" >"$out/$1.missing"
    rm -f "$out/$1.env"
}

# from_icd NAME ICD_FILE [VARIABLE=VALUE...]
from_icd() {
    if [[ -f $2 ]]; then describe "$1" "$(<"$2")" "${@:3}"; else missing "$1" "there is no $2"; fi
}

# from_conda NAME PACKAGE ICD_NAME [VARIABLE=VALUE...]
from_conda() {
    local icd=$downloads/$1/etc/OpenCL/vendors/$3
    if [[ ! -f $icd ]] && command -v micromamba >/dev/null; then
        echo "Installing $2 from conda-forge into $downloads/$1"
        micromamba create -q -y -p "$downloads/$1" -c conda-forge "$2" >/dev/null || true
    fi
    if [[ -f $icd ]]; then from_icd "$1" "$icd" "${@:4}"; else missing "$1" "it needs micromamba, and $2 from conda-forge"; fi
}

from_icd pocl /etc/OpenCL/vendors/pocl.icd
from_icd pocl-two /etc/OpenCL/vendors/pocl.icd "POCL_DEVICES=pthread basic"
from_icd rusticl /etc/OpenCL/vendors/rusticl.icd RUSTICL_ENABLE=llvmpipe
if oclgrind=$(compgen -G '/usr/lib/oclgrind/liboclgrind-rt-icd.so'); then
    describe oclgrind "$oclgrind"
else
    missing oclgrind "Oclgrind is not installed"
fi
if [[ -e /dev/nvidiactl ]]; then describe nvidia libnvidia-opencl.so.1; else missing nvidia "there is no NVIDIA GPU"; fi
from_conda pocl7 'pocl-cpu>=7' pocl.icd
from_conda intel intel-opencl-rt intel-ocl-cpu.icd "LD_LIBRARY_PATH=$downloads/intel/lib"
describe mock "$PWD/build/tests/libmock_icd.so"
