# What any release stored, today's must open and run.
# shellcheck shell=bash disable=SC2154

run_sample=$root/build/tests/samples/run_sample
oclshim=$stage/bin/oclshim

# Elsewhere than the samples were made.
set_up() {
    use_driver mock
    mkdir "moved é"
    cd "moved é" || exit
    export OCLSHIM_CACHE_DIR=$PWD/cache MOCK_JOURNAL=$PWD/journal MOCK_DEVICE_TYPE=gpu
}

# check_loaded ARGUMENT...: the program is whole, and the driver compiled nothing.
check_loaded() {
    : >"$MOCK_JOURNAL"
    "$run_sample" "$@" >output
    grep -x "value: 42" output
    grep "^log: sample.cl:2.*mind the gap" output
    prints "source: $(<"$here/source/sample.cl")" cat output
    prints build-binary cat "$MOCK_JOURNAL"
    lacks build-source cat "$MOCK_JOURNAL"
}

test_each_blob_runs_without_its_source_files() {
    set_up
    for sample in "$here"/stored/blob-*; do
        check_loaded read "$sample/sample.blob"
    done
}

# Today's keys have the driver's build in them, so only a key of version 1 is the same on every machine.
test_a_shipped_cache_of_version_1_is_a_hit() {
    set_up
    cp -r "$here"/source/* .
    install -D -m 644 -t shipped/entries "$here"/stored/entry-1/*
    install -m 644 "$here/stored/bundle-1/sample.bundle" .
    "$oclshim" pack --quiet sample.bundle -o merged.bundle
    for shipped in shipped sample.bundle merged.bundle; do
        OCLSHIM_CACHE_PATH=$PWD/$shipped check_loaded get
    done
    echo "// edited" >>include/step.h
    OCLSHIM_CACHE_PATH=$PWD/sample.bundle "$run_sample" get
    prints build-source cat "$MOCK_JOURNAL"
}

test_each_bundle_runs_by_name() {
    set_up
    for sample in "$here"/stored/bundle-*; do
        check_loaded unpack "$sample/sample.bundle"
    done
}

test_each_recording_warms_the_cache() {
    set_up
    for sample in "$here"/stored/recording-*; do
        rm -rf ./*
        "$oclshim" warm "$sample"
        cp -r "$here"/source/* .
        check_loaded get
    done
}

test_each_history_explains_a_miss() {
    set_up
    cp -r "$here"/source/* .
    echo >>include/step.h
    for sample in "$here"/stored/history-*; do
        rm -rf cache log
        install -D -m 644 -t cache/history "$sample"/*
        OCLSHIM_LOG=log "$run_sample" get >output
        grep -x "value: 42" output
        grep "(header: the header .step.h. changed" log
    done
}

test_the_command_describes_each_sample() {
    for sample in "$here"/stored/*/*; do
        # A history has the names of flags, and not their values.
        [[ $sample == *.history ]] && flag="-D V" || flag=V=40
        prints "$flag" "$oclshim" inspect "$sample"
    done
}

test_each_of_todays_formats_has_a_sample() {
    mkdir today
    "$here/make-samples.sh" today
    [[ $(find today -type f | wc -l) == 6 ]]
    for sample in today/*; do
        ls "$here/stored/${sample#*/}"
    done
}
