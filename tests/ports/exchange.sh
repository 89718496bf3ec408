# Opens on each architecture the files that the other wrote. The test driver is the same device on both, but PoCL is not.
# shellcheck shell=bash disable=SC2154

declare -A builds=([x86_64]=$root/build [aarch64]=$root/build/ports/aarch64/build)
declare -A programs=([run_sample]=tests/samples/run_sample [oclshim]=stage/bin/oclshim)

# on ARCHITECTURE DRIVER run_sample|oclshim ARGUMENT...
on() {
    local variables
    mapfile -t variables <"${builds[$1]}/drivers/$2.env"
    env "${variables[@]}" "${builds[$1]}/${programs[$3]}" "${@:4}"
}

copy_the_sample() {
    cp -r "$root"/tests/release/samples/source/* .
    export OCLSHIM_CACHE_DIR=$PWD/cache
}

# check_opens WRITER READER
check_opens() {
    copy_the_sample
    on "$1" mock oclshim run --record recording -- "${builds[$1]}/${programs[run_sample]}" get sample.blob
    for file in sample.blob cache/entries/* recording/*; do
        prints V=40 on "$2" mock oclshim inspect "$file"
    done
    export MOCK_JOURNAL=$PWD/journal
    prints "value: 42" on "$2" mock run_sample read sample.blob
    lacks build-source cat journal

    rm -r cache
    on "$2" mock oclshim warm recording
    rm journal
    prints "value: 42" on "$2" mock run_sample get
    lacks build-source cat journal
}

test_aarch64_opens_what_x86_64_wrote() { check_opens x86_64 aarch64; }
test_x86_64_opens_what_aarch64_wrote() { check_opens aarch64 x86_64; }

test_machine_code_for_another_processor_is_refused_by_name() {
    copy_the_sample
    prints "value: 42" on aarch64 pocl run_sample get sample.blob
    on aarch64 pocl oclshim cache wait
    refuses "built for \`pthread\` (ARM, 64-bit)" on x86_64 pocl run_sample read sample.blob
    # The other processor's entry is not used, and is not replaced either.
    OCLSHIM_LOG=stderr prints "oclshim: miss" on x86_64 pocl run_sample get other.blob
    on x86_64 pocl oclshim cache wait
    OCLSHIM_LOG=stderr prints "oclshim: hit" on aarch64 pocl run_sample get
    refuses "not for \`pthread\` (ARM, 64-bit)" on aarch64 pocl run_sample read other.blob
}
