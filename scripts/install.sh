#!/usr/bin/env bash
# Lays down an installed tree, which may be moved afterwards.
# Usage: scripts/install.sh CARGO_OUTPUT_DIR DESTINATION
set -euo pipefail
root=$(dirname "$0")/..
built=$1
to=$2
# See build.sh.
libraries=$built
[[ ! -d $built/lto ]] || libraries=$built/lto/release
version=$(grep -m 1 '^version = ' "$root/Cargo.toml" | cut -d '"' -f 2)

# Unchanged files keep their times, so that what depends on them is not rebuilt.
put() { install -D -C -m "$1" "$2" "$to/$3"; }

put 755 "$libraries/liboclshim.so" lib/liboclshim.so.1
ln -sf liboclshim.so.1 "$to/lib/liboclshim.so"
put 644 "$libraries/liboclshim.a" lib/liboclshim.a
put 755 "$built/oclshim" bin/oclshim
"$built/oclshim" manpage | put 644 /dev/stdin share/man/man1/oclshim.1
"$built/oclshim" completions bash | put 644 /dev/stdin share/bash-completion/completions/oclshim
"$built/oclshim" completions zsh | put 644 /dev/stdin share/zsh/site-functions/_oclshim
"$built/oclshim" completions fish | put 644 /dev/stdin share/fish/vendor_completions.d/oclshim.fish
(cd "$root" && find include -type f) | while read -r header; do
    put 644 "$root/$header" "$header"
done
for template in "$root"/packaging/*.pc.in; do
    sed "s/@VERSION@/$version/" "$template" | put 644 /dev/stdin "lib/pkgconfig/$(basename "$template" .in)"
done
for template in "$root"/packaging/cmake/*; do
    sed "s/@VERSION@/$version/" "$template" | put 644 /dev/stdin "lib/cmake/oclshim/${template##*/}"
done
