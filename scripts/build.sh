#!/usr/bin/env bash
# Builds the command and the libraries.
# Usage: scripts/build.sh PROFILE CARGO_OUTPUT_DIR
set -euo pipefail
cargo=${CARGO:-cargo}
[[ $1 == release ]] || exec "$cargo" build --locked --profile "$1"

# Cargo skips link-time optimisation for a crate that is also an rlib, so the libraries that get
# installed are built on their own. Each build ends in one long thread, so the two run side by side.
"$cargo" rustc --locked --release --quiet --lib --no-default-features --crate-type cdylib,staticlib \
    --target-dir "$2/lto" &
status=0
"$cargo" build --locked --release || status=$?
wait $!
exit $status
