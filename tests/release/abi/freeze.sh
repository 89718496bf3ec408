#!/usr/bin/env bash
# Freezes today's interface as frozen/VERSION, and appends new functions to exports.txt.
# Run it last thing before a release. It never touches a version that is frozen already.
set -euo pipefail
cd "$(dirname "$0")"
version=$(sed -n 's/^version = "\(.*\)"/\1/p' ../../../Cargo.toml)
to=frozen/$version
if [[ -e $to ]]; then
    echo "$version is frozen, and stays as it is; raise the version in Cargo.toml first." >&2
    exit 1
fi

assertions=$(python3 -B describe.py assertions ../../../include/oclshim.h)
# The layer's entry points are in no header of ours.
functions=$(printf '%s\n' clGetLayerInfo clInitLayer clInitLayerWithProperties clDeinitLayer &&
    python3 -B describe.py functions ../../../include/oclshim.h)
mkdir -p "$to"
cp -r ../../../include "$to"
echo "$assertions" >"$to/assertions.c"
added=$(grep -vxFf exports.txt <<<"$functions" || true)
[[ -z $added ]] || echo "$added" >>exports.txt
cp exports.txt "$to"
echo "Froze tests/release/abi/$to. New exports: ${added:-none}"
