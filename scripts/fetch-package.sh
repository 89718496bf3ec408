#!/usr/bin/env bash
# Downloads a Debian or Ubuntu package and unpacks it, without installing it. Prints the folder.
# Usage: scripts/fetch-package.sh PACKAGE
set -euo pipefail
if (($# != 1)) || [[ ! $1 =~ ^[a-z0-9][a-z0-9.+-]+$ ]]; then
    echo "usage: $0 PACKAGE" >&2
    exit 2
fi
downloads=${OCLSHIM_TEST_DOWNLOADS:-$(cd "$(dirname "$0")/.." && pwd)/build/downloads}
folder=$downloads/$1

if [[ ! -d $folder ]]; then
    echo "Downloading the package $1 into $folder" >&2
    mkdir -p "$downloads"
    # The folder is renamed into place last, so an interrupted download never looks complete.
    scratch=$(mktemp -d "$folder.XXXXXX")
    trap 'rm -rf "$scratch"' EXIT
    (cd "$scratch" && apt-get download -qq -o APT::Sandbox::User="$(id -un)" "$1" >&2) || {
        echo "cannot download $1; if the package lists are old, run apt-get update" >&2
        exit 1
    }
    dpkg-deb --extract "$scratch"/*.deb "$scratch/unpacked"
    mv -T "$scratch/unpacked" "$folder"
fi
echo "$folder"
