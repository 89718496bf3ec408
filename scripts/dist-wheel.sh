#!/usr/bin/env bash
# Makes a Python wheel from an installed tree, and prints its path. Nothing is compiled.
# Usage: scripts/dist-wheel.sh TREE PLATFORM_TAG DESTINATION
set -euo pipefail
(($# == 3)) || { echo "usage: $0 TREE PLATFORM_TAG DESTINATION" >&2 && exit 2; }
if ! command -v python3 >/dev/null; then
    echo "There is no python3, so no wheel was made." >&2
    exit
fi
mkdir -p "$3"
tree=$(realpath "$1")
to=$(realpath "$3")
cd "$(dirname "$0")/.."

scripts/packages.sh wheel >&2
export OCLSHIM_WHEEL_TREE=$tree OCLSHIM_WHEEL_PLATFORM=$2 HATCH_QUIET=1
build/python/wheel/bin/python -B -m hatchling build --target wheel --directory "$to" >&2
echo "$to/oclshim-$(grep -m 1 '^version = ' Cargo.toml | cut -d '"' -f 2)-py3-none-$2.whl"
