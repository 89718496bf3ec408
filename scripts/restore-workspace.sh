#!/usr/bin/env bash
# Turns the unpacked crate that `cargo package` made back into the workspace, which needs no oclshim crate from a registry.
# Cargo leaves out each folder that has a Cargo.toml, and rewrites the top one and the lock file. So the links in
# packaging/workspace carry them, with `.kept` after the names that cargo would notice.
set -euo pipefail
cd "$(dirname "$0")/.."
[[ -f Cargo.toml.orig ]] || { echo "This is not an unpacked crate: it has no Cargo.toml.orig." >&2 && exit 1; }

cp Cargo.toml.orig Cargo.toml
(cd packaging/workspace && find . -type f) | while read -r file; do
    mkdir -p "$(dirname "$file")"
    cp -p "packaging/workspace/$file" "${file%.kept}"
done
