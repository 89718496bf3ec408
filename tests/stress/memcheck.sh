#!/usr/bin/env bash
# Runs a suite with each case, and each of our programs that it starts, under Valgrind.
# A case fails on any invalid access, use of an unset value, or leak.
# Usage: tests/stress/memcheck.sh SUITE [--driver NAME] [TEXT]
set -euo pipefail
options=(
    --quiet --vgdb=no --error-exitcode=99 --fair-sched=yes --num-callers=40 --read-inline-info=no
    --leak-check=full --show-leak-kinds=definite --errors-for-leak-kinds=definite
    --trace-children=yes '--trace-children-skip=/usr/*,/bin/*'
)
echo "Under Valgrind: ${1##*/} ${*:2}"
TEST_WRAPPER="valgrind ${options[*]}" exec "$@"
