#!/usr/bin/env bash
# Unpacks Boost.Compute's own tests, from the source package of the installed Boost.
# Usage: fetch.sh FOLDER
set -euo pipefail
to=$(realpath -m "$1")
[[ ! -d $to ]] || exit 0
headers=$(dpkg-query -S /usr/include/boost/compute.hpp | cut -d: -f1)
scripts=$(realpath "$(dirname "$0")/../../../../scripts")

mkdir -p "$(dirname "$to")"
work=$(mktemp -d "$to.XXXXXX")
trap 'rm -rf "$work"' EXIT
cd "$work"
"$scripts/fetch-source.sh" "$headers"
mkdir -p tests
tar -xf ./*.orig.tar.* -C tests --strip-components 4 --wildcards '*/libs/compute/test/*'
mv tests "$to"
