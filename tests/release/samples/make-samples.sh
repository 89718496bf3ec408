#!/usr/bin/env bash
# Stores the program in source/ in each of today's formats, on the test driver, as FOLDER/FORMAT-VERSION.
# A sample that is there already stays as it is. Run `make suites SUITES=samples` first.
# Usage: make-samples.sh [FOLDER]
set -euo pipefail
here=$(realpath "$(dirname "$0")")
root=$here/../../..
to=$(realpath "${1:-$here/stored}")
unset "${!OCLSHIM_@}" "${!MOCK_@}"
# A CPU's binary would fit only processors like this machine's.
export MOCK_DEVICE_TYPE=gpu

# A recording holds its working folder, so that is a place with nobody's name in it.
work=$(mktemp -d /tmp/oclshim-sample.XXXXXX)
trap 'rm -rf "$work"' EXIT
cp -r "$here"/source/* "$work"
cd "$work"
OCLSHIM_CACHE_DIR=$work/cache "$root/scripts/with-driver.sh" mock \
    "$root/build/stage/bin/oclshim" run --quiet --record recording -- \
    "$root/build/tests/samples/run_sample" get sample.blob >/dev/null
OCLSHIM_CACHE_DIR=$work/cache "$root/scripts/with-driver.sh" mock \
    "$root/build/stage/bin/oclshim" pack --quiet recording -o sample.bundle
# stored/signed-1 goes with signer.pub, whose secret key was thrown away. tests/suites/remote verifies it.
"$root/build/stage/bin/oclshim" keygen sample.key >/dev/null
OCLSHIM_CACHE_DIR=$work/cache OCLSHIM_REMOTE_SIGNING_KEY=sample.key \
    "$root/build/stage/bin/oclshim" cache push --site site >/dev/null

# keep FORMAT FILE
keep() {
    local folder
    folder=$to/$1-$(od -A n -j 8 -N 8 -t u8 --endian little "$2" | tr -d ' ')
    [[ -d $folder ]] || install -v -D -m 644 -t "$folder" "$2"
}

keep blob sample.blob
keep bundle sample.bundle
keep entry cache/entries/*.entry
keep history cache/history/*.history
keep recording recording/*.oclrec
keep signed site/*/*.signed
