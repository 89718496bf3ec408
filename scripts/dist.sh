#!/usr/bin/env bash
# Makes a tarball and, where there is dpkg, a .deb. Neither needs Rust to use.
# Usage: scripts/dist.sh CARGO_OUTPUT_DIR DESTINATION
set -euo pipefail
umask 022
built=$(realpath "$1")
mkdir -p "$2"
to=$(realpath "$2")
cd "$(dirname "$0")/.."
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
tree=$work/deb/usr

scripts/install.sh "$built" "$tree"
strip --strip-unneeded "$tree/lib/liboclshim.so.1" "$tree/bin/oclshim"
strip --strip-debug --remove-section .llvmbc --remove-section .llvmcmd "$tree/lib/liboclshim.a"

doc=$tree/share/doc/oclshim
install -D -m 644 -t "$doc" README.md LICENSE-*
cp -r docs "$doc"
# The crates that are linked in ask for their notices to go with the binaries.
"${CARGO:-cargo}" tree --locked --edges normal,no-proc-macro --prefix none --no-dedupe --format '{p} {l}' |
    grep -v '^oclshim ' | sort -u | while read -r crate release license; do
    printf '\n======== %s %s: %s\n\n' "$crate" "$release" "$license"
    find "${CARGO_HOME:-$HOME/.cargo}"/registry/src/*/"$crate-${release#v}" -maxdepth 1 -type f \
        \( -iname 'licen[cs]e*' -o -iname 'copy*' \) -exec cat {} +
done >"$doc/THIRD-PARTY-LICENSES"

version=$(sed -n 's/^Version: //p' "$tree/lib/pkgconfig/oclshim.pc")
name=oclshim-$version-$(uname -m)-linux
tar -czf "$to/$name.tar.gz" -C "$work/deb" --sort=name --owner=0 --group=0 --transform "s/^usr/$name/" usr
echo "$to/$name.tar.gz"

if ! command -v dpkg-deb >/dev/null; then
    echo "There is no dpkg-deb, so no .deb was made." >&2
    exit 0
fi
architecture=$(dpkg --print-architecture)
glibc=$(objdump -p "$tree/lib/liboclshim.so.1" "$tree/bin/oclshim" | sed -n 's/.*GLIBC_\([0-9.]*\)$/\1/p' | sort -V | tail -1)
mkdir "$work/deb/DEBIAN"
sed "s/@VERSION@/$version/; s/@ARCHITECTURE@/$architecture/; s/@GLIBC@/$glibc/; s/@SIZE@/$(du -sk "$tree" | cut -f1)/" \
    packaging/control.in >"$work/deb/DEBIAN/control"
echo 'activate-noawait ldconfig' >"$work/deb/DEBIAN/triggers"
dpkg-deb --build --root-owner-group -Zgzip -z6 "$work/deb" "$to/oclshim_${version}_$architecture.deb" >/dev/null
echo "$to/oclshim_${version}_$architecture.deb"
