#!/usr/bin/env bash
# Writes NAME.env, the variables that select arm64 PoCL, as scripts/drivers.sh does for this machine's drivers.
# Usage: describe-pocl.sh ABSOLUTE_NAME
set -euo pipefail
system=$("$(dirname "$0")/fetch-root.sh")
mkdir -p "$1"
# A whole path, since PoCL looks for its files beside itself in ways that QEMU does not redirect.
echo "$system/usr/lib/aarch64-linux-gnu/libpocl.so.2" >"$1/driver.icd"
# PoCL links each kernel, with the cross compiler's linker and libraries.
printf '%s\n' "OCL_ICD_VENDORS=$1" COMPILER_PATH=/usr/aarch64-linux-gnu/bin \
    "LIBRARY_PATH=$(dirname "$(aarch64-linux-gnu-gcc -print-libgcc-file-name)"):/usr/aarch64-linux-gnu/lib" >"$1.env"
