#!/usr/bin/env bash
# Runs the C examples under Wine, on PoCL. The Makefile builds them, and runs this inside with-wine.sh.
set -euo pipefail
root=$(cd "$(dirname "$0")/../../.." && pwd)
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
cp -r "$root/examples-c/kernels" .
export OCLSHIM_CACHE_DIR=cache POCL_CACHE_DIR=$work/pocl

example() { "$root/scripts/with-driver.sh" pocl wine "$root/build/ports/windows/tests/examples/$1.exe" "${@:2}" </dev/null | tr -d '\r'; }

# expect TEXT EXAMPLE ARGUMENT...
expect() {
    local printed
    printed=$(example "${@:2}") && [[ $printed == *"$1"* ]] && return
    echo "FAILED $2, which did not print '$1':"$'\n'"$printed"
    exit 1
}

expect 'twice(21) = 42' compile_and_link
# The rest go through Wine's own OpenCL.dll, which cannot compile and link.
export WINEDLLOVERRIDES=${WINEDLLOVERRIDES/opencl=native/opencl=builtin}
expect 'Portable Computing Language' platforms
expect 'scale(7) = 42' build_and_write kernels/scale.cl scale.blob
expect 'scale(7) = 42' read_and_run scale.blob
expect 'scale(7) = 42' read_and_run_static scale.blob
expect 'scale(7) = 42' read_and_run_from_def scale.blob
echo "6 passed"
