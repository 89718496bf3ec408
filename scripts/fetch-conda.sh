#!/usr/bin/env bash
# Installs packages from conda-forge, without their dependencies, into a folder of their own. Prints the folder.
# Usage: scripts/fetch-conda.sh NAME PACKAGE...
set -euo pipefail
(($# >= 2)) || { echo "usage: $0 NAME PACKAGE..." >&2 && exit 2; }
downloads=${OCLSHIM_TEST_DOWNLOADS:-$(cd "$(dirname "$0")/.." && pwd)/build/downloads}
folder=$downloads/$1

mkdir -p "$downloads"
exec 9>"$folder.lock"
flock 9
if [[ $(cat "$folder/installed" 2>/dev/null) != "${*:2}" ]]; then
    command -v micromamba >/dev/null || { echo "Install micromamba, which fetches ${*:2} from conda-forge." >&2 && exit 1; }
    echo "Installing ${*:2} from conda-forge into $folder" >&2
    rm -rf "$folder"
    micromamba create -q -y -p "$folder" -c conda-forge --no-deps "${@:2}" >/dev/null
    echo "${*:2}" >"$folder/installed"
fi
echo "$folder"
