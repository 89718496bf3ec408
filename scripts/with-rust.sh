#!/usr/bin/env bash
# Runs a command with a Rust on the PATH that can compile for TARGET, and with that as cargo's target.
# It uses your own Rust if that has the target, and otherwise conda-forge's. Without micromamba, rustup adds the target.
# Usage: scripts/with-rust.sh TARGET COMMAND...
set -euo pipefail
(($# >= 2)) || { echo "usage: $0 TARGET COMMAND..." >&2 && exit 2; }
export CARGO_BUILD_TARGET=$1

has_target() { compgen -G "$(rustc --print target-libdir --target "$CARGO_BUILD_TARGET")/libstd-*" >/dev/null; }

if has_target; then
    :
elif command -v micromamba >/dev/null; then
    # The newest release for which conda-forge has all of these.
    packages=(rust rust-src rust-std-{"$(uname -m)"-unknown-linux-gnu,aarch64-{unknown-linux-gnu,apple-darwin,linux-android}})
    PATH=$("$(dirname "$0")/fetch-conda.sh" rust-ports "${packages[@]/%/=1.93.1}")/bin:$PATH
    # conda-forge has no standard library for MinGW, so cargo compiles one.
    has_target || export RUSTC_BOOTSTRAP=1 CARGO_UNSTABLE_BUILD_STD=std,panic_unwind
else
    rustup target add "$CARGO_BUILD_TARGET" >&2
fi
exec "${@:2}"
