#!/usr/bin/env bash
# Runs each `test_` function of these files in an empty folder outside the checkout, and counts.
# Usage: [ONLY=TEXT] run.sh FILE...
set -uo pipefail
here=$(realpath "$(dirname "$0")")
root=$(realpath "$here/../..")
# shellcheck source=tests/package/steps.sh
source "$here/steps.sh"
for file in "$@"; do
    # shellcheck source=/dev/null
    source "$here/$file"
done

scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT
unset MAKEFLAGS MAKELEVEL LD_LIBRARY_PATH OPENCL_LAYERS "${!OCLSHIM_@}"
export XDG_CACHE_HOME=$scratch/cache OCLSHIM_CACHE=off
# The real driver that starts fastest, if it is there.
driver=$root/build/drivers/rusticl.env
[[ -f $driver ]] || driver=$root/build/drivers/pocl.env
mapfile -t variables <"$driver" || exit
export "${variables[@]}"

passed=0 failed=0 skipped=0
for name in $(compgen -A function test_ | grep -F "${ONLY:-}"); do
    mkdir "$scratch/$name"
    (set -ex; cd "$scratch/$name"; "$name") >"$scratch/log" 2>&1
    case $? in
    0) passed=$((passed + 1)) ;;
    77) skipped=$((skipped + 1)) && echo "skipped ${name#test_}, because $(<"$scratch/$name/why")" ;;
    *) failed=$((failed + 1)) && echo "FAILED ${name#test_}" && tail -n 40 "$scratch/log" ;;
    esac
done
echo "$passed passed, $failed failed, $skipped skipped"
((failed == 0 && passed > 0))
