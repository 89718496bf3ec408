#!/usr/bin/env bash
# Prints one translation unit that includes Boost.Compute's own tests unchanged, each file as a
# suite of its own. They share their templates, so this compiles far faster than one file at a time.
# Usage: join.sh FOLDER_OF_TESTS
set -euo pipefail

algorithms=$(sed -n 's/^add_compute_test("algorithm\..*test_\(.*\)\.cpp)/\1/p' "$1/CMakeLists.txt")
[[ -n $algorithms ]]
for name in program platform program_cache kernel $algorithms; do
    cat <<END
#define compute_test ${name}_tests
#define Context ${name}_context
#include "test_$name.cpp"
#undef BOOST_COMPUTE_TEST_CONTEXT_SETUP_HPP
#undef BOOST_TEST_MODULE
#undef Context
#undef compute_test
END
done
