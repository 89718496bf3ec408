#!/usr/bin/env bash
# Downloads the oldest C library that the Linux packages run on, and prints its root folder.
# Usage: scripts/fetch-glibc.sh x86_64|aarch64
set -euo pipefail
folder=$("$(dirname "$0")/fetch-conda.sh" glibc-2.28 sysroot_linux-64=2.28 sysroot_linux-aarch64=2.28)
echo "$folder/$1-conda-linux-gnu/sysroot"
