#!/usr/bin/env bash
# Builds oclshim for glibc 2.28 on an architecture, and prints the folder that holds what was built.
# Usage: [PROFILE=dev] [FEATURES=CARGO_OPTIONS] scripts/build-linux.sh x86_64|aarch64
set -euo pipefail
[[ $# == 1 && $1 =~ ^(x86_64|aarch64)$ ]] || { echo "usage: $0 x86_64|aarch64" >&2 && exit 2; }
cd "$(dirname "$0")/.."
target=$1-unknown-linux-gnu
profile=${PROFILE:-release}

[[ $1 == "$(uname -m)" ]] || scripts/packages.sh "$1" >&2
SYSROOT=$(scripts/fetch-glibc.sh "$1")
variable=${target//-/_}
export SYSROOT SYSROOT_CC=$1-linux-gnu-gcc CARGO_TARGET_DIR=$PWD/build/ports/cargo
export "CARGO_TARGET_${variable^^}_LINKER=$PWD/scripts/link-with-sysroot.sh"
read -ra features <<<"${FEATURES:-}"
scripts/with-rust.sh "$target" cargo build --locked "${features[@]}" --profile "$profile" >&2
echo "$CARGO_TARGET_DIR/$target/${profile/#dev/debug}"
