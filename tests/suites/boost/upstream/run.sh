#!/usr/bin/env bash
# Runs Boost.Compute's own tests on the overlay, cold and then warm, on the driver that the
# environment selects. A case may fail only if it fails with Boost's headers too.
# Usage: run.sh OVERLAY_PROGRAM STOCK_PROGRAM OCLSHIM_COMMAND
set -euo pipefail
overlay=$(realpath "$1")
stock=$(realpath "$2")
oclshim=$(realpath "$3")
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
cd "$work"
export XDG_CACHE_HOME=$work OCLSHIM_CACHE_DIR=$work/cache

passes() { timeout 1800 "$1" -t "$2" >output 2>&1; } 2>/dev/null
# A suite's cases are indented under it; a few cases have no suite.
"$overlay" --list_content 2>&1 | awk '{ sub(/\*$/, "") }
    /^ / { print suite "/" $1; delete alone[suite]; next } { suite = $1; alone[suite] }
    END { for (name in alone) print name }' >cases

failed=0
for round in cold warm; do
    export OCLSHIM_LOG=$work/$round.log
    passed=0 both=0
    for suite in $(cut -d/ -f1 cases | uniq); do
        mapfile -t cases < <(grep -E "^$suite(/|\$)" cases)
        if passes "$overlay" "$suite"; then
            passed=$((passed + ${#cases[@]}))
            continue
        fi
        explained=$((failed + both))
        for case in "${cases[@]}"; do
            if passes "$overlay" "$case"; then
                passed=$((passed + 1))
            elif cp output failure && passes "$stock" "$case"; then
                echo "FAILED: $case" && cat failure
                failed=$((failed + 1))
            else
                echo "fails with Boost's headers too: $case"
                both=$((both + 1))
            fi
        done
        if ((failed + both == explained)) && passes "$stock" "$suite"; then
            echo "FAILED: $suite, though each of its cases passes alone"
            failed=$((failed + 1))
        fi
    done
    "$oclshim" cache wait
    echo "$round: $passed of $(wc -l <cases) cases passed, and $both fail with Boost's headers too;" \
        "$(wc -l <"$OCLSHIM_LOG") requests reached oclshim, and $(grep -cw miss "$OCLSHIM_LOG" || true) missed"
done
((failed == 0))
