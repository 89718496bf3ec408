#!/usr/bin/env bash
# The suites' TEST_WRAPPER under QEMU: runs a case, or skips it and says why. SLOW=1 runs the slow cases too.
# Usage: choose.sh SUITE --case NAME FOLDER
skip() { printf '%s' "$1" && exit 77; }
slow="each takes QEMU 10 s or more; SLOW=1 runs them"

case $3 in
folder_without_locks_*) skip "it preloads a library that it builds for the host" ;;
harm_is_not_done_by_the_child_of_a_killed_builder) skip "QEMU ignores MADV_DONTFORK, so a forked child keeps the lock" ;;
esac
[[ ${SLOW:-} ]] || case $TEST_DRIVER:$3 in
pocl:*_answers_as_opencl_does | pocl:program_step_by_step | pocl:read_in_a_second_process_*) ;;
pocl:hit_in_a_second_process_* | pocl:damaged_entry_is_rebuilt_*) ;;
pocl:*) skip "$slow" ;;
mock:memory_keeps_* | mock:memory_answers_repeats_* | mock:damage_at_any_byte_* | mock:crowd_never_waits_* | mock:refusals_among_*)
    skip "$slow"
    ;;
mock:bypass_for_a_name_that_macros_* | mock:log_takes_words_*) skip "$slow" ;;
esac
exec "$@"
