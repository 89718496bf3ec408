#!/usr/bin/env bash
# Writes NAME.env, the variables that select arm64 PoCL, as scripts/drivers.sh does for this machine's drivers.
# Usage: describe-pocl.sh ABSOLUTE_NAME
set -euo pipefail
system=$("$(dirname "$0")/fetch-root.sh")
mkdir -p "$1"
# The path includes the arm64 root, since PoCL finds its files relative to it, and QEMU does not redirect those lookups.
echo "$system/usr/lib/aarch64-linux-gnu/libpocl.so.2" >"$1/driver.icd"
# PoCL links each kernel, with the cross compiler's linker and libraries.
printf '%s\n' "OCL_ICD_VENDORS=$1" COMPILER_PATH=/usr/aarch64-linux-gnu/bin \
    "LIBRARY_PATH=$(dirname "$(aarch64-linux-gnu-gcc -print-libgcc-file-name)"):/usr/aarch64-linux-gnu/lib" >"$1.env"
