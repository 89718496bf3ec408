#!/usr/bin/env bash
# Unpacks Debian's source package of the installed OpenCV, with the contrib modules in contrib/.
# Usage: fetch.sh FOLDER
set -euo pipefail
to=$(realpath -m "$1")
[[ ! -d $to ]] || exit 0
scripts=$(realpath "$(dirname "$0")/../../../scripts")

mkdir -p "$(dirname "$to")"
work=$(mktemp -d "$to.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
"$scripts/fetch-source.sh" libopencv-core-dev
mkdir -p tree/contrib
tar -xf ./*.orig.tar.* -C tree --strip-components 1
tar -xf ./*.orig-contrib.tar.* -C tree/contrib --strip-components 1
mv tree "$to"
