#!/usr/bin/env bash
# Runs the suites' cases for Intel's and AMD's GPU drivers, which need no GPU. Run `make stage` first.
# Usage: [DRIVERS="intel-gpu amd-gpu"] [SUITES="api cache layer opencv boost"] scripts/gpu-suites.sh
set -euo pipefail
cd "$(dirname "$0")/.."
read -ra drivers <<<"${DRIVERS:-intel-gpu amd-gpu}"
read -ra suites <<<"${SUITES:-api cache layer opencv boost}"

scripts/packages.sh test
scripts/drivers.sh "${drivers[@]}"
failed=()
for suite in "${suites[@]}"; do
    make --no-print-directory -s -j"$(nproc)" -C "tests/suites/$suite" build
    programs=("$suite")
    [[ $suite != opencv ]] || programs+=(beside)
    for program in "${programs[@]}"; do
        for driver in "${drivers[@]}"; do
            echo "== $program on $driver"
            "build/tests/$suite/$program" --driver "$driver" || failed+=("$program on $driver")
        done
    done
done
((${#failed[@]} == 0)) || { printf 'failed: %s\n' "${failed[@]}" && exit 1; }
