#!/usr/bin/env bash
# Makes the source tarball, and prints its path. In a checkout it holds the files that git tracks.
# In any other tree it holds every file, except for what .gitignore names and what cargo built.
# Usage: scripts/dist-source.sh DESTINATION
set -euo pipefail
(($# == 1)) || { echo "usage: $0 DESTINATION" >&2 && exit 2; }
mkdir -p "$1"
to=$(realpath "$1")
cd "$(dirname "$0")/.."
name=oclshim-$(grep -m 1 '^version = ' Cargo.toml | cut -d '"' -f 2)

list_files() {
    if [[ -e .git ]]; then
        git ls-files -z
        return
    fi
    local ignored left_out=(-samefile "$to" ! -path . -o -path "./$name.tar.gz")
    while read -r ignored; do
        left_out+=(-o -path ".${ignored%/}")
    done <.gitignore
    find . \( "${left_out[@]}" -o -type d -exec test -e {}/CACHEDIR.TAG \; \) -prune -o ! -type d -printf '%P\0'
}

list_files | LC_ALL=C sort -z | tar -czf "$to/$name.tar.gz" --owner=0 --group=0 --mode=u+w,go-w,a+rX \
    --transform "s|^|$name/|S" --null --files-from -
echo "$to/$name.tar.gz"
