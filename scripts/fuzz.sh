#!/usr/bin/env bash
# Fuzzes the parsers, starting from valid inputs and from what earlier runs found.
# Usage: scripts/fuzz.sh SECONDS_EACH [TARGET...]
set -euo pipefail
cd "$(dirname "$0")/.."
seconds=${1:?usage: $0 SECONDS_EACH [TARGET...]}
targets=("${@:2}")

tools=${OCLSHIM_TEST_DOWNLOADS:-$PWD/build/downloads}/cargo-fuzz
PATH=$PATH:$tools/bin
command -v cargo-fuzz >/dev/null || cargo install --locked --debug --root "$tools" cargo-fuzz
((${#targets[@]})) || mapfile -t targets < <(cargo fuzz list)

cargo run --quiet --locked -p oclshim-fuzz --no-default-features --example seed -- fuzz/corpus
for target in "${targets[@]}"; do
    log=build/fuzz/$target.log
    mkdir -p "${log%/*}"
    # The parsers are safe Rust, so they need no sanitizer. Without one, the stable toolchain is enough.
    CARGO_PROFILE_RELEASE_LTO=false cargo fuzz run --sanitizer none --debug-assertions --target-dir fuzz/target \
        "$target" -- -max_total_time="$seconds" -timeout=10 -rss_limit_mb=512 >"$log" 2>&1 ||
        { tail -n 100 "$log" && exit 1; }
    echo "fuzz $target: $(tail -n 1 "$log")"
done
