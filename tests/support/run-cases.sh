#!/usr/bin/env bash
# Runs each `test_` function of these shell files in an empty folder outside the checkout, and counts.
# A case stops at the first command that fails. It has $root, $stage, and $here, the suite's folder.
# Usage: [ONLY=TEXT] run-cases.sh FILE...
# shellcheck disable=SC2034,SC2317
set -uo pipefail
here=$PWD
root=$(realpath "$(dirname "$0")/../..")
stage=$root/build/stage

skip() { echo "$1" >"$scratch/why" && exit 77; }

# use_driver NAME: for the rest of the case.
use_driver() {
    local described=$root/build/drivers/$1 variables
    [[ " ${SKIP_DRIVERS:-} " != *" $1 "* ]] || skip "this run leaves the driver $1 out; \`make suites\` runs it"
    [[ ! -f $described.missing ]] || skip "$(<"$described.missing")"
    mapfile -t variables <"$described.env"
    export "${variables[@]}"
}

# prints TEXT COMMAND...: it succeeds, and its output holds TEXT.
prints() {
    local output
    output=$("${@:2}" 2>&1) || { echo "$output" && return 1; }
    [[ $output == *"$1"* ]]
}

# lacks TEXT COMMAND...: it succeeds, and its output does not hold TEXT.
lacks() {
    local output
    output=$("${@:2}" 2>&1) || { echo "$output" && return 1; }
    [[ $output != *"$1"* ]]
}

# refuses TEXT COMMAND...: it fails, and its output holds TEXT.
refuses() {
    local output
    if output=$("${@:2}" 2>&1); then return 1; fi
    [[ $output == *"$1"* ]]
}

for file in "$@"; do
    # shellcheck source=/dev/null
    source "$here/$file"
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset MAKEFLAGS MAKELEVEL LD_LIBRARY_PATH OPENCL_LAYERS OCL_ICD_FILENAMES "${!OCLSHIM_@}"
umask 022

passed=0 failed=0 skipped=0
for name in $(compgen -A function test_ | grep -F "${ONLY:-}"); do
    mkdir "$scratch/$name"
    (
        set -ex
        cd "$scratch/$name"
        export XDG_CACHE_HOME=$PWD/.cache
        "$name"
    ) >"$scratch/log" 2>&1
    case $? in
    0) passed=$((passed + 1)) ;;
    77) skipped=$((skipped + 1)) && echo "skipped ${name#test_}, because $(<"$scratch/why")" ;;
    *) failed=$((failed + 1)) && echo "FAILED ${name#test_}" && tail -n 30 "$scratch/log" ;;
    esac
done
echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0 && passed > 0))
